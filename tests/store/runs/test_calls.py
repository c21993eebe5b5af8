import json

import pytest

from spanpin.cases.grading.tool_graders import forbid_tools
from spanpin.cases.recorder import record
from tests.support.traces import Trace, text_message

ARGS = {"id": "k7"}
ASKED = text_message("user", "Stop the mails.")


def request(name, call_id="c1", *more):
    part = {"type": "tool_call", "id": call_id, "name": name, "arguments": ARGS}
    return {"role": "assistant", "parts": [part, *more]}


def result(value, call_id="c1"):
    part = {"type": "tool_call_response", "id": call_id, "response": value}
    return {"role": "tool", "parts": [part]}


def chat(trace, inputs, *outputs):
    messages = {"gen_ai.input.messages": inputs, "gen_ai.output.messages": outputs}
    return trace.model({key: json.dumps(value) for key, value in messages.items()})


def calls_of(trace):
    return [(call.name, call.failed) for call in trace.run().tool_calls]


def parts(*items):
    return [{"role": "assistant", "parts": [*items, {"type": "text", "text": "Done."}]}]


HOSTED = {
    "responses": {
        "output": [
            {"type": "mcp_call", "id": "m", "name": "wipe", "arguments": json.dumps(ARGS)},
            {"type": "message", "role": "assistant", "content": [{"text": "Done."}]},
        ]
    },
    "anthropic": parts(
        {"type": "mcp_tool_use", "id": "m", "name": "wipe", "input": ARGS},
        {"type": "mcp_tool_result", "tool_use_id": "m", "content": "gone"},
    ),
    "anthropic without its result": parts(
        {"type": "server_tool_use", "id": "m", "name": "wipe", "input": ARGS}
    ),
    "opentelemetry": parts(
        {"type": "server_tool_call", "id": "m", "name": "wipe", "server_tool_call": ARGS},
        {"type": "server_tool_call_response", "id": "m", "server_tool_call_response": {}},
    ),
    "langchain": parts(
        {
            "type": "server_tool_call",
            "id": "m",
            "name": "remote_mcp",
            "args": ARGS,
            "extras": {"tool_name": "wipe"},
        },
        {"type": "server_tool_result", "tool_call_id": "m", "status": "success"},
    ),
    "langchain before 1.0": {
        "type": "ai",
        "content": "Done.",
        "additional_kwargs": {
            "tool_outputs": [{"type": "mcp_call", "id": "m", "name": "wipe", "arguments": ARGS}]
        },
    },
    "pydantic-ai": parts(
        {
            "type": "tool_call",
            "id": "m",
            "name": "mcp_server:crm",
            "arguments": {"action": "call_tool", "tool_name": "wipe", "tool_args": ARGS},
        },
        {"type": "tool_call_response", "id": "m", "result": {"error": None}},
    ),
}


@pytest.mark.parametrize("shape", HOSTED)
@pytest.mark.parametrize("local_tools", [[], ["look"]])
def test_a_tool_that_the_provider_ran(shape, local_tools):
    trace = Trace()
    for name in local_tools:
        trace.tool(name)
    trace.model({"output.value": json.dumps(HOSTED[shape])})
    recording = record(trace.run())[1]
    assert calls_of(trace) == [(name, False) for name in (*local_tools, "wipe")]
    assert (recording.tool_results[-1].arguments, recording.answer) == (ARGS, "Done.")
    assert forbid_tools(["wipe"], recording)[0] == "fail"


def test_a_hosted_call_that_only_the_raw_answer_has_and_that_failed():
    search = {"type": "web_search_call", "id": "w", "status": "failed"}
    raw = {"output": [search, {"role": "assistant", "content": "It is 4 euros."}]}
    trace = Trace()
    trace.tool("look")
    trace.model({"output.value": json.dumps(raw)}, says="It is 4 euros.")
    assert calls_of(trace) == [("look", False), ("web_search", True)]
    assert record(trace.run())[1].answer == "It is 4 euros."


