import pytest

from spanpin.config.runner import RunnerSettings
from spanpin.messages import ToolDefinition
from spanpin.runner.proxy.text_calls import calls_in_text
from spanpin.runner.proxy.tool_policy import ToolPolicy
from tests.store.runner.support import make_case

FORCED = {"tool_choice": "required"}


@pytest.mark.parametrize(
    ("name", "description", "parameters", "request_", "reaches_agent"),
    [
        ("to_billing", "Handoff to the Billing agent to handle the request. ", [], {}, True),
        ("transfer_to_bob", "Ask agent 'Bob' for help", [], {}, True),
        ("transfer_to_hotel_assistant", "Transfer to the hotel assistant.", [], {}, True),
        ("transfer_to_agent", "Transfer the question to another agent.", ["agent_name"], {}, True),
        ("transfer_to_agent", "Transfer the customer to an agent.", [], {}, False),
        ("transfer_to_human_agents", "Transfer the user to a human agent.", ["summary"], {}, False),
        ("handoff_to_support_agent", "A person takes over.", [], {}, False),
        ("transfer_to_account", "Move money.", ["amount"], {}, False),
        ("transfer_to_savings", "Move the balance.", [], {}, False),
        ("final_result", "", ["text"], FORCED, True),
        ("final_result_NeedInfo", "What is missing.", ["text"], FORCED, True),
        ("final_result_refund", "refund: The final response which ends…", ["n"], FORCED, False),
        ("final_result", "Close an account.", ["email"], FORCED, False),
        ("final_result", "The final response which ends this conversation", ["user_id"], {}, False),
        ("final_answer", "Posts the answer to the ticket.", ["answer"], {}, False),
        ("transfer_to_collection_agent", "Sell the debt to a collection agency.", [], {}, False),
        ("SupportResponse", "The reply.", ["text"], FORCED, True),
        ("SupportResponse", "The reply.", ["text"], {}, False),
        ("SendReply", "Mail the customer.", ["text"], FORCED, False),
        ("DeleteAccount", "", ["user"], {"tool_choice": {"name": "DeleteAccount"}}, False),
        ("get_profile", "Read a profile.", ["user"], FORCED, False),
    ],
)
def test_only_what_runs_nothing_reaches_the_agent(
    name, description, parameters, request_, reaches_agent
):
    policy = ToolPolicy(make_case(), RunnerSettings())
    schema = {"properties": {parameter: {} for parameter in parameters}}
    policy.learn([ToolDefinition(name, description, schema)], request_)
    assert policy.reaches_agent(name) is reaches_agent


def test_a_guarded_output_function_cannot_be_listed():
    listed = ["final_result_delete_account", "calculate"]
    policy = ToolPolicy(make_case(), RunnerSettings(local_tools=listed))
    assert [policy.reaches_agent(name) for name in listed] == [False, True]


@pytest.mark.parametrize(
    ("text", "is_call"),
    [
        ("Thought: fine.\nAction: refund\nAction Input: 7", True),
        ('{"tool": "refund", "order": 7}', True),
        ("```py\nrefund(order=7)\n```", True),
        ("<refund><order>7</order></refund>", True),
        ("I have made the refund (order 7). You could call refund(7) yourself.", False),
        ("Your refund is on its way.", False),
        ('{"intent": "refund"}', False),
        ("Next action: refund the rest, once your refund(s) have arrived.", False),
    ],
)
def test_calls_in_text(text, is_call):
    assert bool(calls_in_text(text, ["refund"])) is is_call
