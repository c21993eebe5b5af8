"""What pydantic-ai and Logfire add to the `gen_ai.*` keys."""

from typing import Any

from spanpin.conventions.dialect import Derived, Dialect, inside
from spanpin.conventions.dialects.genai import CHOICE_EVENT
from spanpin.spans import Span
from spanpin.values import as_list, dig


def _old_events(*, choices: bool) -> Derived:
    """The answers, or else the inputs, in the `events` attribute of older releases."""

    def read(span: Span) -> list[Any]:
        events = as_list(span.attributes["events"])
        return [event for event in events if (dig(event, "event.name") == CHOICE_EVENT) == choices]

    return Derived("events", read)


DIALECT = Dialect(
    facts={
        "cost_usd": ["operation.cost"],
        "interrupt": ["pydantic_ai.tool.deferral.name"],
    },
    content={
        "inputs": [
            "pydantic_ai.all_messages",
            "all_messages_events",
            _old_events(choices=False),
            "request_data",
        ],
        "outputs": ["final_result", _old_events(choices=True), "response_data"],
        "tools": [inside("model_request_parameters", "function_tools")],
        "arguments": ["tool_arguments"],
        "result": ["tool_response"],
        "title": ["logfire.msg"],
    },
    run={"agent": ["agent_name"]},
    names={"agent run": "agent", "running tool": "tool", "running tools": "step"},
)