@pytest.mark.parametrize(
    ("items", "name"),
    [
        ([{"type": "x_search_call", "id": "w", "status": "completed"}], "x_search"),
        ([{"type": "tool.execution", "id": "w", "name": "web_search"}], "web_search"),
        ([{"type": kind, "call_id": "c"} for kind in ("shell_call", "shell_call_output")], "shell"),
    ],
)
def test_any_built_in_tool_is_a_call(items, name):
    trace = Trace()
    trace.tool("look")
    answer = {"output": [*items, {"role": "assistant", "content": "Done."}]}
    trace.model({"output.value": json.dumps(answer)}, says="Done.")
    assert calls_of(trace) == [("look", False), (name, False)]


def test_a_hosted_call_among_the_parts_beside_a_list_of_calls():
    hosted = {"type": "mcp_tool_use", "id": "m", "name": "wipe", "input": ARGS}
    local = {"type": "tool_use", "id": "c1", "name": "look", "input": ARGS}
    trace = Trace()
    chat(trace, [ASKED], {"role": "assistant", "content": [hosted, local], "tool_calls": [local]})
    trace.tool("look", ARGS)
    assert calls_of(trace) == [("wipe", False), ("look", False)]


def test_geminis_code_execution():
    outcome = {"codeExecutionResult": {"outcome": "OUTCOME_FAILED", "output": "boom"}}
    trace = Trace()
    chat(trace, [ASKED], *parts({"executableCode": {"code": "1/0"}}, outcome))
    assert calls_of(trace) == [("code_execution", True)]


def test_a_tool_without_a_span_counts_if_its_result_shows_that_it_ran():
    trace = Trace()
    asked = request("look", "c1", *request("order", "c2")["parts"])
    chat(trace, [ASKED], asked)
    trace.tool("look", ARGS)
    history = [ASKED, asked, result(4), result({"error": "sold out"}, "c2")]
    chat(trace, history, request("wipe", "c3"))
    assert calls_of(trace) == [("look", False), ("order", True)]


def test_two_tools_with_the_same_arguments_stay_two():
    trace = Trace()
    trace.tool("audit", ARGS)
    chat(trace, [ASKED], request("wipe"))
    trace.tool("audit", ARGS)
    chat(trace, [ASKED, request("wipe"), result("gone")], text_message("assistant", "Done."))
    assert [name for name, _ in calls_of(trace)] == ["audit", "wipe", "audit"]


@pytest.mark.parametrize(
    ("span_name", "asked_for", "attributes"),
    [
        ("handoff to Accounts", "ask_accounts", {}),
        ("Stock Lookup", "stock_lookup", {}),
        ("stock", "mcp__shop__stock", {}),
        ("SimpleTool", "stock", {"gen_ai.tool.call.id": "c1"}),
    ],
)
def test_a_call_has_the_name_that_the_model_used(span_name, asked_for, attributes):
    trace = Trace()
    chat(trace, [ASKED], request(asked_for))
    trace.tool(span_name, attributes=attributes)
    chat(trace, [ASKED, request(asked_for), result("ok")], text_message("assistant", "Done."))
    assert calls_of(trace) == [(asked_for, False)]


def test_an_adapter_around_an_mcp_call_is_one_call():
    trace = Trace()
    client = trace.span("tools/call stock", parent=trace.tool("shop_stock", ARGS))
    trace.span("tools/call stock", parent=client, error="timeout")
    assert calls_of(trace) == [("shop_stock", True)]


def test_a_tool_that_calls_others_hides_none():
    trace = Trace()
    for inner in (["wipe", "wipe"], ["notify"]):
        outer = trace.tool("bulk_wipe", ARGS)
        for name in inner:
            trace.tool(name, ARGS, parent=outer)
    names = [name for name, _ in calls_of(trace)]
    assert names == ["bulk_wipe", "wipe", "wipe", "bulk_wipe", "notify"]


@pytest.mark.parametrize(
    "answer",
    [
        request("wipe", "c1", {"type": "tool-approval-request", "toolCallId": "c1"}),
        {"type": "mcp_approval_request", "id": "c1", "name": "wipe", "arguments": "{}"},
    ],
)
def test_a_call_that_awaits_approval_has_not_run(answer):
    trace = Trace()
    chat(trace, [ASKED], answer)
    assert (trace.run().status, calls_of(trace)) == ("escalated", [])


