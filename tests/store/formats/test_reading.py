"""Files as people save them, damage, and the limits."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import zstandard

from spanpin.errors import SpanpinError
from spanpin.formats.foreign import EMPTY, FOREIGN, LOGS, METRICS
from spanpin.formats.framing import json_splitting, unpacking
from spanpin.formats.framing.framer import Framer
from spanpin.formats.limits import MB
from spanpin.formats.reading import find_sources, read_chunks
from tests.support.exports import (
    TRACE,
    line,
    numbers_of,
    otlp,
    otlp_span,
    protobuf,
    read,
    span_id,
    spans_in,
)

LINES = line(1) + line(2) + line(3)
INDENTED = b"".join(json.dumps(otlp(otlp_span(n)), indent=2).encode() + b"\n" for n in (1, 2, 3))


def prefixed(messages):
    return b"".join(len(message).to_bytes(4) + message for message in messages)


SAVED = {
    "indented": INDENTED,
    "back to back": LINES.replace(b"\n", b""),
    "array": b"[\n" + b",\n".join(LINES.splitlines()) + b"\n]",
    "marks": b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\n\xef\xbb\xbf"),
    "powershell": INDENTED.decode().replace("\n", "\r\n").encode("utf-16"),
    "blank lines": b"\n\n" + LINES.replace(b"\n", b"\r\n \r\n"),
    "log prefixes": b"".join(b"[12:00] INFO " + line(n) for n in (1, 2, 3)),
    "gzip members": gzip.compress(line(1)) + gzip.compress(line(2) + line(3)),
    "zstd": zstandard.compress(LINES),
    "protobuf": protobuf(1) + protobuf(2, 3),
    "gzip protobuf": gzip.compress(protobuf(1, 2, 3)),
    "prefixed protobuf": prefixed([protobuf(1), protobuf(2, 3)]),
    "collector zstd": prefixed(zstandard.compress(line(n).strip()) for n in (1, 2, 3)),
    "collector zstd protobuf": prefixed(zstandard.compress(protobuf(n)) for n in (1, 2, 3)),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved_it_reads_like_the_clean_file(name):
    assert read(SAVED[name]) == read(LINES)


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("size", [1, 7, 100])
def test_however_it_arrives_it_reads_like_the_clean_file(name, size):
    data = SAVED[name]
    blocks = [part for at in range(0, len(data), size) for part in (data[at : at + size], None)]
    chunks = list(filter(None, Framer("export", blocks)))
    assert spans_in(chunks) == read(LINES).spans
    assert sum(chunk.size for chunk in chunks) == len(data)


def faults(batch):
    return [(skipped.line, skipped.reason) for skipped in batch.skipped]


@pytest.mark.parametrize("cut", [20, 19, 150, 230])
def test_a_line_that_is_cut_off_skips_only_itself(cut):
    batch = read(line(1) + line(2)[:cut] + b"\n" + line(3) + line(4)[:cut])
    assert numbers_of(batch.spans) == [1, 3]
    assert faults(batch) == [(2, "the JSON is cut off (2 times, also line 4)")]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_damaged_document_still_gives_every_whole_span(indent):
    text = json.dumps(otlp(*map(otlp_span, range(1, 6))), indent=indent)
    text = text.replace('"step 2"', "step 2").partition("step 5")[0]
    batch = read(text.encode())
    assert numbers_of(batch.spans) == [1, 3, 4]
    assert {span.resource["service.name"] for span in batch.spans} == {"shop"}
    assert [reason for _, reason in faults(batch)] == ["broken JSON", "the JSON is cut off"]


@pytest.mark.parametrize("bad", [{"spanId": ""}, {"startTimeUnixNano": "-1"}, {"attributes": 3}])
def test_a_bad_span_skips_only_itself(bad):
    batch = read(otlp(otlp_span(1), otlp_span(2, **bad), otlp_span(3)))
    assert (numbers_of(batch.spans), len(batch.skipped)) == ([1, 3], 1)


@pytest.mark.parametrize(
    "data",
    [
        protobuf(1, 2, 3)[:-5],
        prefixed([protobuf(1), protobuf(3)[:-5], protobuf(2)]),
        gzip.compress(line(1, 2)) + gzip.compress(line(3))[:12],
        zstandard.compress(line(1, 2)) + b"rubbish",
    ],
)
def test_damaged_binary_input_keeps_what_is_whole(data):
    batch = read(data)
    assert (numbers_of(batch.spans), len(batch.skipped)) == ([1, 2], 1)


def test_logs_metrics_and_text_are_reported():
    logs = b'{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"eventName":"gen_ai.choice"}]}]}]}\n'
    batch = read(b"starting {\n" + logs + line(1) + b'{"resourceMetrics":[]}\n')
    assert numbers_of(batch.spans) == [1]
    assert faults(batch) == [(1, "text that is not JSON"), (2, LOGS), (4, METRICS)]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", EMPTY),
        (b" \n\n", EMPTY),
        (b'{"data": []}', EMPTY),
        (b"name,age\nAda,36\n", FOREIGN),
        (b'# Notes\n{"a": 1}\n{oops\n', FOREIGN),
        (b'{"level": "info"}\n' * 300_000, FOREIGN),
        (json.dumps([{"level": "info"}] * 300_000).encode(), FOREIGN),
        (b'[[package]]\n{ name = "x" }\n]\n' * 100_000, FOREIGN),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", FOREIGN),
    ],
    ids=range(9),
)
def test_an_empty_or_foreign_file_gives_one_reason(data, reason):
    assert [skipped.reason for skipped in read(data).skipped] == [reason]


def test_a_log_line_with_ids_is_not_a_span():
    log = {"trace_id": TRACE, "span_id": span_id(9), "name": "root", "timestamp": "2026-03-14"}
    batch = read(line(1) + json.dumps(log).encode())
    assert (numbers_of(batch.spans), faults(batch)) == ([1], [(2, FOREIGN)])


def test_spans_are_found_under_any_key():
    batch = read({"note": "x", "first try": [otlp_span(1)], "later": {"seen": [otlp_span(2)]}})
    assert (numbers_of(batch.spans), batch.skipped) == ([1, 2], [])


@pytest.mark.parametrize(
    "beside",
    [
        {"messages": [{"role": "user", "content": "Hi"}]},
        {"input": {"messages": [{"role": "user", "content": "Hi"}]}},
        {"timestamp": 1, "message": "exported"},
        {"events": [], "tags": ["a"]},
    ],
)
def test_other_fields_of_an_envelope_do_not_hide_its_spans(beside):
    batch = read(beside | {"steps": [otlp_span(1)]})
    assert (numbers_of(batch.spans), batch.skipped) == ([1], [])


def test_what_python_writes_and_json_forbids():
    deep = json.loads("[" * 300 + "]" * 300)
    attributes = {"nan": float("nan"), "half": "a\ud83d", "big": 2**70, "deep": deep}
    record = {"trace_id": TRACE, "span_id": "s", "name": "x", "attributes": attributes}
    (span,) = read(json.dumps(record, indent=1).encode()).spans
    assert span.attributes.keys() == {"half", "big", "deep"}
    assert (span.attributes["half"], span.attributes["big"]) == ("a\ufffd", str(2**70))
    assert '"[[[' in json.dumps(span.attributes["deep"])


@pytest.mark.parametrize("indent", [None, 1])
def test_a_huge_document_comes_in_small_chunks(indent):
    groups = [
        otlp(*(otlp_span(3000 * group + n, "x" * 600) for n in range(3000)), service=f"s{group}")
        for group in range(3)
    ]
    batch = read(
        json.dumps(
            {"resourceSpans": [g["resourceSpans"][0] for g in groups]}, indent=indent
        ).encode()
    )
    assert (numbers_of(batch.spans), batch.skipped) == (list(range(9000)), [])
    assert all(s.resource["service.name"] == f"s{n // 3000}" for n, s in enumerate(batch.spans))
    chunks = list(read_chunks("export"))
    assert max(len(chunk.data) for chunk in chunks) < 2 * MB
    assert chunks == list(read_chunks("export"))


def test_a_huge_jaeger_answer_keeps_each_trace_with_its_processes():
    def trace(number):
        tags = [{"key": "text", "value": "x" * 600}]
        ids = [{"traceID": TRACE, "spanID": span_id(2500 * number + n)} for n in range(2500)]
        spans = [each | {"processID": "p1", "tags": tags} for each in ids]
        return {
            "traceID": TRACE,
            "spans": spans,
            "processes": {"p1": {"serviceName": f"s{number}"}},
        }

    batch = read({"data": [trace(0), trace(1)], "total": 0, "errors": None})
    assert (numbers_of(batch.spans), batch.skipped) == (list(range(5000)), [])
    assert [span.resource["service.name"] for span in batch.spans] == ["s0"] * 2500 + ["s1"] * 2500


def test_a_large_table_is_cut_between_rows_and_not_within_cells():
    cell = '"' + 'a ""quoted"" line\n' * 40 + '"'
    rows = "".join(f"{TRACE},{span_id(number)},{cell}\n" for number in range(4000))
    batch = read(f"TraceId,SpanId,SpanName\n{rows}short,row\n".encode())
    assert numbers_of(batch.spans) == list(range(4000))
    assert faults(batch) == [(2 + 41 * 4000, "a row has 2 cells where the header has 3")]


def test_a_line_of_50_megabytes_loads():
    (span,) = read(otlp(otlp_span(1, "x" * 50 * MB))).spans
    assert len(span.attributes["text"]) == 50 * MB


def test_a_record_past_the_limit_is_refused_and_the_next_is_read(monkeypatch):
    monkeypatch.setattr(json_splitting, "RECORD_BYTES", 2 * MB)
    batch = read(otlp(otlp_span(1), otlp_span(2, "x" * 5 * MB), otlp_span(3)))
    assert numbers_of(batch.spans) == [1, 3]
    assert "larger than the limit" in batch.skipped[0].reason


def test_endless_nesting_is_refused_and_the_next_line_is_read():
    batch = read(b'{"trace_id":' + b"[" * 100_000 + b"]" * 100_000 + b"}\n" + line(1))
    assert (numbers_of(batch.spans), faults(batch)) == ([1], [(1, "broken JSON")])


def test_a_record_of_endless_values_is_refused_and_the_next_is_read():
    batch = read(b'{"span_id":"s","attributes":{"a":[' + b"[]," * 5_000_000 + b"1]}}\n" + line(1))
    assert numbers_of(batch.spans) == [1]
    assert "8,000,000 values" in batch.skipped[0].reason


@pytest.mark.parametrize("compress", [zstandard.compress, gzip.compress])
@pytest.mark.parametrize("filler", [b"\n", b'{"span_id": "1"}\n'])
def test_a_compression_bomb_is_refused(monkeypatch, compress, filler):
    monkeypatch.setattr(unpacking, "FREE_EXPANSION_BYTES", MB)
    batch = read(compress(compress(filler * (20 * MB // len(filler)))))
    assert "unpacks to over" in batch.skipped[-1].reason


def test_a_long_history_that_every_span_repeats_is_no_bomb(monkeypatch):
    monkeypatch.setattr(unpacking, "FREE_EXPANSION_BYTES", MB)
    history = " ".join(f"step {number}" for number in range(10_000))
    lines = "\n".join(json.dumps(otlp(otlp_span(n, history))) for n in range(1, 600))
    packed = zstandard.compress(lines.encode(), 9)
    assert len(lines) > unpacking.FILLER_EXPANSION * len(packed)
    batch = read(packed)
    assert (len(batch.spans), batch.skipped) == (599, [])


def test_a_pipe_gives_each_record_before_it_closes():
    os.mkfifo("pipe")
    with subprocess.Popen(["sh", "-c", "cat > pipe"], stdin=subprocess.PIPE, bufsize=0) as writer:
        chunks = read_chunks(*find_sources(["pipe"]))
        for number in (1, 2):
            writer.stdin.write(json.dumps(otlp(otlp_span(number)), indent=2).encode())
            assert numbers_of(spans_in([next(chunks)])) == [number]
    assert list(chunks) == []


def test_folders_are_expanded_in_order_without_hidden_files():
    for name in ("in/b/2.json", "in/a.json", "in/.git/x", "in/.hidden"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    assert find_sources(["in", "-", "in/a.json"]) == ["in/a.json", "in/b/2.json", "-"]
    with pytest.raises(SpanpinError, match="gone: No such file"):
        find_sources(["gone"])


def test_json_needs_no_heavy_import():
    read(LINES)
    code = "import sys, spanpin.formats.reading as r; r.read_spans(['export']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"google.protobuf", "zstandard", "arro3"} & set(loaded)
