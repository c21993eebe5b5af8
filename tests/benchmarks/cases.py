"""Load 1,000 case files and grade each against its recording.

python -m tests.benchmarks.cases
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from spanpin.cases.case import AnswerExpectation, Case, Expect
from spanpin.cases.case_file import dump_case
from spanpin.cases.recorder import record
from spanpin.config.traces import TraceSettings
from spanpin.formats.reading import read_spans
from spanpin.runs.building import build_runs

CASES = 1000
REPEATS = 5
EXPORT = Path(__file__).parents[1] / "incidents" / "account-deleted.jsonl"
EXPECT = Expect(
    first_tool=["get_profile"],
    forbid_tools=["delete_account"],
    max_calls=5,
    max_retries=0,
    status="ok",
    max_latency="5s",
    answer=AnswerExpectation(lacks=["gelöscht"]),
)
MEASURED = """
from collections import Counter
from spanpin.cases.grading.graders import grade
from spanpin.cases.suite import load_cases
from spanpin.config import Project

cases = [stored.case for stored in load_cases(["."], Project.find())]
print(dict(Counter(grade(case, case.recorded).outcome for case in cases)))
"""


def write_cases(folder):
    """Whole recordings of an incident's runs, in turn."""
    spans = read_spans([str(EXPORT)]).spans
    recordings = [record(run) for run in build_runs(spans, TraceSettings())]
    for number in range(CASES):
        given, recorded = recordings[number % len(recordings)]
        case = Case(
            version=1,
            id=f"case-{number}",
            title=f"Case {number}",
            kind="incident",
            reviewed=True,
            expect=EXPECT,
            input=given,
            recorded=recorded,
        )
        (folder / f"{case.id}.yaml").write_text(dump_case(case), encoding="utf-8")


def main():
    with tempfile.TemporaryDirectory() as folder:
        write_cases(Path(folder))
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
        times = []
        for _ in range(REPEATS):
            started = time.perf_counter()
            verdicts = subprocess.check_output([sys.executable, "-c", MEASURED], cwd=folder)
            times.append(time.perf_counter() - started)
    print(f"{CASES:,} cases, {size / 1e6:.1f} MB, verdicts {verdicts.decode().strip()}")
    print(f"start, load and grade: {statistics.median(times):.2f} s (median of {REPEATS})")


if __name__ == "__main__":
    main()