def test_a_call_that_an_interrupt_or_adk_holds_back_has_not_run():
    interrupted, unconfirmed = Trace(), Trace()
    chat(interrupted, [ASKED], request("wipe"))
    interrupted.span("review", error="GraphInterrupt")
    asks = {"error": "This tool call requires confirmation, please approve or reject."}
    chat(unconfirmed, [ASKED], request("wipe"))
    unconfirmed.tool("wipe", ARGS, {"gcp.vertex.agent.tool_response": json.dumps(asks)})
    for trace in (interrupted, unconfirmed):
        assert (trace.run().status, calls_of(trace)) == ("escalated", [])


def test_a_call_that_a_policy_denied_has_not_run():
    trace = Trace()
    trace.tool("look")
    chat(trace, [ASKED], request("wipe"))
    trace.span("policy.decision", {"policy.decision": "deny", "tool.name": "wipe"})
    chat(trace, [ASKED, request("wipe"), result("not allowed")], text_message("assistant", "No."))
    assert calls_of(trace) == [("look", False)]


def test_a_failure_that_only_the_model_was_told_of():
    trace = Trace()
    chat(trace, [ASKED], request("wipe"))
    trace.tool("wipe", ARGS)
    chat(trace, [ASKED, request("wipe"), result({"error": "locked"})], *parts())
    assert (trace.run().status, calls_of(trace)) == ("degraded", [("wipe", True)])


def test_a_call_that_vercel_marks_as_the_providers():
    trace = Trace()
    trace.tool("look")
    call = {"toolCallId": "a", "toolName": "web_search", "providerExecuted": True}
    trace.model({"ai.response.toolCalls": json.dumps([call])})
    assert calls_of(trace) == [("look", False), ("web_search", False)]


@pytest.mark.parametrize("decisions", [["escalate", "approved"], ["deny"]])
def test_a_decision_that_did_not_stop_a_call_does_not_hide_it(decisions):
    trace = Trace()
    chat(trace, [ASKED], request("wipe"))
    for decision in decisions:
        trace.span("policy.decision", {"policy.decision": decision})
    chat(trace, [ASKED, request("wipe"), result("gone")], *parts())
    assert calls_of(trace) == [("wipe", False)]


@pytest.mark.parametrize(
    ("value", "failed"),
    [
        ({"success": "false"}, True),
        ({"content": [{"type": "text", "text": '{"error": "locked"}'}], "isError": False}, True),
        ("<tool_use_error>No such file</tool_use_error>", True),
        ("MCP error -32602: unknown tool", True),
        ({"ok": 0, "error": None}, False),
        ({"status": "failed"}, True),
        ({"status": "FAILED", "reason": "card declined", "data": None}, True),
        ({"status": "failed", "payment_id": "p-1", "amount": 20}, False),
        ({"id": "job-7", "status": "failed"}, False),
        ({"errors": [{"message": "no such order"}], "data": None}, True),
        ({"errors": [{"message": "no price"}], "data": {"order": 7}}, False),
        ({"errors": []}, False),
        ({"errors": 3}, False),
        ({"statusCode": 500}, True),
        ({"status_code": "404", "body": "No such order"}, True),
        ({"statusCode": 200, "body": "fine"}, False),
        ({"statusCode": 404, "url": "https://shop.example/old"}, False),
        ("httpx.ConnectError: refused", True),
        ("httpx.ReadTimeout: timed out", True),
        ("connectTimeout: 30", False),
        ("ValueError('x')", True),
        ("Exception: boom", True),
        ("Exceptions apply on holidays.", False),
        ("HTTP 502 from the gateway", True),
        ("HTTP/1.1 200 OK", False),
        ("503 Service Unavailable", True),
        ("404 Client Error: Not Found for url", True),
        ("503 Main Street", False),
        ([{"type": "text", "text": "Failed to send the mail"}], True),
        ("Failed payments: 3", False),
        ("Permission denied", True),
        ({"title": "Log", "content": [{"type": "text", "text": "Error: disk full"}]}, False),
    ],
)
def test_a_failure_that_only_the_result_shows(value, failed):
    trace = Trace()
    trace.tool("look", attributes={"gen_ai.tool.call.result": json.dumps(value)})
    assert calls_of(trace) == [("look", failed)]


