"""Which signals recorded conversations raise, and how long that takes.

Run `python -m tests.benchmarks.signals ../shared/conversations/{airline,retail}.json`.
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

import spanpin
from spanpin.config.traces import TraceSettings
from spanpin.runs.conversation import as_conversation
from spanpin.signals.finding import find_signals


@contextmanager
def exported(path):
    """The traces of a file of recorded conversations."""
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "export.jsonl")
        script = path.parents[1] / "bench/conversation_traces.py"
        subprocess.run([sys.executable, script, path, export], check=True, capture_output=True)
        yield export


def read_conversations(*exports):
    runs = defaultdict(list)
    for run in spanpin.read_runs(*exports):
        runs[run.conversation or run.run_id].append(run)
    return {key: as_conversation(one) for key, one in runs.items()}


def main(paths):
    settings = TraceSettings()
    for path in paths:
        with exported(path) as export:
            conversations = read_conversations(export)
        start = time.process_time()
        found = {key: find_signals(one, settings) for key, one in conversations.items()}
        each = (time.process_time() - start) / len(found)
        for key, signals in found.items():
            for signal in signals:
                print(key, signal.signal, signal.evidence)
        counts = Counter(signal.signal for signals in found.values() for signal in signals)
        print(f"{path.stem}: {each * 1000:.1f} ms of CPU each, {dict(counts.most_common())}")


if __name__ == "__main__":
    main([Path(arg).resolve() for arg in sys.argv[1:]])
