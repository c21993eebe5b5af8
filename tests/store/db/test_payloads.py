import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanpin.db import whole_spans
from spanpin.db.analysis.console import run_query
from spanpin.db.listing import list_runs
from spanpin.db.lookup import find_run
from spanpin.db.payloads import Packer, unpack
from spanpin.formats.reading import read_spans
from spanpin.spans import Event, Span
from tests.support.traces import Trace, export, text_message

FRAGMENTS = st.sampled_from(["}, {", "},{", "},\n {", '"', "\\", ",", "ü😀", "\0", "x" * 1500])
TEXTS = st.lists(FRAGMENTS, max_size=8).map("".join)
VALUES = st.recursive(
    TEXTS | st.sampled_from([None, True, 1, 1.0, 0]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=6,
)
ATTRIBUTES = st.dictionaries(st.sampled_from(["a", "b", '"}, {', "\0"]), VALUES)


@given(st.lists(st.tuples(ATTRIBUTES, st.lists(ATTRIBUTES, max_size=2), st.booleans(), TEXTS)))
def test_any_spans_come_back_as_they_were(shapes):
    packer, growing = Packer(), ""
    for attributes, events, has_many_keys, more in shapes:
        growing += more
        many = {f"key.{number}": number for number in range(100 * has_many_keys)}
        span = Span("t", "s", attributes=attributes | many | {"history": growing + "]"})
        span.events = tuple(Event("event", time, own) for time, own in enumerate(events))
        short, short_events, ids, _ = packer.pack(span)
        pieces = map(dict(packer.new_pieces).get, memoryview(ids).cast("q"))
        unpack(restored := Span("t", "s"), short, short_events, pieces)
        assert repr(restored) == repr(span)  # which tells 1 from True, and shows the order


def as_string(history):
    return {"gen_ai.input.messages": json.dumps(history)}, None


def as_request(history):
    tools = [{"name": f"tool_{number}", "description": "Does much. " * 50} for number in range(9)]
    return {"input.value": json.dumps({"messages": history, "tools": tools}, indent=1)}, None


def as_list(history):
    return {"gen_ai.input.messages": history}, None


def as_keys(history):
    return {
        f"llm.input_messages.{number}.message.{field}": value
        for number, message in enumerate(history)
        for field, value in (("role", message["role"]), ("content", message["parts"][0]["content"]))
    }, None


def as_events(history):
    return {}, {f"message {number}": message for number, message in enumerate(history)}


def conversation(shape, run_id="r-1", turns=60):
    trace, history = Trace(run_id), [text_message("system", "Follow the rules. " * 300)]
    for turn in range(turns):
        history = [*history, text_message("user", f"Grüße {run_id} number {turn}. " * 20)]
        attributes, events = shape(history)
        trace.model(attributes, events=events)
    return trace


@pytest.mark.parametrize("shape", [as_string, as_request, as_list, as_keys, as_events])
def test_a_repeated_history_is_stored_once_and_read_whole(shape, load):
    path = export("long.jsonl", conversation(shape), conversation(shape, "r-2", turns=1))
    store, spans = load(path), read_spans([path]).spans[:-2]
    [(recorded, stored)] = store.rows("""
        SELECT sum(size), sum(strlen(attributes)) + (SELECT sum(strlen(piece)) FROM piece_rows)
        FROM step_rows""")
    assert stored < recorded / 8
    assert [step.span for step in find_run(store, "r-1").steps] == spans
    last = spans[-1]
    query = f"SELECT attributes, events FROM spans WHERE span_id = '{last.span_id}'"
    [(attributes, events)] = run_query(store, query).rows
    assert json.loads(attributes) == last.attributes
    assert [event["attributes"] for event in json.loads(events or "[]")] == [
        event.attributes for event in last.events
    ]
    assert [run.run_id for run in list_runs(store, '"grüße r-1 number 59"')] == ["r-1"]


def test_sql_and_filters_see_the_values_in_pieces(load):
    store = load(export("long.jsonl", conversation(as_string), conversation(as_string, "r-2", 9)))
    twice = """
        SELECT count(*), count(a.attributes ->> 'gen_ai.input.messages')
        FROM spans a JOIN spans b ON a.attributes = b.attributes"""
    assert run_query(store, twice).rows == [(71, 69)]
    assert run_query(store, "SELECT * FROM spans", limit=3).is_cut
    across_pieces = "gen_ai.input.messages:*rules*number?3.*number?30.*"
    assert [run.run_id for run in list_runs(store, across_pieces)] == ["r-1"]


@pytest.mark.parametrize(
    ("columns", "is_unpacked"),
    [
        ("attributes ->> 'model', 'Grüße'", False),
        ("attributes ->> 'gen_ai.input.messages'", True),
        ("attributes ->> 'model', *", True),
        ("attributes ->> 'model', spans", True),
        ("attributes ->> 'model', COLUMNS('^attr')", True),
    ],
)
def test_only_a_query_that_reads_long_values_unpacks(columns, is_unpacked, load, monkeypatch):
    store, unpacked = load(export("long.jsonl", conversation(as_string, turns=9))), []
    monkeypatch.setattr(whole_spans, "unpack", lambda *given: unpacked.append(unpack(*given)))
    rows = run_query(store, f"SELECT {columns} FROM spans WHERE attributes ->> 'model' <> ''").rows
    assert [("Grüße" in str(row) or "u00fc" in str(row)) for row in rows] == [True] * 9
    assert bool(unpacked) == is_unpacked