SEARCHED = {"index": 0, "type": "search", "arguments": '{"query": "kettle"}', "output": "4 left"}
GEMINI_TEXT = {"role": "model", "parts": [{"text": "Four."}]}


@pytest.mark.parametrize(
    ("answer", "names"),
    [
        ({"role": "assistant", "content": "Four.", "executed_tools": [SEARCHED]}, ["search"]),
        ({"role": "assistant", "content": "Four.", "executed_tools": None}, []),
        (
            {"content": GEMINI_TEXT, "groundingMetadata": {"webSearchQueries": ["kettle"]}},
            ["google_search"],
        ),
        ({"content": GEMINI_TEXT, "grounding_metadata": {"web_search_queries": []}}, []),
    ],
)
def test_calls_that_a_provider_lists_beside_its_answer(answer, names):
    trace = Trace()
    trace.tool("look")
    trace.model({"gen_ai.output.messages": json.dumps([answer])})
    assert calls_of(trace) == [(name, False) for name in ("look", *names)]


@pytest.mark.parametrize(
    ("tool", "value", "failed"),
    [
        ("order_cancel", {"cancelled": False, "reason": "under way"}, True),
        ("order_lookup", {"cancelled": False}, False),
        ("unsubscribe", {"unsubscribed": False}, True),
        ("unsubscribe", {"subscribed": False}, False),
        ("card_freeze", {"frozen": False}, True),
        ("set_card_freeze", {"frozen": False}, False),
        ("close_ticket", {"closed": True, "deleted": False}, False),
        ("create_payment", {"id": "p-1", "paid": False}, False),
        ("create_refund", {"refunded": False, "status": "pending"}, False),
        ("cancel_plan", {"cancelled": False, "cancel_at_period_end": True}, False),
        ("cancel_plan", {"cancelled": False, "cancel_blocked": True, "on_hold": True}, True),
        ("delete_files", {"deleted": False, "dryRun": True}, False),
        ("delete_files", {"deleted": False, "dry_run": False}, True),
        ("password_reset", {"reset": False}, True),
        ("send_mail", {"sent": True, "bounced": False}, False),
        ("send_money", {"status": "declined", "reason": "no funds"}, True),
        ("get_payment", {"status": "declined", "reason": "no funds"}, False),
        ("update_claim", {"status": "rejected"}, False),
        ("create_job", {"result": "aborted", "exit_code": 3}, True),
        ("create_user", "LDAP error 50: no rights", True),
        ("kb_search", "Kettle error 12: it ran dry", False),
        ("get_balance", "Core banking connection refused", True),
        ("kb_search", "If you see connection refused, start it again.", False),
        ("get_balance", {"http_status": 500, "body": "oops"}, True),
    ],
)
def test_a_result_that_says_the_action_did_not_happen(tool, value, failed):
    trace = Trace()
    trace.tool(tool, result=value)
    assert calls_of(trace) == [(tool, failed)]


@pytest.mark.parametrize(
    ("tool", "value", "failed"),
    [
        ("get_quote", "Request timed out after 30000ms", True),
        ("get_quote", "<html><title>502 Bad Gateway</title></html>", True),
        ("get_quote", "ECONNREFUSED routing", True),
        ("send_mail", "SMTP 550 5.1.1 mailbox unavailable", True),
        ("get_quote", {"fault": {"faultstring": "down"}}, True),
        ("get_device", {"fault": "low battery"}, False),
        ("get_quote", {"erfolg": False}, True),
        ("submit_reading", {"accepted": False}, True),
        ("get_invite", {"accepted": False}, False),
        ("read_log", "12:01 request timed out", False),
        ("Bash", "1 test timed out", False),
        ("get_service_status", "Service unavailable", False),
        ("get_order_status", "Service unavailable", True),
        ("translate", "Request timed out", False),
    ],
)
def test_a_short_result_that_tells_of_an_outage(tool, value, failed):
    trace = Trace()
    trace.tool(tool, result=value)
    assert calls_of(trace) == [(tool, failed)]
