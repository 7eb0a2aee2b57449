import csv
import io
import json
from pathlib import Path

import pyarrow.parquet
import pytest
from support.helpers import HOSTILE, hostile

import teamgap
from teamgap.exports.game_record import RECORD_KEYS

DECLARED = {"moves": "declared", "max_messages": 4}


def test_a_model_s_text_stays_text_in_the_page_the_terminal_and_csv(cli):
    def raising(_):
        raise ValueError(HOSTILE)

    teamgap.run("maze", models=hostile, conditions="team", n=1, settings=DECLARED, out="run")
    teamgap.run("maze", models=raising, conditions="team", n=1, settings=DECLARED, out="run")
    page = Path("run/report.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page and "<img" not in page
    shown = cli("run", "run/study.yaml", "--out", "run")
    assert "script" in shown.out and "\x1b" not in shown.out + shown.err
    table = cli("export", "run", "--what", "transcripts", "--format", "csv").out
    texts = [row["text"] for row in csv.DictReader(io.StringIO(table)) if row["message"]]
    assert len(texts) == 4 and all(text.startswith("'=") for text in texts) and "\x1b" not in table


@pytest.mark.parametrize("what", ["episodes", "transcripts", "training"])
def test_parquet_holds_what_json_lines_hold(cli, what):
    experiments = [{"env": "maze"}, {"env": "sharing", "settings": {"agents": 3, "rounds": 2}}]
    teamgap.run({"experiments": experiments}, models="ref:secretive", n=2, out="run")
    assert cli("export", "run", "--what", what, "--format", "parquet", "--out", "rows.parquet").status == 0
    rows, table = cli("export", "run", "--what", what).rows, pyarrow.parquet.read_table("rows.parquet").to_pylist()
    assert len(rows) == len(table) >= 14
    for row, stored in zip(rows, table, strict=True):
        stored |= {key: json.loads(stored[key]) for key in RECORD_KEYS if key in row}
        assert all(stored[key] == row[key] for key in row.keys() - {"metrics", "settings", "messages"})
        assert all(stored[f"metrics.{name}"] == value for name, value in row.get("metrics", {}).items())
        assert all(
            a.items() <= b.items() for a, b in zip(row.get("messages", []), stored.get("messages", []), strict=True)
        )


def test_csv_keeps_a_negative_number_a_number(cli):
    Path("rows.csv").write_text("kept")
    assert cli("export", "nowhere", "--format", "csv", "--out", "rows.csv").status == 2
    assert Path("rows.csv").read_text() == "kept"
    from teamgap.exports.tables import write

    write([{"score": -0.5, "text": "-1+1"}, {"other": None}], "csv", Path("rows.csv"))
    assert Path("rows.csv").read_text() == "score,text,other\n-0.5,'-1+1,\n,,\n"
