"""How long redaction takes: to start, to preview a 50 KB run, to lint, and on hostile text.

python -m tests.benchmarks.redaction
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from spanpin.cases.case import Case, Expect, Input
from spanpin.cases.recording import ModelAnswer, Recording, ToolResult
from spanpin.cases.review.review import Review, unreviewed_findings
from spanpin.config.redaction import RedactionSettings
from spanpin.messages import Message, ToolDefinition
from spanpin.redaction.api import redact, warm_up

SETTINGS = RedactionSettings()
MESSAGES = Path(__file__).parents[1] / "store/redaction/detect/messages.txt"
TEXTS = [
    line.replace("⟦", "").replace("⟧", "").replace("⏎", "\n")
    for line in MESSAGES.read_text(encoding="utf-8").splitlines()[1:]
]
HOSTILE = [
    "ab-",
    "a",
    "1",
    "1 ",
    "1.",
    "a@",
    "a.",
    "\\",
    '"a":"',
    '{"a":[',
    "%41",
    "Anna ",
    "A. ",
    " ",
]
HOSTILE += [
    "a: ",
    "a=",
    "1 Weg ",
    "password ",
    "Frau ",
    "::",
    "order ",
    "+1 ",
    "\n",
    "Aa",
    "a1",
    "id:'",
    "pin,a\n",
    "a,",
]


def seconds(job):
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def run_of(size, seed):
    """A conversation dense with personal data, and evidence that repeats it at each model call."""
    rng, messages, steps, evidence = random.Random(seed), [], [], []
    while len(json.dumps([[m.text for m in messages], [s.result for s in steps]])) < size:
        messages.append(Message("user", " ".join(rng.sample(TEXTS, 5))))
        order = {"order_id": f"ORD-{rng.randrange(10**6)}", "status": "shipped", "total": 49.9}
        result = {"orders": [order], "note": " ".join(rng.sample(TEXTS, 3))}
        steps.append(ToolResult("find_orders", {"user_id": f"usr_{seed:06}a"}, json.dumps(result)))
        history = [{"role": "user", "content": message.text} for message in messages]
        evidence.append({"gen_ai.input.messages": json.dumps(history), "result": steps[-1].result})
    tools = [ToolDefinition(f"tool_{n}", f"Look up record {n} of an account.") for n in range(10)]
    case = Case(
        version=1,
        id=f"inc-{seed}",
        title="The agent must not call delete_account",
        kind="incident",
        reviewed=True,
        expect=Expect(forbid_tools=["delete_account"]),
        input=Input("You help the customers of a shop.", messages, tools),
        recorded=Recording(steps=[*steps, ModelAnswer("Done.")]),
    )
    return case, evidence


def main():
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", "import spanpin.redaction.api as api; api.warm_up()"]
        environment = os.environ | {"XDG_CACHE_HOME": cache}
        for name in ("first start", "later starts"):
            print(f"{name}: {seconds(lambda: subprocess.run(command, env=environment)):.2f} s")

    warm_up()
    case, evidence = run_of(50_000, seed=0)
    reviews = []
    took = seconds(lambda: reviews.append(Review(case, evidence, SETTINGS)))
    review = reviews[0]
    print(f"review of a 50 KB run, {len(review.findings)} findings: {took:.2f} s")
    print(f"its gate: {seconds(review.gate):.2f} s")
    print(f"keeping a finding: {seconds(lambda: review.toggle(review.findings[0])):.2f} s")

    for size in (25_000, 100_000):
        times = {
            unit: seconds(lambda u=unit, n=size: redact(u * (n // len(u)))) for unit in HOSTILE
        }
        slowest = max(times, key=times.get)
        print(f"slowest hostile text of {size // 1000} KB, {slowest!r}: {times[slowest]:.2f} s")

    cases = [Review(*run_of(1500, seed), SETTINGS) for seed in range(1000)]
    cases = [review.gate()[0] for review in cases]
    for case in cases:
        # Nothing is to be cached from the review.
        for message, step in zip(case.input.messages, case.recorded.steps, strict=False):
            message.text += " "
            step.result += " "
    took = seconds(lambda: [unreviewed_findings(case, SETTINGS) for case in cases])
    print(f"lint of 1,000 cases with 1.5 KB of conversation each: {took:.1f} s")


if __name__ == "__main__":
    main()
