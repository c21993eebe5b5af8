"""How long redaction takes: to start, to open a preview, to lint, and on hostile text.

python -m tests.benchmarks.redaction
"""

import base64
import json
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
import time
import zlib
from importlib.metadata import distributions
from itertools import accumulate
from pathlib import Path

from wordfreq import top_n_list

from spanpin.cases.authoring.author import Author
from spanpin.cases.authoring.draft import Draft
from spanpin.cases.case import Case, Expect, Input
from spanpin.cases.recording import ModelAnswer, Recording, ToolResult
from spanpin.cases.review.review import Review, unreviewed_findings
from spanpin.config import Project
from spanpin.config.redaction import RedactionSettings
from spanpin.db.lookup import find_run
from spanpin.messages import Message, ToolDefinition
from spanpin.redaction.api import redact, warm_up
from spanpin_tui.cli.reading import store_of
from spanpin_tui.views.preview import SideBySide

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


def span(run, number, name, attributes):
    values = attributes | {"run.id": run}
    return {
        "traceId": f"{zlib.crc32(run.encode()):032x}",
        "spanId": f"{number + 1:016x}",
        "parentSpanId": f"{1:016x}" if number else "",
        "name": name,
        "startTimeUnixNano": str(10**18 + number * 10**6),
        "endTimeUnixNano": str(10**18 + (number + 1) * 10**6),
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in values.items()],
    }


def run_line(run, turns, result):
    """One line of OTLP/JSON. Each model call repeats the conversation so far, as real ones do."""
    rng, spans = random.Random(run), [span(run, 0, "agent.run", {})]
    history = [{"role": "system", "content": "You help the customers of a shop."}]
    for turn in range(turns):
        history.append({"role": "user", "content": " ".join(rng.sample(TEXTS, 2))})
        answer = {"role": "assistant", "content": f"I have looked at {turn + 1} of your orders."}
        chat = {"gen_ai.input.messages": history, "gen_ai.output.messages": [answer]}
        chat = {key: json.dumps(value) for key, value in chat.items()}
        spans.append(span(run, len(spans), "model.call", chat))
        call = {"tool.name": "find", "gen_ai.tool.call.result": json.dumps(result(rng))}
        spans.append(span(run, len(spans), "tool.find", call))
        history.append(answer)
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}) + "\n"


def orders(rng, count=2):
    return [
        {"order_id": f"ORD-{rng.randrange(10**8)}", "status": "shipped", "total": rng.randrange(99)}
        for _ in range(count)
    ]


def document(rng):
    """Four megabytes of prose in which no paragraph repeats."""
    words = top_n_list("en", 3000)
    return {"pages": [" ".join(rng.choices(words, k=280)) + "." for _ in range(2100)]}


def source_code(_):
    """Four megabytes of Python's standard library."""
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    files = [path.read_text(encoding="utf-8") for path in paths]
    sizes = accumulate(map(len, files))
    return {"files": [file for file, size in zip(files, sizes, strict=True) if size < 3_800_000]}


def readmes(_):
    """Those of the installed packages, which are dense with names, links and code."""
    return {"files": [package.read_text("METADATA") for package in distributions()]}


def time_previews():
    """The work between ctrl+s and the preview, which the explorer does in a thread."""
    lines = {
        "short conversation": run_line("short conversation", 15, orders),
        "long conversation": run_line("long conversation", 170, orders),
        "screenshot": run_line(
            "screenshot",
            1,
            lambda rng: {"png": base64.b64encode(rng.randbytes(3 * 10**6)).decode()},
        ),
        "document": run_line("document", 1, document),
        "source code": run_line("source code", 1, source_code),
        "READMEs": run_line("READMEs", 1, readmes),
        "5,000 orders": run_line("5,000 orders", 1, lambda rng: orders(rng, 5000)),
    }
    with tempfile.TemporaryDirectory() as folder:
        export, project = Path(folder, "export.jsonl"), Project(Path(folder))
        others = (run_line(f"r-{number}", 2, orders) for number in range(20_000))
        export.write_text("".join([*lines.values(), *others]), encoding="utf-8")
        with store_of((str(export),), project, None) as store:
            for name, line in lines.items():
                author = Author.of_run(project, find_run(store, name), None, store=store)
                started = time.perf_counter()
                review = author.review(Draft(kind="golden", max_calls=("999",)))
                SideBySide(review).lines(None, 120)
                took = time.perf_counter() - started
                print(
                    f"{name}, {len(line) / 1000:,.0f} KB, {len(review.findings)} findings: "
                    f"preview {took:.2f} s, gate {seconds(review.gate):.2f} s"
                )


def main():
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", "import spanpin.redaction.api as api; api.warm_up()"]
        environment = os.environ | {"XDG_CACHE_HOME": cache}
        for name in ("first start", "later starts"):
            print(f"{name}: {seconds(lambda: subprocess.run(command, env=environment)):.2f} s")

    warm_up()
    time_previews()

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
