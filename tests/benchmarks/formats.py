"""Time a whole load of each format and dialect, per byte and against OTLP/JSON.

python -m tests.benchmarks.formats [EXPORT...]

Each export is repeated up to 40 MB, with new trace ids in each copy. Without arguments it takes the
generated export as protobuf, and the tests' own exports.
"""

import base64
import hashlib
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
from tests.benchmarks.explorer import script

SIZE = 40 * MB


def spellings(trace_id):
    yield trace_id.encode()
    with suppress(ValueError):
        yield bytes.fromhex(trace_id)
        yield base64.b64encode(bytes.fromhex(trace_id))


def copies(path):
    data = path.read_bytes()
    yield data[: header_end(data)]
    body = data[header_end(data) :]
    trace_ids = {span.trace_id for span in read_spans([str(path)]).spans}
    for number in range(SIZE // len(body) + 1):
        copy = body
        for old in trace_ids:
            new = old[:-8] + hashlib.sha256(f"{old}{number}".encode()).hexdigest()[:8]
            for before, after in zip(spellings(old), spellings(new), strict=False):
                copy = copy.replace(before, after)
        yield copy


def milliseconds_per_megabyte(path):
    def seconds():
        began = time.monotonic()
        with loaded([str(path)], Project(path.parent), in_process=False):
            return time.monotonic() - began

    return min(seconds() for _ in range(3)) * 1000 * MB / path.stat().st_size


def main():
    own = (Path(__file__).parents[1] / "store" / "formats" / "samples").iterdir()
    paths = [*map(Path, sys.argv[1:])] or sorted(path for path in own if path.suffix != ".parquet")
    with tempfile.TemporaryDirectory() as folder:
        costs = []

        def report(name, large):
            costs.append(milliseconds_per_megabyte(large))
            print(f"{name:52}{costs[-1]:7.1f} ms/MB{costs[-1] / costs[0]:7.1f}×", flush=True)

        for name in ("generated.jsonl", "generated.pb"):
            script("make_traces", "--spans", 34_000, large := Path(folder, name))
            report(name, large)
        for path in paths:
            (large := Path(folder, "export")).write_bytes(b"".join(copies(path)))
            report(path.name, large)


if __name__ == "__main__":
    main()
