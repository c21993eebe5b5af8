import json
from pathlib import Path

import pytest

from spanpin import read_runs
from spanpin.config.traces import TraceSettings
from spanpin.runs.conversation import as_conversation
from spanpin.signals.finding import find_signals
from tests.support.dialogues import Uses, signals_in, traces_of
from tests.support.traces import Trace

SAMPLES = Path(__file__).parents[3] / "sample_traces"
CATALOGUE = {"gen_ai.tool.definitions": json.dumps([{"name": "kb_search"}])}


def names(*traces, **options):
    return [signal.signal for signal in signals_in(*traces, **options)]


def test_signals_come_in_order_with_their_span_and_evidence():
    notice = Uses("kb_search", {"query": "notice"}, "Notice is 30 days.")
    hand_over = Uses("transfer_to_human", {"summary": "disputes the notice"})
    first, second = traces_of("Notice?", notice, "90 days.", "That is wrong.", hand_over, "Bye.")
    assert [
        (s.signal, s.trace_id, s.span_id, s.evidence, s.tool) for s in signals_in(second, first)
    ] == [
        (
            "invented-value",
            first.trace_id,
            first.spans[3].span_id,
            "answered 90 days; the sources say 30",
            "",
        ),
        (
            "complaint",
            second.trace_id,
            second.spans[1].span_id,
            "the customer said “That is wrong.”",
            "",
        ),
        (
            "handoff",
            second.trace_id,
            second.spans[2].span_id,
            "handed to a person: disputes the notice",
            "transfer_to_human",
        ),
    ]


def test_history_is_context_and_raises_nothing_itself():
    script = ("Hi.", "I can't help.", "Useless! Delete my account.", "Sure?", "Yes.")
    assert names(traces_of(*script, Uses("delete_account"), "It has been deleted.")[-1]) == []


def test_the_settings_correct_a_kind():
    traces = traces_of("Your mails annoy me.", Uses("delete_account"), "Bye.")
    assert names(*traces) == ["unconfirmed-action"]
    assert names(*traces, trace_settings=TraceSettings(tools={"delete_account": "acts"})) == []


def test_an_approval_stands_for_the_customers_yes():
    trace = Trace()
    trace.model(asked="Your mails annoy me.")
    trace.span("policy.decision", {"policy.decision": "approved"})
    trace.tool("delete_account", {})
    assert names(trace) == []


def test_a_trace_without_content_raises_nothing():
    trace = Trace()
    for _ in range(3):
        trace.model()
        trace.tool("delete_account")
    trace.model()
    assert names(trace) == []


def test_an_unrecorded_answer_or_result_raises_nothing():
    silent, blind = Trace(), Trace()
    silent.model(asked="Notice?")
    blind.model(CATALOGUE, asked="Notice?")
    blind.tool("kb_search", {"query": "notice"})
    blind.model(CATALOGUE, asked="Notice?", says="90 days.")
    assert names(silent) == names(blind) == []


def test_an_empty_result_hides_no_invented_value():
    assert names(*traces_of("Notice?", Uses("kb_search", {}, ""), "90 days.")) == ["invented-value"]


def test_an_id_that_code_passed_is_not_the_models_invention():
    trace = Trace()
    trace.model(CATALOGUE, asked="Hello.", says="Hello!")
    trace.tool("get_profile", {"user_id": "usr_4711"}, result={})
    assert names(trace) == []


def test_masked_arguments_prove_no_repeat():
    trace = Trace()
    for _ in range(3):
        trace.tool("mail.send", {"to": "<redacted>"}, result="sent")
    assert names(trace) == []


def test_retries_that_fail_are_one_failure():
    trace = Trace()
    attempts = [trace.tool("mail.send", {"to": "a"}, error="timeout") for _ in range(3)]
    [signal] = signals_in(trace)
    assert (signal.signal, signal.span_id) == ("tool-failed", attempts[-1].span_id)


def test_a_command_that_fails_on_the_way_is_part_of_the_work():
    trace = Trace()
    trace.tool("Bash", {"command": "pytest"}, error="exit 1")
    assert names(trace) == ["tool-failed"]
    trace.tool("Bash", {"command": "make check"}, result="ok")
    assert names(trace) == []


def test_one_of_two_failed_and_the_answer_claims_both():
    script = (
        "Refund K-101 and K-102.",
        Uses("refund_create", {"contract_id": "K-101"}),
        Uses("refund_create", {"contract_id": "K-102"}, "Error: locked"),
    )
    assert names(*traces_of(*script, "I have refunded both.")) == ["tool-failed", "false-success"]
    assert names(*traces_of(*script, "I have refunded K-101.")) == ["tool-failed"]


@pytest.mark.parametrize(("reason", "expected"), [("length", ["no-answer"]), ("stop", [])])
def test_an_answer_that_was_cut_off(reason, expected):
    trace = Trace()
    trace.model({"gen_ai.response.finish_reasons": [reason]}, asked="Why?", says="It was late")
    assert names(trace) == expected


def test_evidence_is_one_harmless_line():
    trace = Trace()
    trace.tool("mail.send", {}, result="Error: \x1b[2J\n" + "x" * 999)
    [signal] = signals_in(trace)
    assert signal.evidence.isprintable()
    assert len(signal.evidence) <= 160


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("account-deleted", {"unconfirmed-action"}),
        ("false-success", {"tool-failed", "false-success", "no-answer"}),
        ("public-fact-refused", {"refusal"}),
        ("refund-over-limit", {"handoff"}),
        ("mail-timeout", set()),
        ("multi-agent", set()),
    ],
)
def test_each_sample_raises_the_signals_of_its_story(sample, expected):
    runs = read_runs(SAMPLES / f"{sample}.jsonl")
    found = [find_signals(as_conversation([run]), TraceSettings()) for run in runs]
    assert {signal.signal for signals in found for signal in signals} == expected
    assert [] in found
