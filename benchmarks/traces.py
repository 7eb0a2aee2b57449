"""The time and memory that large trace files take."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import measured, target

READ = """
import sys
from teamgap.core.errors import InputError
from teamgap.programs.system_file import System
from teamgap.programs.tasks import load_tasks

try:
    print(len(load_tasks(System(system="py:app:answer", tasks=sys.argv[1], score="py:app:mark"))), "tasks")
except InputError as error:
    print(str(error).partition(": ")[2])
"""


def trace_line(trace: str) -> str:
    """One trace as a line of OTLP JSON: ten model calls, each with a system prompt of 4 kB."""
    chat = [{"role": "system", "content": "Be brief. " * 400}, {"role": "user", "content": f"Where is order {trace}?"}]
    attributes = [{"key": f"detail.{number}", "value": {"intValue": "1"}} for number in range(15)]
    attributes.append({"key": "gen_ai.input.messages", "value": {"stringValue": json.dumps(chat)}})
    spans = [{"traceId": trace, "spanId": str(number), "attributes": attributes} for number in range(10)]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}) + "\n"


def write(path: Path, megabytes: int) -> None:
    line = trace_line("TRACE")
    with path.open("w") as file:
        for number in range(megabytes * 10**6 // len(line)):
            file.write(line.replace("TRACE", f"{path.stem}-{number}"))


def main() -> None:
    with TemporaryDirectory() as temporary:
        huge, folder = Path(temporary, "huge.jsonl"), Path(temporary, "parts")
        folder.mkdir()
        write(huge, 500)
        for part in range(4):
            write(folder / f"{part}.jsonl", 30)
        for name, path in {
            "500 MB in a file": huge,
            "30 MB in a file": folder / "0.jsonl",
            "120 MB in four": folder,
        }.items():
            usage = measured(sys.executable, "-c", READ, path)
            print(f"{name}: {usage.output.strip()}, in {usage.cpu:.1f} s of CPU")
            target(f"{name}: peak MB", usage.megabytes, at_most=500)
