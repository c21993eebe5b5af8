import json

from hypothesis import given
from hypothesis import strategies as st

import spanpin
from spanpin.runs.conversation import as_conversation
from spanpin.signals.signal import Signal
from spanpin_tui.views.json_lines import formatted
from spanpin_tui.views.styled import NOTE, masked, text_of
from spanpin_tui.views.transcript import BRIEF, USUAL, transcript_report
from tests.support.traces import Trace

JSON = st.recursive(
    st.none() | st.integers(-99, 99) | st.text('a"\\:,1', max_size=40).map("x{}".format),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text('k"', max_size=3), inner),
    max_leaves=10,
)


def texts(runs, limits, signals=(), **options):
    report = transcript_report(as_conversation(runs), signals, limits, 80, **options)
    return [text_of(entry.line).rstrip() for entry in report]


def test_the_brief_form_gives_a_call_two_lines_and_its_number():
    trace = Trace()
    trace.model(asked="Refund\n\nB-41")
    tool = trace.tool("refund", {"order_id": "B-41"}, result={"paid": 640})
    trace.model(says="Done.")
    assert texts([trace.run()], BRIEF, marked=tool.span_id) == [
        "   customer Refund B-41",
        "◆1 → refund(order B-41) ✓",
        "     ← paid 640",
        " 2 agent    Done.",
    ]


def test_a_sub_agent_is_named_and_indented_between_its_call_and_the_result(samples):
    lines = texts(spanpin.read_runs(samples / "multi-agent.jsonl"), USUAL)
    starts = [" 1 → ask_agent", "   │ carrier-agent", " 2 │ → order_lookup", " 1 ← ask_agent"]
    found = [next(n for n, line in enumerate(lines) if line.startswith(one)) for one in starts]
    assert found == sorted(found)


def test_a_long_error_is_wrapped():
    trace = Trace()
    trace.tool("mail", error="the server said no " * 8 + "timeout")
    lines = texts([trace.run()], USUAL)
    assert (max(map(len, lines)) <= 80, "timeout" in lines[-1]) == (True, True)


def test_a_signal_is_shown_though_the_run_has_no_turn():
    trace = Trace()
    signal = Signal("no-answer", trace.trace_id, trace.model().span_id, "Nothing was said.", "")
    assert "Nothing was said." in texts([trace.run()], USUAL, [signal])[-1]


@given(st.lists(JSON), st.integers(12, 60), st.booleans())
def test_highlighting_loses_nothing_and_all_of_it_is_masked(value, width, packed):
    lines = list(formatted(value, width, packed=packed))
    assert json.loads("".join(text_of(line).strip() for line in lines)) == value
    assert set("".join(text_of(masked(line)) for line in lines)) <= {"•", " "}


def test_only_keys_and_literals_are_highlighted_even_in_a_wrapped_string():
    lines = formatted({"text": "room 12 is true " * 9, "n": 3}, 30, packed=True)
    coloured = [(one.text, one.style == NOTE) for line in lines for one in line if one.style]
    assert coloured == [('"text":', True), ('"n":', True), ("3", False)]
