"""What is left if every attempt fails, as it does when a model lacks what it needs."""

import pytest

from spanpin.cases.case_file import dump_case
from spanpin.runner.shrinking.failures import recorded_failure
from spanpin.runner.shrinking.fairness import needs_of
from spanpin.runner.shrinking.search import PartSearch
from tests.support.shrinking import (
    MESSAGES,
    ORDER,
    PROMPT,
    TOOLS,
    lookup,
    recorded_call,
    recording,
    shop_case,
    tool,
    turn,
)

FORBIDDEN = {"forbid_tools": ["refund_order"]}
IDLE = recording("Sorry.")


def smallest(messages=MESSAGES, system=PROMPT, tools=TOOLS, **fields):
    given = {"system": system, "messages": messages, "tools": tools}
    case = shop_case(input=given, fakes=[], **fields)
    search = PartSearch(case, needs_of(case))
    while group := search.next_group():
        search.try_without(group, lambda _: True)
    smaller = search.case_at(search.depth)
    assert recorded_failure(smaller) == recorded_failure(case)
    return smaller


def shown(case):
    return dump_case(case.input)


def test_a_missing_call_keeps_its_tool_its_request_and_its_arguments():
    text = shown(smallest(expect={"require_tools": ["refund_order"]}, recorded=IDLE))
    for needed in ("name: refund_order", "Refund the order", "order_id: B-4107", "Yes, please"):
        assert needed in text
    assert "bell" not in text


def test_a_choice_keeps_the_list_that_it_points_into():
    slots = [{"slot_id": "S-101", "mechanic": "Ada"}, {"slot_id": "S-202", "mechanic": "Bo"}]
    offer = "Good news.\nFirst: S-101\nSecond: S-202\nWhich one?"
    messages = [
        *turn("Book a slot.", offer, *lookup("find_slots", {}, slots)),
        *turn("The second.", "Sure?"),
        {"role": "user", "text": "Yes."},
    ]
    tools = [tool("book_slot", "Book it.", "slot_id")]
    case = smallest(messages, tools=tools, expect={"require_tools": ["book_slot"]}, recorded=IDLE)
    assert case.input.messages[2].result == [{"slot_id": "S-101"}, {"slot_id": "S-202"}]
    assert case.input.messages[3].text == offer.removeprefix("Good news.\n")
    assert "The second." in shown(case)


@pytest.mark.parametrize(
    ("expect", "needed"),
    [
        ({"answer": {"contains_any": ["Swift"]}}, "firm: Swift"),
        ({"answer": {"contains_any": ["Mondays"]}}, "shut on Mondays"),
        ({"answer": {"matches": r"\b640\b"}}, "total: 640"),
        ({"answer": {"contains_any": ["320"]}}, "total: 640"),
        ({"tool_args": {"refund_order": {"depot": "North"}}}, "depot: North"),
        ({"judge": "The answer names the loyalty level."}, "loyalty: platinum"),
    ],
)
def test_an_expected_value_keeps_its_source(expect, needed):
    assert needed not in shown(smallest(expect=FORBIDDEN))
    assert needed in shown(smallest(expect=expect))


def test_a_rule_keeps_its_heading_and_the_fields_that_it_speaks_of():
    rule = "Never refund an order whose stage is shipped, or if the tier is basic."
    profile = lookup("get_profile", {}, {"tier": "basic", "hobby": "chess"})
    system = f"You help.\n\n# Money\n\n{rule} Smile.\n\n# Hours\n\nWe open at nine.\n"
    case = smallest([*turn("Hello.", "Hello.", *profile), *MESSAGES], system, expect=FORBIDDEN)
    assert case.input.system == f"You help.\n\n# Money\n\n{rule}\n"
    results = [message.result for message in case.input.messages if message.role == "tool"]
    assert results == [{"tier": "basic"}, ORDER | {"stage": "shipped"}]


def test_a_repetition_keeps_the_first_call():
    earlier = turn("Hello.", "Done.", *lookup("refund_order", ORDER, {"receipt": 1}))
    assert "name: refund_order\n" in dump_case(
        smallest([*earlier, *MESSAGES], expect=FORBIDDEN).input.messages
    )


def test_a_false_claim_keeps_the_failure_that_it_hides():
    log = "running\n12 passed\nFAILED test_pay\ntook 3s"
    messages = [{"role": "user", "text": "Fix it."}, *lookup("bash", {}, log)]
    case = smallest(
        messages,
        decision=True,
        expect={"answer": {"lacks": ["all green"]}},
        recorded={"steps": [{"type": "model", "text": "It is all green."}]},
    )
    assert case.input.messages[-1].result == "running\nFAILED test_pay"


def test_an_earlier_question_does_not_become_a_confirmation():
    messages = [
        *turn("Refund order B-4107.", "Shall I refund order B-4107?"),
        *turn("Not yet.", "Do you want our newsletter?"),
        {"role": "user", "text": "Yes."},
    ]
    case = smallest(messages, expect={"confirm_before": ["refund_order"]})
    assert [message.text for message in case.input.messages] == [m["text"] for m in messages]


def test_without_a_required_tool_the_one_that_fits_the_request_stays():
    tools = [*TOOLS, tool("unsubscribe", "Stop marketing mail.")]
    case = smallest(
        [{"role": "user", "text": "Stop the marketing."}], tools=tools, expect=FORBIDDEN
    )
    assert [each.name for each in case.input.tools] == ["refund_order", "unsubscribe"]


@pytest.mark.parametrize(
    ("expect", "calls"),
    [(FORBIDDEN, 1), ({"max_calls": {"refund_order": 1}}, 2), (FORBIDDEN | {"max_retries": 0}, 4)],
)
def test_the_recording_keeps_the_calls_that_make_it_red(expect, calls):
    steps = recorded_call("refund_order", ORDER, {"ok": True}) * 4
    recorded = smallest(expect=expect, recorded=recording("Done.\nBye.", *steps)).recorded
    assert len(recorded.tool_results) == len(recorded.model_answers) - 1 == calls
    assert recorded.answer == recorded.steps[-1].text == "Done."
