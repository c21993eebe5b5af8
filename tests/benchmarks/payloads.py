"""Time the load of real payloads: `python -m tests.benchmarks.payloads [PART...]`.

The parts are peer, shapes, long_run and signals. For `peer`, set OTEL_TUI to the otel-tui program.
It needs about 9 GB in BENCH_DATA; see `explorer` for that and SHARED.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time

from spanpin.config import Project
from spanpin.db.ingest.loading import loaded
from tests.benchmarks.explorer import DATA, SHARED, generated, main, report, timed
from tests.benchmarks.pty_probe import Probe

ROUNDS = 3
LOADED = r"(?<!% · )(?<![\d,])[1-9][\d,]* runs · [\d,]+ spans"  # with no share before it
SEARCHES = ("insurance", '"change my flight"', "müller", "customer:refund", r"answer:/\$\d+ each/")


def shared_script(name, *arguments):
    command = [sys.executable, SHARED / "bench" / f"{name}.py", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def conversations(copies):
    path = DATA / f"conversations{copies}.jsonl"
    if not path.exists():
        airline = SHARED / "conversations/airline.json"
        shared_script("conversation_traces", airline, path, "--copies", copies)
    return path


def shape(name, size, seed=1):
    path = DATA / f"{name}{size}-{seed}.jsonl"
    if not path.exists():
        shared_script("make_shapes", name, size, path, "--seed", seed)
    return path


def peer():
    for path, spans in ((conversations(14), 32_984), generated(100_000)):
        print(path.name, json.loads(shared_script("side_by_side", path, spans, 5)), flush=True)


def shapes():
    exports = {
        "ten files of coding 200": [shape("coding", 200, seed) for seed in range(1, 11)],
        "a hundred of them": [shape("coding", 200, seed) for seed in range(1, 101)],
        "plain 2000": [shape("plain", 2000)],
        "interleaved 2000": [shape("interleaved", 2000)],
    }
    for name, paths in exports.items():
        rounds = []
        for _ in range(ROUNDS):
            with Probe("spanpin", *paths) as probe:
                rounds.append((probe.until(LOADED), probe.peak_mb()))
        report(f"{name}: loaded", [seconds for seconds, _ in rounds])
        report(f"{name}: peak memory", [memory for _, memory in rounds], "MB")


def long_run():
    path = shape("coding", 630)
    report("coding 630: diff", [timed("diff", path, "--run", "r-0", "--run", "r-1") for _ in "123"])
    options = ["--run", "r-0", "--incident", "I-1", "--failure-mode", "a/b", "--yes"]
    times = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            times.append(
                timed("case", "new", path, *options, "--forbid-tool", "danger", cwd=folder)
            )
    report("coding 630: case new", times)


def seconds_for(work, *arguments, **options):
    began = time.monotonic()
    work(*arguments, **options)
    return time.monotonic() - began


def signals():
    """What the explorer's background jobs take, without the drawing."""
    for copies in (14, 140):
        shutil.rmtree(DATA / "state", ignore_errors=True)
        with loaded([str(conversations(copies))], Project(DATA), in_process=False) as loading:
            from spanpin.db.labelling import set_labels
            from spanpin.db.listing import list_rows
            from spanpin.db.suspects import suspects_in

            store, name = loading.store, f"{copies * 100:,} conversations"
            store.analysis.runs_in_background = True
            at_once = seconds_for(list_rows, store, SEARCHES[0], by_conversation=True)
            report(f"{name}: search before the signals", [at_once])
            report(f"{name}: signals", [seconds_for(store.analysis.complete)])
            for text in SEARCHES:
                times = [seconds_for(list_rows, store, text, by_conversation=True) for _ in "123"]
                report(f"{name}: search for {text}", times)
            times = []
            for suspect in suspects_in(store)[:ROUNDS]:
                set_labels(store, {suspect.key: ("bad", "")})
                times.append(seconds_for(suspects_in, store, with_all=True))
            report(f"{name}: ranking after a label", times)


if __name__ == "__main__":
    main(peer, shapes, long_run, signals)
