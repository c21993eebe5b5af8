import json

import pytest

import spanpin
from spanpin.signals.signal import Signal
from spanpin_tui.views.outline import Outline
from spanpin_tui.views.span_detail import summary
from spanpin_tui.views.span_tree import SpanTree, printed
from spanpin_tui.views.styled import masked, text_of, width_of
from tests.support.traces import Trace


def rows(run, width=100, signals=()):
    return [text_of(line) for line in printed(run, signals, width, shows_all=False)[1:]]


def asks(*calls):
    parts = [{"type": "tool_call", "name": name, "arguments": one} for name, one in calls]
    return {"gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": parts}])}


@pytest.mark.parametrize(
    ("arguments", "result", "line"),
    [
        ({"order_id": "B-41", "amount": 640, "note": None}, None, "do(order B-41, amount 640)"),
        ({"why": "ship", "command": "git push\n--force"}, None, "do git push --force (why ship)"),
        ({"thought": "I should ask"}, "ok", "do I should ask → ok"),
        ({"request": {"to": ["a", "b"]}}, None, "do(to [a, b])"),
        ({"id": 7}, {"id": 7, "state": "paid"}, "do(id 7) → state paid"),
        ({"image": "QUJD" * 5000}, None, "do(image <base64"),
        (["SFO", "BOM"], None, "do(SFO, BOM)"),
    ],
)
def test_a_row_shows_the_call(arguments, result, line):
    trace = Trace()
    trace.tool("do", arguments, result=result)
    assert f"1  └─ {line}" in rows(trace.run())[-1]


def test_arguments_that_a_span_lacks_are_those_of_its_own_request():
    trace = Trace()
    trace.model(asks(("mail", {"to": "a"}), ("mail", {"to": "b"})))
    for _ in range(3):
        trace.tool("mail")
    assert [row[6:16].strip() for row in rows(trace.run())[-3:]] == [
        "mail(to a)",
        "mail(to b)",
        "mail",
    ]


def test_calls_without_spans_get_rows_numbers_and_their_own_signals():
    trace = Trace()
    model = trace.model(asks(("look", {"id": 1}), ("delete", {"id": 1})))
    trace.model(says="Done.")
    signal = Signal("unconfirmed-action", trace.trace_id, model.span_id, "unasked", "delete")
    asked, look, delete, answer = rows(trace.run(), signals=[signal])[2:6]
    assert (asked[0], look[0], delete[0], answer[0]) == ("1", " ", "2", "3")
    assert ["⚑" in row for row in (asked, look, delete)] == [False, False, True]
    assert "“Done.”" in answer


def test_a_chat_log_shows_each_turn_of_the_customer(tmp_path):
    said = zip(["user", "assistant"] * 3, ["One", "a", "Two", "b", "Three"], strict=False)
    path = tmp_path / "chat.jsonl"
    path.write_text(json.dumps({"messages": [{"role": r, "content": t} for r, t in said]}))
    [run] = spanpin.read_runs(path)
    assert [row.split("“")[1].split("”")[0] for row in rows(run)[1:]] == [
        *("One", "a", "Two", "b", "Three")
    ]


def test_the_runs_status_does_not_cover_an_error():
    trace = Trace()
    trace.model(parent=trace.span("planner.plan", parent=trace.span("POST /"), error="no quota"))
    del trace.spans[0]
    assert "✗ no quota" in rows(trace.run())[2]


def test_a_signal_keeps_its_span_in_view():
    trace = Trace()
    request = trace.span("POST /")
    trace.tool("mail")
    signal = Signal("no-answer", trace.trace_id, request.span_id, "nothing", "")
    assert "1 hidden" in rows(trace.run())[0]
    assert "POST /" in rows(trace.run(), signals=[signal])[2]


@pytest.mark.parametrize(("calls", "has_waterfall"), [(3, True), (200, False)])
def test_columns_need_something_to_show(calls, has_waterfall):
    trace = Trace()
    for number in range(calls):
        trace.tool("read", {"n": number})
    header, root, *_ = rows(trace.run(), 120)
    assert ("━" in root, "TOKENS" in header, "COST" in header) == (has_waterfall, False, False)


@pytest.mark.parametrize("width", [20, 45, 78, 124, 198])
def test_rows_fill_their_width_exactly(samples, width):
    for run in spanpin.read_runs(samples / "multi-agent.jsonl"):
        assert {width_of(line) for line in printed(run, [], width)} == {width}


def test_all_that_a_row_quotes_is_masked():
    trace = Trace()
    trace.model(asks(("mail", {"zebra": "zebra"})), asked="zebra")
    trace.tool("mail", result={"zebra": ["zebra"]})
    trace.tool("run", {"command": "zebra", "zebra": 1}, error="zebra timeout")
    trace.span("search", {"openinference.span.kind": "RETRIEVER", "input.value": "zebra"})
    trace.model(says="zebra")
    lines = printed(trace.run(), [], 200)
    assert sum("zebra" in text_of(line) for line in lines) == 5
    assert not any("zebra" in text_of(masked(line)) for line in lines)


def test_the_roots_summary_has_the_request_and_the_answer():
    trace = Trace()
    trace.model(asked="Where is it?")
    trace.tool("track")
    trace.model(says="At the depot.")
    tree = SpanTree(trace.run())
    lines = [text_of(line).strip() for line in summary(tree, tree.outline.nodes[0], 80)]
    assert lines[1:] == ["user", "Where is it?", "assistant", "At the depot."]


def test_folding_and_hiding_keep_the_right_rows():
    trace = Trace()
    request = trace.span("POST /")
    plan = trace.span("planner.plan", parent=request)
    trace.model(parent=plan)
    trace.tool("mail")
    outline = Outline(trace.run())
    assert (outline.rows, outline.depth[3]) == ([0, 3, 4], 1)
    outline.show_all(True)
    outline.fold(2, True)
    outline.fold(1, True)
    assert outline.rows == [0, 1, 4]
    outline.show_all(False)
    assert (outline.reveal(2), outline.rows) == (1, [0, 2, 4])
    assert (outline.reveal(3), outline.rows) == (2, [0, 2, 3, 4])
