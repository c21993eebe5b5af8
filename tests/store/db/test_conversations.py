import json

import pytest

from spanpin.db.analysis.console import run_query
from spanpin.db.filter.syntax import FilterError
from spanpin.db.filter.text_search import passage_in
from spanpin.db.ingest.loading import loaded
from spanpin.db.listing import list_rows, list_runs
from tests.support.traces import Trace, export, text_message

RULES = text_message("system", "Offer the insurance.")
SAID = "SELECT run_id, role, text FROM messages JOIN runs USING (trace_id) ORDER BY start, position"


def turn(run_id, history, answer, at_s, conversation="talk"):
    trace = Trace(run_id, {"gen_ai.conversation.id": conversation}, at_s=at_s)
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
        ("insurance", []),
        ("packchen", ["second", "first"]),
        ("customer:paeckchen", ["first"]),
        ("missing", ["second"]),
        (r"/B-\d+/", ["second"]),
        ("(answer:/^it (is|was) l/)", ["second"]),
        ("customer:/mein pack/", ["first"]),
        (r"customer:/\bpäckchen/ customer:/paeck(chen|lein)/", ["first"]),
        ("conversations(customer:päckchen answer:lost) -args:B-41", ["first"]),
        ("turns:2", ["second", "first"]),
        ("turns:>2", []),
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


@pytest.mark.parametrize(
    "typed", ["Muller", "mueller", "MÜLLER", "Mu\u0308ller", "strasse", "cafe"]
)
def test_search_is_blind_to_accents(typed, load):
    trace = Trace()
    trace.model(asked="Müller, Straße 1, Café")
    store = load(export("one.jsonl", trace))
    assert len(list_runs(store, typed)) == len(list_runs(store, f"customer:{typed}")) == 1


def test_a_word_of_the_prompt_is_found_where_someone_said_it(turns, load):
    asking = turn("asking", [text_message("user", "Is there insurance?")], "Yes.", 20, "other")
    store = load(export("talk.jsonl", *turns, asking))
    assert [run.run_id for run in list_runs(store, "insurance")] == ["asking"]
    passage = passage_in(store, "-lost INSUR", [asking.trace_id])
    assert passage == ("customer", "Is there ", "insur", "ance?")


def test_a_broken_regular_expression_is_named(turns, load):
    with pytest.raises(FilterError, match=r"answer:/\(a/"):
        list_runs(load(export("talk.jsonl", *turns)), "answer:/(a/")


def test_a_conversation_is_one_row(turns, load):
    for trace, cost in zip(turns, ({"cost.eur": 0.25}, {"cost.eur": 0.5}), strict=True):
        trace.spans[1].attributes |= cost | {"tokens.in": 10}
    turns[0].tool("look", error="timeout")
    store = load(export("talk.jsonl", *turns, Trace("alone", at_s=99)))
    store.analysis.complete()
    alone, talk = list_rows(store, by_conversation=True)
    assert (alone.run_id, alone.runs, alone.cost, alone.signals) == ("alone", 1, {}, [])
    assert (talk.first_words, talk.answer) == ("Wo ist mein Päckchen?", "It is lost.")
    assert (talk.turns, talk.status, talk.tool_calls) == (2, "degraded", ["look", "track"])
    assert (talk.tokens_in, talk.cost, talk.signals) == (20, {"EUR": 0.75}, ["tool-failed"])
    across_turns = "customer:päckchen answer:lost"
    assert len(list_rows(store, across_turns)) == 0
    assert list(list_rows(store, across_turns, by_conversation=True)) == [talk]
    assert [row.run_id for row in list_rows(store, "signal:tool-failed")] == ["first"]


def test_a_hand_over_decides_the_status_as_it_does_within_a_run(turns, load):
    turns[0].tool("look", error="timeout")
    turns[1].tool("transfer_to_human")
    [talk] = list_rows(load(export("talk.jsonl", *turns)), by_conversation=True)
    assert talk.status == "escalated"


def test_runs_without_an_id_join_where_only_one_fits(load):
    def turns_of(name, *texts):
        history = []
        for number, (request, answer) in enumerate(zip(texts[::2], texts[1::2], strict=True)):
            history.append(text_message("user", request))
            yield turn(f"{name}{number}", history, answer, number, conversation="")
            history.append(text_message("assistant", answer))

    talks = [
        *turns_of("a", "Lost parcel", "Which?", "B-41", "Found.", "Thanks", "Bye"),
        *turns_of("b", "Hi", "Hello", "Refund", "Done"),
        *turns_of("c", "Hi", "Hello"),
    ]
    store = load(export("later.jsonl", *talks[2:]), export("earlier.jsonl", *talks[:2]))
    conversations = {run.run_id: run.conversation for run in list_runs(store)}
    assert conversations == {"a0": "a0", "a1": "a0", "a2": "a0", "b0": "", "b1": "", "c0": ""}


def test_a_huge_conversation_gives_the_same_messages(turns, load, monkeypatch):
    path = export("talk.jsonl", *turns)
    whole = run_query(load(path), SAID).rows
    monkeypatch.setattr("spanpin.db.conversation_rows.STRETCH_BYTES", 1)
    assert run_query(load(path), SAID).rows == whole


def test_messages_follow_a_conversation_whose_runs_all_change(turns, project, tmp_path):
    path = tmp_path / "talk.jsonl"
    export(path, *turns)
    for word in ("Offer", "Withhold"):
        path.write_text(path.read_text().replace("Offer", word))
        with loaded([str(path)], project, db=tmp_path / "x.db") as loading:
            assert len(list_runs(loading.store, f"system:{word}")) == 2


def test_a_name_in_the_catalogue_is_found_where_the_tool_was_called(load):
    setup = {
        "gen_ai.tool.definitions": json.dumps([{"name": "track"}]),
        "gen_ai.system_instructions": "No refund.",
    }
    calling, labelled, other = Trace("a"), Trace("b", {"use_case": "refund"}), Trace("c")
    for trace in (calling, labelled, other):
        trace.model(setup, asked="Hello")
    calling.tool("track", {"order": 1})
    store = load(export("runs.jsonl", calling, labelled, other))
    for text, found in (("track", ["a"]), ("refund", ["b"])):
        assert [run.run_id for run in list_runs(store, text)] == found
