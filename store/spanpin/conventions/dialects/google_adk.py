"""Google's Agent Development Kit."""

from spanpin.conventions.dialect import Dialect, inside

_REQUEST = "gcp.vertex.agent.llm_request"
_RESPONSE = "gcp.vertex.agent.llm_response"

DIALECT = Dialect(
    facts={
        "tokens_in": [inside(_RESPONSE, "usage_metadata", "prompt_token_count")],
        "tokens_out": [inside(_RESPONSE, "usage_metadata", "candidates_token_count")],
        "tokens_cached": [inside(_RESPONSE, "usage_metadata", "cached_content_token_count")],
    },
    content={
        "system": [inside(_REQUEST, "config", "system_instruction")],
        "inputs": [inside(_REQUEST, "contents")],
        "outputs": [inside(_RESPONSE, "content")],
        "tools": [inside(_REQUEST, "config", "tools")],
        "arguments": ["gcp.vertex.agent.tool_call_args"],
        "result": ["gcp.vertex.agent.tool_response"],
        "settings": [inside(_REQUEST, "config")],
    },
    run={"conversation": ["gcp.vertex.agent.session_id"]},
    names={r"invocation( \[.+\])?": "agent", r"agent_run \[.+\]": "agent", "call_llm": "model"},
    # An extra span sums up parallel calls, and is not a call itself.
    overriding_names={r"execute_tool \(merged.*": "step"},
)
