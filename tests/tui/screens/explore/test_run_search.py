import json

import pytest

from spanpin.db.run_search import steps_with
from tests.support.traces import Trace, export, text_message


def test_a_phrase_is_found_wherever_it_lies_in_a_long_value():
    trace = Trace()
    for words in range(4080, 4200):
        trace.span("call", {"input": json.dumps("a " * words + "Grüße\naus Köln" + " b" * 5000)})
    trace.span("call", {"input": "Grüße aus Bonn" + " b" * 5000})
    assert steps_with(trace.run(), "GRÜSSE aus köln") == list(range(1, 121))


def test_a_history_is_a_match_only_where_it_brings_the_text():
    trace, history = Trace(), []
    for said in ("Hello.", "Order 91148.", "Thanks.", "Again: 91148.", "Bye."):
        history.append(text_message("user", said))
        trace.model({"gen_ai.input.messages": json.dumps(history)})
    assert steps_with(trace.run(), "91148") == [2, 4]
    assert steps_with(trace.run(), "gen_ai.input") == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("typed", ["mueller", "Muller", "MÜLLER", "ller  [a*b] (strasse"])
async def test_the_tree_and_the_transcript_find_each_spelling(explore, typed):
    trace = Trace()
    trace.model(asked="Hello.", says="Hello.")
    trace.tool("find", result={"notes": "x " * 3000, "name": "Müller [a*b] (Straße"})
    assert steps_with(trace.run(), typed) == [2]
    assert steps_with(trace.run(), "m*ller") == []
    async with explore(export("run.jsonl", trace)) as user:
        await user.press("t", "slash")
        await user.type(typed)
        await user.press("enter")
        assert "No match" not in await user.sees("Müller")
