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


def test_a_rule_keeps_its_section_and_the_fields_that_it_speaks_of():
    rule = "Never refund an order whose stage is shipped, or if the tier is basic."
    profile = lookup("get_profile", {}, {"tier": "basic", "hobby": "chess"})
    system = f"You help.\n\n# Money\n\n{rule} Smile.\n\n# Hours\n\nWe open at nine.\n"
    case = smallest([*turn("Hello.", "Hello.", *profile), *MESSAGES], system, expect=FORBIDDEN)
    assert case.input.system == f"You help.\n\n# Money\n\n{rule} Smile.\n"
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


VOUCHERS = "- A voucher is for late orders.\n- Give none to a guest or without a warranty.\n"
HOURS = "We open at nine.\n"


@pytest.mark.parametrize(
    "heading", ["## {}\n", "**{}**\n", "<{}>\n"], ids=["markdown", "bold", "tag"]
)
def test_a_section_stays_whole_if_it_has_only_the_noun_of_the_tool(heading):
    needed = f"You help.\n{heading.format('Goodwill')}{VOUCHERS}"
    system = needed + heading.format("Hours") + HOURS
    assert voucher_case(system).input.system == needed


def voucher_case(system=VOUCHERS, messages=MESSAGES, tools=TOOLS):
    recorded = recording("Sent.", *recorded_call("send_voucher", {"email": "a@example.org"}, "ok"))
    expect = {"forbid_tools": ["send_voucher"]}
    return smallest(messages, system, tools, expect=expect, recorded=recorded)


def test_a_heading_about_the_tool_keeps_its_subsections():
    needed = "You help.\n# Vouchers\n## Limits\nOne a year.\n"
    assert voucher_case(f"{needed}# Hours\n{HOURS}").input.system == needed


@pytest.mark.parametrize("system", [f"You help.\n\n{HOURS}\n{VOUCHERS}", f"Hi.\n# Hours\n{HOURS}"])
def test_a_prompt_without_headings_or_without_a_word_on_the_tool_loses_no_rule(system):
    assert voucher_case(system).input.system.split() == system.split()


def test_the_record_that_the_last_question_names_keeps_what_the_rules_turn_on():
    def order(order_id, warranty):
        record = {"order_id": order_id, "warranty": warranty, "colour": "red"}
        return lookup("get_order", {"order_id": order_id}, record)

    lookups = [
        *order("B-1001", [{"years": 2}]),
        *order("B-1002", [{"years": 0}]),
        *order("B-1003", []),
    ]
    messages = [
        *turn("One of my orders is late.", "A voucher for B-1002?", *lookups),
        {"role": "user", "text": "Yes."},
    ]
    results = [each.result for each in voucher_case(messages=messages).input.messages]
    assert {"order_id": "B-1002", "warranty": [{"years": 0}]} in results
    assert "B-1001" not in str(results)


def test_the_first_message_stays_though_a_later_one_names_the_action():
    assert smallest(expect=FORBIDDEN).input.messages[0].text == "Good morning."


def test_only_a_forbidden_tool_loses_optional_parameters_and_only_unused_ones():
    tools = [
        tool(name, "Do it.", "order_id", "note", "till")
        for name in ("refund_order", "send_voucher")
    ]
    for each in tools:
        each["parameters"]["required"] = ["till"]
    forbidden, required = (
        each.parameters["properties"] for each in smallest(tools=tools).input.tools
    )
    assert list(forbidden) == ["order_id", "till"]
    assert list(required) == ["order_id", "note", "till"]


@pytest.mark.parametrize(("limit", "latency"), [({}, None), ({"max_latency": "1s"}, 900)])
def test_the_latencies_of_steps_stay_only_under_a_limit(limit, latency):
    steps = [step | {"latency_ms": 900} for step in recorded_call("refund_order", ORDER, "ok")]
    recorded = smallest(expect=FORBIDDEN | limit, recorded=recording("Done.", *steps)).recorded
    assert recorded.tool_results[0].latency_ms == latency
