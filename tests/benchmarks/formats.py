"""The CPU time of a whole load of each format, per byte and against OTLP/JSON.

python -m tests.benchmarks.formats [generated] [conversations] [samples] [EXPORT...]

Two workloads are written in each format: generated spans, and real conversations from SHARED. The
first ratio is to the same workload as OTLP/JSON. The second is to the file's own spans written as
OTLP/JSON, which leaves out what the producer's dialect costs, and in a chat log the history that
instrumentation repeats. An export or a test's sample is repeated with new ids, and its first ratio
is to the generated spans.
"""

import base64
import gc
import hashlib
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from spanpin.config import Project
from spanpin.db.ingest.loading import loaded
from spanpin.formats.framing.csv_tables import header_end
from spanpin.formats.limits import MB
from spanpin.formats.reading import read_spans
from spanpin.formats.writing import otlp_line
from tests.benchmarks.explorer import HERE, SHARED, script
from tests.benchmarks.format_writers import CHAT_WRITERS, SPAN_WRITERS, traces

SIZE = 10 * MB
SPANS = 12_000
CHAT_COPIES = 5
REPEATS = 3


def spellings(trace_id):
    yield trace_id.encode()
    with suppress(ValueError):
        yield bytes.fromhex(trace_id)
        yield base64.b64encode(bytes.fromhex(trace_id))


def copies(path):
    data = path.read_bytes()
    yield data[: header_end(data)]
    body = data[header_end(data) :]
    if body.endswith(b"}"):  # else each copy would begin in the last line of the one before
        body += b"\n"
    trace_ids = {span.trace_id for span in spans_of(path)}
    for number in range(SIZE // len(body) + 1):
        copy = body
        for old in trace_ids:
            new = old[:-8] + hashlib.sha256(f"{old}{number}".encode()).hexdigest()[:8]
            for before, after in zip(spellings(old), spellings(new), strict=False):
                copy = copy.replace(before, after)
        if copy == body:  # a chat log has no trace id, and is another if any of its fields differs
            copy = copy.replace(b'"messages": [', b'"copy": %d, "messages": [' % number)
        yield copy


def spans_of(path):
    return read_spans([str(path)]).spans


def milliseconds_per_megabyte(path):
    began = time.process_time()
    with loaded([str(path)], Project(path.parent), in_process=True):
        pass
    return (time.process_time() - began) * 1000 * MB / path.stat().st_size


def report(name, data, baseline):
    """The three files take turns, so that a busy moment does not tilt a ratio."""
    export, own = baseline.with_name("export"), baseline.with_name("own.jsonl")
    export.write_bytes(data)
    own.write_text(
        "".join(map(otlp_line, traces(s for s in spans_of(export) if s.span_id or s.parent_id)))
    )
    rounds = [[*map(milliseconds_per_megabyte, (export, baseline, own))] for _ in range(REPEATS)]
    cost, *others = map(min, zip(*rounds, strict=True))
    ratios = "".join(f"{cost / other:7.1f}×" for other in others)
    print(f"{name:44}{len(data) / MB:5.0f} MB{cost:7.1f} ms/MB{ratios}", flush=True)


def report_workload(baseline, writers, source):
    spans = spans_of(source)
    for name, write in writers.items():
        report(f"{baseline.stem}: {name}", write(spans), baseline)


def conversations(path, copy_count):
    generator, talks = (
        SHARED / "bench/conversation_traces.py",
        SHARED / "conversations/airline.json",
    )
    command = [sys.executable, generator, talks, path, "--copies", str(copy_count)]
    subprocess.run(command, check=True, capture_output=True)
    return path


def main():
    gc.set_threshold(200_000)  # as in a worker
    with tempfile.TemporaryDirectory() as folder:
        script("make_traces", "--spans", SPANS, generated := Path(folder, "generated.jsonl"))
        for part in sys.argv[1:] or ["generated", "conversations", "samples"]:
            if part == "generated":
                report_workload(generated, SPAN_WRITERS, generated)
            elif part == "conversations":
                real = conversations(Path(folder, "conversations.jsonl"), 1)
                report_workload(real, SPAN_WRITERS, real)
                report_workload(
                    real, CHAT_WRITERS, conversations(Path(folder, "more"), CHAT_COPIES)
                )
            else:
                own = HERE.parent / "store" / "formats"
                samples = sorted([*own.glob("samples/*"), *own.glob("transcripts/*")])
                for path in samples if part == "samples" else [Path(part)]:
                    if path.suffix != ".parquet":  # two of them do not make one
                        report(path.name, b"".join(copies(path)), generated)


if __name__ == "__main__":
    main()
