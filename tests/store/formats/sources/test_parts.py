import gzip
import json
from itertools import chain
from pathlib import Path
from random import Random

import pytest

from spanpin.formats.reading import parse_chunk, read_part, read_spans
from spanpin.formats.sources.parts import divide
from spanpin.formats.writing import otlp_line
from tests.support.traces import Trace


def lines(count, prefix="r"):
    return [
        otlp_line(Trace(f"{prefix}-{n}", {"note": Random(n).randbytes(4500).hex()}).spans)
        for n in range(count)
    ]


def read_divided(paths, workers):
    shares = divide({path: Path(path).stat().st_size for path in paths}, workers)
    batches = [
        [batch for part in share for chunk in read_part(part) for batch in parse_chunk(chunk)]
        for share in shares
    ]
    spans = [[span.trace_id for batch in share for span in batch.spans] for share in batches]
    return shares, spans, [one for share in batches for batch in share for one in batch.skipped]


SPELLINGS = {
    "lines": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "utf-16": lambda text: text.encode("utf-16"),
    "array": lambda text: f"[{','.join(text.splitlines())}]".encode(),
    "indented": lambda text: "\n".join(
        json.dumps(json.loads(line), indent=0) for line in text.splitlines()
    ).encode(),
}


@pytest.mark.parametrize("workers", [2, 3])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_record_is_read_by_exactly_one_worker(spelling, workers):
    Path("small").write_text("".join(lines(2, "small")))
    Path("large").write_bytes(SPELLINGS[spelling]("".join(lines(900))))
    shares, spans, skipped = read_divided(["small", "large"], workers)
    whole = [span.trace_id for span in read_spans(["small", "large"]).spans]
    assert (sorted(chain(*spans)), skipped) == (sorted(whole), [])
    assert all(spans)
    is_by_offset = any(part.start for share in shares for part in share)
    assert is_by_offset == (spelling in ("lines", "windows"))


def test_a_bad_line_keeps_its_number_in_any_part():
    text = lines(600)
    text[20] = text[500] = "{broken\n"
    Path("export").write_text("".join(text))
    assert [one.line for one in read_divided(["export"], 3)[2]] == [21, 501]


def test_a_file_of_messages_is_not_divided():
    said = {"role": "user", "content": "What is a span_id? " * 100}
    Path("chat").write_text((json.dumps(said) + "\n") * 1000)
    shares, spans, _ = read_divided(["chat"], 2)
    assert [part.start for share in shares for part in share] == [0, 0]
    assert len({trace_id for share in spans for trace_id in share}) == 1
