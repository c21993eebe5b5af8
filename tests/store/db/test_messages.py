import json

import pytest

from spanpin.db.analysis.console import run_query
from spanpin.db.ingest.loading import loaded
from spanpin.db.listing import list_runs
from tests.support.traces import Trace, export, text_message

RULES = text_message("system", "Offer the insurance.")
SAID = "SELECT run_id, role, text FROM messages JOIN runs USING (trace_id) ORDER BY start, position"


def turn(run_id, history, answer, at_s):
    trace = Trace(run_id, {"gen_ai.conversation.id": "talk"}, at_s=at_s)
    trace.model({"gen_ai.input.messages": json.dumps([RULES, *history])}, says=answer)
    return trace


@pytest.fixture
def turns():
    history = [text_message("user", "Wo ist mein Päckchen?")]
    first = turn("first", history, "Which order?", at_s=0)
    history += [text_message("assistant", "Which order?"), text_message("user", "B-41")]
    second = turn("second", history, "It is lost.", at_s=9)
    second.tool("track", {"order": "B-41"}, result={"state": "missing"})
    return first, second


def test_each_message_stands_once_with_its_run(turns, load):
    assert run_query(load(export("talk.jsonl", *turns)), SAID).rows == [
        ("first", "system", "Offer the insurance."),
        ("first", "customer", "Wo ist mein Päckchen?"),
        ("first", "assistant", "Which order?"),
        ("second", "system", "Offer the insurance."),
        ("second", "customer", "B-41"),
        ("second", "assistant", "It is lost."),
        ("second", "call", '{"order":"B-41"}'),
        ("second", "result", '{"state":"missing"}'),
    ]


def test_a_history_stands_in_for_runs_that_are_not_loaded(turns, load):
    rows = run_query(load(export("talk.jsonl", turns[1])), SAID).rows
    assert [text for _, role, text in rows if role == "customer"] == [
        "Wo ist mein Päckchen?",
        "B-41",
    ]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("customer:PÄCKCHEN", ["first"]),
        ("customer:lost", []),
        ('answer:"is lost"', ["second"]),
        ("args:B-4? result:missing", ["second"]),
        ("-answer:insurance system:insurance", ["second", "first"]),
    ],
)
def test_a_filter_searches_what_one_side_said(text, found, turns, load):
    assert [run.run_id for run in list_runs(load(export("talk.jsonl", *turns)), text)] == found


def test_messages_follow_a_run_that_grows(turns, project, tmp_path):
    spans = turns[1].spans
    for name, part, roles in (("a", spans[:-1], 0), ("b", spans[-1:], 1), ("c", spans, 1)):
        with loaded([export(f"{name}.jsonl", part)], project, db=tmp_path / "x.db") as loading:
            query = "SELECT count_if(role = 'call'), count_if(role = 'system') FROM messages"
            assert run_query(loading.store, query).rows == [(roles, 1)]
