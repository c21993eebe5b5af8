"""Time the explorer and the commands: `python -m tests.benchmarks.explorer [PART...]`.

The parts are peer, large, keys, commands and suite. Linux only. For `peer`, set OTEL_TUI to the
otel-tui program. Generated exports are kept in BENCH_DATA, by default a temporary folder.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from tests.benchmarks.pty_probe import Probe

HERE = Path(__file__).parent
SAMPLE = HERE.parents[1] / "sample_traces" / "account-deleted.jsonl"
DATA = Path(os.environ.get("BENCH_DATA") or Path(tempfile.gettempdir(), "spanpin-bench"))
REPEATS = 5
QUERIES = {
    "filter": "cloud.region:eu-north latency:>5s",
    "full text": '"kündigung frist danke"',
    "filter by tool and error": "tool:mail.send error:upstream_timeout",
}
PASTE = "\x1b[200~{}\x1b[201~"
PAGE_UP, PAGE_DOWN, ESCAPE, CLEAR_LINE = "\x1b[5~", "\x1b[6~", "\x1b", "\x15"


def script(name, *arguments):
    command = [sys.executable, HERE / f"{name}.py", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def generated(spans, *options):
    """The export and its true number of spans."""
    path = DATA / f"{spans}{''.join(options)}.jsonl"
    if not (totals := path.with_suffix(".totals")).exists():
        totals.write_text(
            script("make_traces", "--spans", spans, "--seed", 7, *options, path).stdout
        )
    return path, json.loads(totals.read_text())["spans"]


def report(what, values, unit="s"):
    print(f"{what:<52}{median(values):>10,.{2 if unit == 's' else 0}f} {unit}", flush=True)


def loaded(spans):
    return f" {spans:,} spans"


def peer():
    """Turn about, so that both see the same machine."""
    path, spans = generated(100_000)
    ours, theirs, memory, crashes = [], [], [], 0
    for _ in range(REPEATS + 2):
        ours.append(json.loads(script("time_explorer", path, spans).stdout))
        with Probe("spanpin", path) as probe:
            probe.until(loaded(spans))
            memory.append(probe.peak_mb())
        if (done := script("time_otel_tui", path, "auto")).returncode:
            crashes += 1
        else:
            theirs.append([float(done.stdout), *map(float, re.findall(r"=([\d.]+)", done.stderr))])
    report("100,000 spans: first runs", [one["first_rows_s"] for one in ours])
    report("100,000 spans: loaded", [one["loaded_s"] for one in ours])
    report("100,000 spans: peak memory", memory, "MB")
    if theirs:
        for what, column, unit in (("first screen", 1, "s"), ("read", 0, "s"), ("memory", 3, "MB")):
            report(f"otel-tui: {what}", [one[column] for one in theirs], unit)
    print(f"otel-tui did not finish {crashes} of {REPEATS + 2} times")


def key_figures(probe, what, count=120):
    moves = [probe.press("j" if n % 40 < 30 else "k") for n in range(count)]
    pages = [probe.press(key) for key in [PAGE_DOWN] * 10 + [PAGE_UP] * 10]
    for kind, presses in (("move", moves), ("page", pages)):
        report(f"{what}: {kind}, p95", [quantiles([p[0] for p in presses], n=20)[-1] * 1000], "ms")
        report(f"{what}: {kind}, median", [sent for _, sent in presses], "bytes")
        report(f"{what}: {kind}, most", [max(sent for _, sent in presses)], "bytes")


def large():
    path, spans = generated(1_000_000)
    (db := DATA / "large.db").unlink(missing_ok=True)
    report("1,000,000 spans: load into --db", [timed("stats", path, "--db", db)])
    counted = {}
    for name, query in QUERIES.items():
        command = ["spanpin", "stats", "--db", db, "--filter", query, "--json"]
        counted[name] = f"1 of {json.loads(subprocess.check_output(command))['runs']:,}"
    times = {}
    for _ in range(3):
        with Probe("spanpin", path) as probe:
            steps = {
                "first runs": probe.until(r"r-[0-9a-f]{6}"),
                "loaded": probe.until(loaded(spans)),
            }
            probe.drain(0.5)
            steps["overview"] = probe.until("1ST TRY FAILED", "o")
            probe.until("REQUEST", ESCAPE)
            for name, query in QUERIES.items():
                probe.until("history", "/")
                probe.drain(0.3)
                steps[name] = probe.until(counted[name], f"{CLEAR_LINE}{PASTE.format(query)}\r")
            steps["why"] = probe.until("eu-north", "w")
            steps["peak memory"] = probe.peak_mb()
        for name, value in steps.items():
            times.setdefault(name, []).append(value)
    for name, values in times.items():
        report(f"1,000,000 spans: {name}", values, "MB" if "memory" in name else "s")

    reopened = []
    for _ in range(REPEATS):
        with Probe("spanpin", path, "--db", db) as probe:
            reopened.append(probe.until(r"r-[0-9a-f]{6}"))
    report("1,000,000 spans: reopen with --db", reopened)


def keys():
    path, spans = generated(1_000_000)
    with Probe("spanpin", path) as probe:
        probe.until(r"1 of [\d,]{5}")
        key_figures(probe, "list while loading", count=40)
    with Probe("spanpin", path) as probe:
        probe.until(loaded(spans))
        probe.drain(1)
        key_figures(probe, "list of 78,000 runs")
        report("idle for 3 s", [probe.drain(3)], "bytes")
    for size in (10_000, 30_000):
        with Probe("spanpin", generated(size, "--one-run")[0]) as probe:
            report(f"run of {size:,} spans: from launch to its tree", [probe.until("Summary")])
            opened = []
            for _ in range(REPEATS):
                probe.until("REQUEST", ESCAPE)
                probe.drain(0.3)
                opened.append(probe.until("Summary", "\r"))
            report(f"run of {size:,} spans: open from the list", opened)
            key_figures(probe, f"run of {size:,} spans")


def timed(*arguments, cwd=None):
    began = time.monotonic()
    done = subprocess.run(["spanpin", *map(str, arguments)], capture_output=True, cwd=cwd)
    assert not done.returncode, done.stderr
    return time.monotonic() - began


def commands():
    path = generated(100_000)[0]
    for what, arguments in {
        "--help": ["--help"],
        "runs, small file": ["runs", SAMPLE],
        "runs --json, 100,000 spans": ["runs", path, "--json"],
        "stats, 100,000 spans": ["stats", path],
        "why, 100,000 spans": ["why", path, "--filter", "failed:mail.send"],
    }.items():
        report(what, [timed(*arguments) for _ in range(REPEATS)])


def suite():
    shutil.rmtree(root := DATA / "suite", ignore_errors=True)
    root.mkdir()
    options = (
        "--run r-970502 --incident INC-0 --failure-mode routing/x --forbid-tool delete_account"
        " --require-tool unsubscribe_marketing"
    )
    report("case new", [timed("case", "new", SAMPLE, *options.split(), "--yes", cwd=root)])
    [first] = root.rglob("*.yaml")
    text = first.read_text().replace("reviewed: false", "reviewed: true")
    for number in range(1000):
        # Each case gets words of its own, so that no cache serves one from another.
        own = text.replace("inc-0", f"inc-{number}").replace(
            "viele Mails", f"viele ({number}) Mails"
        )
        first.with_name(f"inc-{number}-x.yaml").write_text(own)
    report("suite lint, 1,000 cases", [timed("suite", "lint", cwd=root) for _ in range(3)])


if __name__ == "__main__":
    DATA.mkdir(exist_ok=True)
    os.environ["XDG_STATE_HOME"] = str(DATA / "state")
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for part in (peer, large, keys, commands, suite):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
