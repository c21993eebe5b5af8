"""Time the explorer and the commands: `python -m tests.benchmarks.explorer [PART...]`.

The parts are large, list_keys, keys, commands and suite. Linux only. `keys` needs the generators in
SHARED, by default ../shared. Exports are kept in BENCH_DATA, by default a temporary folder.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from functools import partial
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
SIGNALS_READY = r"  [\d,]+ runs · [\d,]+ spans"  # with no `loading` or `finding signals` before it
PASTE = "\x1b[200~{}\x1b[201~"
PAGE_UP, PAGE_DOWN, ESCAPE, CLEAR_LINE = "\x1b[5~", "\x1b[6~", "\x1b", "\x15"
DOWN, UP, BACKSPACE, CTRL_S = "\x1b[B", "\x1b[A", "\x7f", "\x13"
MOVES = "jjjkkk" * 7
TYPING = [*"abcdefghij", *[BACKSPACE] * 10] * 2
PAGES = [PAGE_DOWN] * 10 + [PAGE_UP] * 10
SHARED = Path(os.environ.get("SHARED") or HERE.parents[2] / "shared")
SHAPES = {"coding": 300, "rag": 300, "wide": 20_000, "deep": 3000, "retries": 2000}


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


def key_figures(probe, what, keys=MOVES):
    """Each key must change the screen, or the probe waits for a redraw in vain."""
    probe.drain(0.3)
    seconds, sizes = zip(*map(probe.press, keys), strict=True)
    p95 = quantiles(seconds, n=20, method="inclusive")[-1] * 1000
    times = f"{p95:5.0f} ms p95 {median(seconds) * 1000:5.0f} ms median"
    print(f"{what:<52}{times} {median(sizes):7,.0f} bytes", flush=True)


def large():
    path, spans = generated(1_000_000)
    (db := DATA / "large.db").unlink(missing_ok=True)
    report("1,000,000 spans: load into --db", [timed("stats", path, "--db", db)])
    counted = {}
    for name, query in QUERIES.items():
        command = ["spanpin", "stats", "--db", db, "--filter", query, "--json"]
        counted[name] = f"1 of {json.loads(subprocess.check_output(command))['runs']:,}"
    times = {}
    for _ in range(2):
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
            probe.drain(0.5)
            steps["why"] = probe.until("SETS THEM APART", "w")
            steps["peak memory"] = probe.peak_mb()
            probe.drain(0.5)
            probe.until("REQUEST", ESCAPE)
            steps["signals"] = probe.until(r"Suspects.* 1 of", "x")
            steps["peak memory with signals"] = probe.peak_mb()
        for name, value in steps.items():
            times.setdefault(name, []).append(value)
    for name, values in times.items():
        report(f"1,000,000 spans: {name}", values, "MB" if "memory" in name else "s")

    reopened = []
    for _ in range(REPEATS):
        with Probe("spanpin", path, "--db", db) as probe:
            reopened.append(probe.until(r"r-[0-9a-f]{6}"))
    report("1,000,000 spans: reopen with --db", reopened)


def list_keys():
    path, spans = generated(1_000_000)
    with Probe("spanpin", path) as probe:
        probe.until(r"1 of [\d,]{5}")
        key_figures(probe, "list while loading")
    with Probe("spanpin", path) as probe:
        probe.until(loaded(spans))
        probe.drain(1)
        key_figures(probe, "list of 78,000 runs: move")
        key_figures(probe, "list of 78,000 runs: page", PAGES)
        report("idle for 3 s", [probe.drain(3)], "bytes")
        probe.press("x"), probe.drain(0.5), probe.press(ESCAPE)
        key_figures(probe, "list while finding signals")
    for size in (10_000, 30_000):
        with Probe("spanpin", generated(size, "--one-run")[0]) as probe:
            report(f"run of {size:,} spans: from launch to its tree", [probe.until("Summary")])
            opened = []
            for _ in range(REPEATS):
                probe.until("REQUEST", ESCAPE)
                probe.drain(0.3)
                opened.append(probe.until("Summary", "\r"))
            report(f"run of {size:,} spans: open from the list", opened)
            key_figures(probe, f"run of {size:,} spans: move")
            key_figures(probe, f"run of {size:,} spans: page", PAGES)


def shared_export(name):
    """The real conversations or one of SHAPES, from the generators in SHARED."""
    path = DATA / f"{name}{SHAPES.get(name, '')}.jsonl"
    arguments = ["conversation_traces.py", SHARED / "conversations/airline.json", path]
    if name in SHAPES:
        arguments = ["make_shapes.py", name, str(SHAPES[name]), path]
    if not path.exists():
        subprocess.run([sys.executable, *arguments], cwd=SHARED / "bench", check=True)
    return path


@contextmanager
def screen(probe, what, key, drawn):
    """Open a screen, report how long its content took, and leave it afterwards."""
    probe.drain(0.3)
    report(f"{what}: open", [probe.until(drawn, key) * 1000], "ms")
    yield partial(key_figures, probe)
    probe.press(ESCAPE)


def run_keys(probe, name):
    """The screens of the selected run."""
    with screen(probe, f"{name}, tree", "\r", "Summary") as measure:
        probe.press("G")
        measure(f"{name}, tree: move", "kkkjjj" * 7)
        measure(f"{name}, tree: tabs", "23451" * 4)
        probe.press("kk" if name == "conversations" else "k"), probe.press("2")
        if name in ("conversations", "coding", "rag"):
            measure(f"{name}, tree: scroll the details", "JK" * 10)
        with screen(probe, f"{name}, full tab", "f", r"spanpin +Messages"):
            pass
        with screen(probe, f"{name}, transcript", "t", "system|customer"):
            measure(f"{name}, transcript: move")
        with screen(probe, f"{name}, diff", "d", "What differs|no healthy"):
            if name in ("coding", "wide", "deep"):
                measure(f"{name}, diff: page", PAGES)
        with screen(probe, f"{name}, form", "c", "Incident"):
            probe.press(UP * 4)  # around the end, to the incident
            measure(f"{name}, form: type at once", TYPING)
            probe.drain(3)
            measure(f"{name}, form: type", TYPING)
            probe.press("I-1")
            measure(f"{name}, form: next field", [DOWN, DOWN, UP, UP] * 5)
            with screen(probe, f"{name}, preview", CTRL_S, "REDACTED"):
                measure(f"{name}, preview: move")
                measure(f"{name}, preview: next finding", "nN" * 10)
                measure(f"{name}, preview: keep", " " * 20)


def export_keys(probe):
    """The screens about all runs and about the suite."""
    key_figures(probe, "list: move")
    key_figures(probe, "list: page", [PAGE_DOWN, PAGE_UP] * 10)
    with screen(probe, "filter", "/", "history") as measure:
        measure("filter: type", TYPING)
    for name, key, drawn, moves in (
        ("overview", "o", "1ST TRY FAILED", MOVES),
        ("suspects", "x", "customer", MOVES),
        ("drift", "D", "CHANGE", MOVES),
        ("triage", "T", "NOT COVERED", MOVES),
        ("SQL", "S", "trace_id", TYPING),
        ("cases", "C", "inc-1", MOVES),
        ("help", "?", "Quit", "jk" * 10),
        ("palette", ":", "type to filter", [DOWN, UP] * 10),
    ):
        with screen(probe, name, key, drawn):
            key_figures(probe, f"{name}: keys", moves)


def keys():
    """Every screen, in a project of 2,000 cases. Name exports after `keys` to time only those."""
    names = ["conversations", *SHAPES]
    with chdir(suite_of(2000)):
        for name in [name for name in names if name in sys.argv] or names:
            shutil.rmtree(DATA / "state", ignore_errors=True)
            chosen = "" if name in SHAPES else "tool:get_user_details"
            with Probe("spanpin", shared_export(name), "--filter", chosen) as probe:
                probe.until(SIGNALS_READY)
                probe.drain(1)
                if name == "conversations":
                    probe.press("b")
                run_keys(probe, name)
                if name == "conversations":
                    probe.press(ESCAPE), probe.press("b")
                    export_keys(probe)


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


def suite_of(size):
    """A new project with so many cases."""
    shutil.rmtree(root := DATA / "suite", ignore_errors=True)
    root.mkdir()
    options = (
        "--run r-970502 --incident INC-0 --failure-mode routing/x --forbid-tool delete_account"
        " --require-tool unsubscribe_marketing"
    )
    report("case new", [timed("case", "new", SAMPLE, *options.split(), "--yes", cwd=root)])
    [first] = root.rglob("*.yaml")
    text = first.read_text().replace("reviewed: false", "reviewed: true")
    for number in range(size):
        # Each case gets words of its own, so that no cache serves one from another.
        own = text.replace("inc-0", f"inc-{number}").replace(
            "viele Mails", f"viele ({number}) Mails"
        )
        first.with_name(f"inc-{number}-x.yaml").write_text(own)
    return root


def suite():
    root = suite_of(1000)
    report("suite lint, 1,000 cases", [timed("suite", "lint", cwd=root) for _ in range(3)])


def main(*parts):
    DATA.mkdir(exist_ok=True)
    os.environ["XDG_STATE_HOME"] = str(DATA / "state")
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()


if __name__ == "__main__":
    main(large, list_keys, keys, commands, suite)
