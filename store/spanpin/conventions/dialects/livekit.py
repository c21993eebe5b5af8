"""LiveKit Agents' `lk.*` attributes. Recent releases write the `gen_ai.*` keys as well."""

from spanpin.conventions.dialect import Dialect, inside, is_true
from spanpin.conventions.usage_shapes import counts_in, read_usage

_METRICS = "lk.llm_metrics"


def _content(name: str) -> list[str]:
    return [f"lk.pii.{name}", f"lk.{name}"]


DIALECT = Dialect(
    facts={
        "tool": ["lk.function_tool.name"],
        "call_failed": [is_true("lk.function_tool.is_error")],
        "counts": [counts_in(_METRICS, lambda span: read_usage(span.attributes[_METRICS]))],
    },
    content={
        "system": _content("instructions"),
        "inputs": [
            *(inside(key, "items") for key in _content("chat_ctx")),
            *_content("user_input"),
        ],
        "outputs": _content("response.text"),
        "tools": ["lk.function_tools"],
        "call_id": ["lk.function_tool.id"],
        "arguments": _content("function_tool.arguments"),
        "result": _content("function_tool.output"),
    },
    run={"agent": ["lk.agent_name", "lk.agent_label"]},
    # The node and the request within it are one model call, and each has a part of its content.
    names={"agent_session|agent_turn|assistant_turn": "agent", "llm_node|llm_request": "model"},
)
