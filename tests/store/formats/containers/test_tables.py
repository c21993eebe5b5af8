"""The short cuts by which tables and long requests are read give what the plain way gives."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanpin.conventions.content import content_of
from spanpin.formats.chunks import Chunk
from spanpin.formats.containers import clickhouse, phoenix
from spanpin.formats.containers.long_reprs import decoded_long_repr
from spanpin.formats.containers.records import cell_value
from spanpin.formats.framing import csv_tables
from tests.support.exports import TRACE, lines, read, run_of, span_id

AWKWARD = st.lists(st.sampled_from([*"'\"\\ ,:{}ü\n", "None", "}, {'message.", "u0027"])).map(
    "".join
)
PROMPT = "Be brief. " * 300


def phoenix_row(number, **cells):
    return {
        "name": "chat",
        "span_kind": "LLM",
        "parent_id": span_id(1) if number > 1 else "",
        "start_time": "2026-03-14 09:30:01+00:00",
        "end_time": "2026-03-14 09:30:02+00:00",
        "status_code": "OK",
        "status_message": "",
        "events": "[]",
        "context.span_id": span_id(number),
        "context.trace_id": TRACE,
        "attributes.metadata": "",
        "attributes.llm.input_messages": "",
    } | cells


def as_csv(rows):
    file = io.StringIO()
    csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    return file.getvalue().encode()


def test_a_dataframe_reads_the_same_by_columns_as_by_rows():
    rows = [
        phoenix_row(1, span_kind="UNKNOWN", events="[{'name': 'note'}]"),
        phoenix_row(2, status_code="ERROR", **{"attributes.metadata": "{'a': {'b': 1}}"}),
        phoenix_row(3, **{"attributes.llm.input_messages": "[{'message.role': 'user'}]"}),
    ]
    spans = phoenix.read_table({name: [row[name] for row in rows] for name in rows[0]})
    assert spans == [span for row in rows for span in phoenix.read(row)]
    assert [span.error_status for span in spans] == [False, True, False]


@pytest.mark.parametrize(
    ("cells", "loaded", "reason"),
    [
        ({"start_time": "soon"}, 2, "neither ISO 8601"),
        ({"status_code": "ODD"}, 3, "status 'ODD'"),
        ({"attributes.llm.input_messages": "[{'message.role': 'us"}, 3, "llm.input_messages"),
    ],
)
def test_a_bad_row_of_a_dataframe_is_reported_with_its_line(cells, loaded, reason):
    batch = read(as_csv([phoenix_row(1), phoenix_row(2, **cells), phoenix_row(3)]))
    assert len(batch.spans) == loaded
    assert [(skip.line, reason in skip.reason) for skip in batch.skipped] == [(3, True)]


@given(st.lists(AWKWARD, max_size=4))
def test_a_long_history_keeps_each_message_whatever_it_says(texts):
    messages = [{"message.role": "user", "message.content": text} for text in (PROMPT, *texts)]
    (span,) = phoenix.read(phoenix_row(1, **{"attributes.llm.input_messages": repr(messages)}))
    said = {key: text for key, text in span.attributes.items() if key.endswith("content")}
    assert said == {
        f"llm.input_messages.{place}.message.content": text
        for place, text in enumerate((PROMPT, *texts))
    }


@given(st.lists(AWKWARD))
def test_a_printed_list_keeps_its_quotes_and_backslashes(texts):
    assert cell_value(repr(["a", *texts])) == ["a", *texts]


@given(st.dictionaries(st.sampled_from("abc"), AWKWARD, min_size=1))
def test_a_map_as_clickhouse_prints_it(pairs):
    escapes = str.maketrans({"\\": r"\\", "'": r"\'", "\n": r"\n"})
    cell = ",".join(f"'{key}':'{text.translate(escapes)}'" for key, text in pairs.items())
    row = {"TraceId": TRACE, "SpanId": span_id(1), "SpanAttributes": f"{{{cell}}}"}
    assert [span.attributes for span in clickhouse.read(row)] == [pairs]


MESSAGES = [{"role": "system", "content": PROMPT}, {"role": "user", "content": "Grüße"}]
REQUEST = {"model": "gpt-4o", "messages": MESSAGES, "tools": [{"name": "wipe"}]}
IDS = {"id": span_id(1), "trace_id": TRACE}
MLFLOW = {"mlflow.spanType": '"LLM"', "mlflow.spanInputs": json.dumps(REQUEST)}


@pytest.mark.parametrize(
    ("record", "model", "tools"),
    [
        (IDS | {"run_type": "llm", "inputs": REQUEST}, "", ["wipe"]),
        (IDS | {"parent_observation_id": "", "type": "GENERATION", "input": REQUEST}, "", ["wipe"]),
        (IDS | {"span_data": {"type": "generation", "input": MESSAGES}}, "", []),
        ({"info": {}, "data": {"spans": [IDS | {"attributes": MLFLOW}]}}, "gpt-4o", ["wipe"]),
    ],
)
def test_a_long_request_keeps_its_messages_and_tools(record, model, tools):
    (call,) = run_of(lines([record])).model_calls
    content = content_of(call.step)
    assert [message.text for message in content.inputs] == [PROMPT, "Grüße"]
    assert (call.name, [tool.name for tool in content.tools]) == (model, tools)


@given(st.lists(st.one_of(AWKWARD, st.text()), max_size=4), st.booleans())
def test_a_repr_with_long_strings_is_decoded_as_python_would(texts, as_keys):
    value = [{text + PROMPT if as_keys else text: [text + PROMPT + text, None]} for text in texts]
    value.append({"last": "it's " + PROMPT * 3})
    assert cell_value(repr(value)) == value


def test_long_strings_are_set_aside_but_not_half_a_character():
    value = {"a": 'it\'s "so"\n' + PROMPT * 3, "b": [True, "None"]}
    assert decoded_long_repr(repr(value)) == value
    assert decoded_long_repr(repr({"a": "\ud83d" + PROMPT * 3})) is None


@pytest.mark.parametrize(
    ("damage", "is_regular"),
    [
        (lambda text: text, True),
        (lambda text: text.replace(b"\r\n", b"\n"), True),
        (lambda text: text[:-100], False),
        (lambda text: text[:-100] + b"\n", False),
        (lambda text: text[:9000] + text[text.index(b"\r\n", 9000) :], False),
        (lambda text: text.replace(b"\r\n", b"\r\n\r\n", 3), False),
        (lambda text: text.replace(b',"', b', "'), False),
        (lambda text: text.replace(b"brief", b"br\xfcf", 1), False),
    ],
)
def test_long_rows_are_read_by_arrow_only_if_that_gives_the_same(damage, is_regular):
    rows = [{"a": number, "b": "", "c": f'"{PROMPT}",\nü'} for number in range(40)]
    chunk = Chunk("csv", damage(as_csv(rows)), 5)
    expected = list(csv_tables._any_rows(chunk, ",")) if is_regular else []
    assert csv_tables._regular_rows(chunk, 3, ",") == expected
