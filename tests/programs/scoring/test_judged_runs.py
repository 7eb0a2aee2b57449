"""A judge and a scorer that calls a model, through whole runs."""

import csv
import json
from itertools import cycle
from pathlib import Path

import pytest
from support.rubric_judge import is_asked_to_mark, marks_for
from support.standin import Raw
from support.tiny import write_tiny

import teamgap
from teamgap.core.errors import InputError
from teamgap.core.events import Reply
from teamgap.engine.options import Options
from teamgap.engine.session import open_session
from teamgap.planning.cuts import Cut, playing_on
from teamgap.programs.environment import system_environment
from teamgap.programs.system_file import load_system
from teamgap.registry import Environments
from teamgap.store.reader import Store

pytestmark = pytest.mark.slow


def write_judged(upstream, rubric, is_met=lambda criterion, work: criterion in work, tasks=2):
    """Write a system with only a rubric, and return its judge. The answer to `t0` is `fine t0`."""

    def respond(request):
        text = request.items[-1].text
        return marks_for(text, is_met) if is_asked_to_mark(text) else f"fine {text}"

    write_tiny("return ask(task)", score="judge", rubric=rubric)
    Path("tasks.jsonl").write_text("".join(json.dumps({"input": f"t{n}"}) + "\n" for n in range(tasks)))
    upstream.respond = respond
    return f"server:judge,url={upstream.url}/v1,key=OPENAI_API_KEY"


def write_scored(call):
    write_tiny("return ask(task)", score="py:app:mark")
    Path("app.py").write_text(f"{Path('app.py').read_text()}\ndef mark(answer, task):\n    return float({call})\n")


def test_the_share_met_is_the_score_and_the_reasons_are_shown_as_text(play, upstream, cli):
    rows = play(judge=write_judged(upstream, ["fine", "t0", "<b>bold</b>", "t"]), report=True)
    assert [row["score"] for row in rows] == [0.75, 0.5]
    assert rows[1]["criteria"][1] == {"criterion": "t0", "met": False, "reason": "I looked for t0."}
    report = Path("run/report.html").read_text()
    assert "I looked for &lt;b&gt;bold" in report and "<b>bold" not in report
    assert cli("export", "run", "--out", "rows.csv").status == 0 and "I looked for t0." in Path("rows.csv").read_text()
    assert cli("export", "run", "--out", "rows.parquet").status == 0
    prompts = cli("export", "run", "--what", "prompts").out
    assert "numbered criteria" in prompts and "same result as the reference" not in prompts


def test_the_judge_is_sent_the_same_under_every_condition(play, upstream):
    play(judge=write_judged(upstream, "fine", tasks=1), conditions=["team", "four-steps"])
    one, other = (call.body for call in upstream.calls if call.body["model"] == "judge")
    assert one == other


def test_a_changed_rubric_is_not_mixed_into_a_run(play, upstream):
    play(judge=write_judged(upstream, "fine"))
    with pytest.raises(InputError, match="another `rubric`"):
        play(judge=write_judged(upstream, "kind"))
    judge = write_judged(upstream, "fine")
    Path("tasks.jsonl").write_text('{"input": "t0"}\n{"input": "t1", "rubric": "kind"}')
    with pytest.raises(InputError, match="instance 1 differs"):
        play(judge=judge)


def test_grade_sets_the_judge_against_itself_and_against_labels(play, upstream, cli):
    on_t0 = cycle([True, False])
    judge = write_judged(upstream, ["a", "b"], lambda each, work: each == "a" or "t0" not in work or next(on_t0), 4)
    rows = play(judge=judge)
    with Path("labels.csv").open("w") as file:
        csv.writer(file).writerows([["id", "mine"], [rows[1]["id"], "pass"], [rows[2]["id"], "fail"]])
    shown = cli("grade", "run", "--times", 2, "--labels", "labels.csv", "--label-column", "mine")
    lines = [" ".join(line.split()).replace("server:", "") for line in shown.out.splitlines()]
    assert "judge 4 0.75 (0.30 to 0.95) 0.88 (0.40 to 0.99)" in lines
    assert any(line.startswith("judge 2 0.50 (0.09 to 0.91) +0.50") for line in lines)
    assert f"{rows[2]['id']} judge 1.00 0.00" in lines and "solo" not in shown.out
    assert "against your labels" in Path("run/report.html").read_text()
    assert [row["label"] for row in teamgap.grade("run", report=False)] == [None, 1, 0, None]


@pytest.mark.parametrize("scorer", ["judge", "own"])
def test_a_continuation_that_makes_no_call_is_scored_afresh(play, upstream, scorer):
    verdicts = iter([False, True, True])
    if scorer == "judge":
        (row,) = play(judge=write_judged(upstream, "fine", lambda *_: next(verdicts), tasks=1))
    else:
        write_scored("ask(answer, 'marker') == 'True'")
        upstream.respond = lambda request: str(next(verdicts)) if "marker" in request.system else "fine"
        (row,) = play()
    with open_session("fork", Path("run"), Environments(), Options()) as session:
        session.setup.environments.add(system_environment(load_system("tiny.yaml")))
        parent = session.store.result(row["id"]).plan
        (last,) = (index for index, event in session.store.events(parent.id).items() if isinstance(event, Reply))
        plans = [playing_on(parent, cut) for cut in (Cut(1, last + 1), Cut(1))]
        session.setup.adopt(session.setup.study)
        session.play(session.setup.jobs(plans))
        forks = [session.store.result(plan.id) for plan in plans]
    assert (row["score"], [(fork.score, fork.play.calls) for fork in forks]) == (0, [(1, 0), (1, 0)])


@pytest.mark.parametrize("call", ["ask(answer) == 'ok'", "'[DONE]' in ask(answer, stream=True)"])
def test_a_scorer_with_no_cap_of_its_own_calls_a_model_within_a_small_budget(play, upstream, call):
    write_scored(call)
    assert [row["score"] for row in play(budget=0.1)] == [1]
    with Store(Path("run")) as store:
        assert store.spent() == pytest.approx((0.75 * upstream.bill["input"] + 4.5 * upstream.bill["output"]) / 1e6)


@pytest.mark.parametrize(
    ("more", "budget", "cause"),
    [
        ("model='our-own'", 1, "--budget needs the price of our-own"),
        ("max_tokens=100_000", 0.1, "the budget was reached"),
        ("user='refused'", 1, "top_z is unknown"),
        ("user='refused'", None, "top_z is unknown"),
    ],
)
def test_a_refusal_of_the_scorers_call_names_its_cause(play, upstream, more, budget, cause):
    write_scored(f"ask(answer, 'marker', {more}) == 'ok'")
    upstream.respond = lambda request: Raw(400, "top_z is unknown") if "marker" in request.system else "ok"
    (row,) = play(budget=budget)
    assert row["score"] is None and cause in row["problem"]
