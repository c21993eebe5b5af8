"""CPU time to read each container, per megabyte and against OTLP/JSON.

python -m tests.benchmarks.formats [EXPORT...]

Without arguments it takes the tests' own exports. Each is repeated up to 20 MB.
"""

import gc
import sys
import tempfile
import time
from pathlib import Path

from spanpin.formats.csv_tables import header_end
from spanpin.formats.limits import MB
from spanpin.formats.reading import parse_chunk, read_chunks

TESTS = Path(__file__).parents[1]
BASELINE = TESTS / "incidents" / "mail-timeout.jsonl"
SIZE = 20 * MB


def repeated(path):
    data = path.read_bytes()
    header, body = data[: header_end(data)], data[header_end(data) :]
    return header + body * (SIZE // len(body) + 1)


def seconds_to_read(path):
    start = time.process_time()
    for chunk in read_chunks(str(path)):
        for _ in parse_chunk(chunk):
            pass
    return time.process_time() - start


def milliseconds_per_megabyte(path):
    with tempfile.TemporaryDirectory() as folder:
        large = path if path.suffix == ".parquet" else Path(folder, "export")
        if large is not path:
            large.write_bytes(repeated(path))
        return min(seconds_to_read(large) for _ in range(2)) * 1000 * MB / large.stat().st_size


def main():
    own = sorted((TESTS / "store" / "formats" / "exports").iterdir())
    paths = [*map(Path, sys.argv[1:])] or [path for path in own if path.suffix != ".parquet"]
    gc.disable()
    baseline = milliseconds_per_megabyte(BASELINE)
    print(f"{'OTLP/JSON':44}{baseline:7.1f} ms/MB")
    for path in paths:
        cost = milliseconds_per_megabyte(path)
        print(f"{path.name:44}{cost:7.1f} ms/MB{cost / baseline:7.1f}×")


if __name__ == "__main__":
    main()
