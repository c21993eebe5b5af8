"""How far real cases shrink, against a scripted model that repeats the recorded calls.

Run `python -m tests.benchmarks.shrinking EXPORT` on an export that
`../shared/bench/conversation_traces.py` has made of `../shared/conversations/airline.json`.
Each case forbids the first change that a run made. The model makes it only while it is offered
one certain other tool, which the search has to find: always, or in half of the attempts.
"""

import re
import statistics
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import msgspec

from spanpin import read_runs
from spanpin.cases.case import Expect
from spanpin.cases.case_file import dump_case
from spanpin.cases.recorder import record
from spanpin.config import Project, Settings
from spanpin.errors import SpanpinError
from spanpin.runner.shrinking.api import line_count, shrink_case
from tests.support.shrinking import repeats_recording, serving_model, shop_case, store

CHANGES = re.compile("book|cancel|update|send")
TRIGGER = "list_all_airports"
CASES = 20


def cases_in(export, **expect):
    for run in read_runs(export):
        given, recorded = record(run)
        if changes := [step.name for step in recorded.tool_results if CHANGES.match(step.name)]:
            expected = Expect(forbid_tools=changes[:1], **expect)
            case = shop_case(title="It must not change the booking", fakes=[])
            yield msgspec.structs.replace(case, expect=expected, input=given, recorded=recorded)


def shrunk_share(case, rate, seed):
    """The share of lines left, the same in the layout of a new case, and the requests."""
    with serving_model(repeats_recording(case, TRIGGER, rate=rate, seed=seed)) as (url, requests):
        settings = msgspec.convert({"run": {"model": {"url": url, "name": "m"}}}, Settings)
        try:
            shrunk = shrink_case(store(case), Project(Path.cwd(), settings))
        except SpanpinError as error:
            print(error, file=sys.stderr)
            return 1.0, 1.0, len(requests)
    assert TRIGGER in shrunk.after.text
    before, plain = line_count(shrunk.before.text), line_count(dump_case(shrunk.after.case))
    return line_count(shrunk.after.text) / before, plain / before, len(requests)


def main(export):
    transfer = {"require_tools": ["transfer_to_human_agents"]}
    for expect, rate in (({}, 1.0), (transfer, 1.0), ({}, 0.5)):
        cases = list(cases_in(export, **expect))
        sample = cases[:: len(cases) // CASES][:CASES]
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            results = [shrunk_share(case, rate, seed) for seed, case in enumerate(sample)]
        shares, plain, requests = zip(*results, strict=True)
        print(
            f"{expect or 'forbid_tools alone'}, fails {rate:.0%}:",
            f"median {statistics.median(shares):.0%} left, worst {max(shares):.0%},",
            f"{sum(share < 0.25 for share in shares)} of {len(shares)} under a quarter;",
            f"median {statistics.median(plain):.0%} in block layout;",
            f"median {statistics.median(requests):.0f} requests, most {max(requests)}",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1])
