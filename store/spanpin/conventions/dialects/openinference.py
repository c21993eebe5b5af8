"""OpenInference, which Phoenix and its instrumentors write."""

from spanpin.conventions.dialect import Dialect, indexed, inside, kinds

DIALECT = Dialect(
    facts={
        "kind": [
            kinds(
                "openinference.span.kind",
                {
                    "llm": "model",
                    "embedding": "embedding",
                    "retriever": "retrieval",
                    "tool": "tool",
                    "agent": "agent",
                    "chain": "step",
                    "reranker": "step",
                    "guardrail": "step",
                    "evaluator": "step",
                    "prompt": "step",
                },
            )
        ],
        "model": ["llm.model_name", "embedding.model_name"],
        "provider": ["llm.provider", "llm.system"],
        "tokens_in": ["llm.token_count.prompt"],
        "tokens_out": ["llm.token_count.completion"],
        "tokens_cached": ["llm.token_count.prompt_details.cache_read"],
        "tokens_cache_write": ["llm.token_count.prompt_details.cache_write"],
        "cost_usd": ["llm.cost.total"],
    },
    content={
        "inputs": [indexed("llm.input_messages"), "llm.prompts", "input.value"],
        "outputs": [indexed("llm.output_messages"), "output.value"],
        "tools": [indexed("llm.tools"), inside("llm.invocation_parameters", "tools")],
        "finish_reason": ["llm.finish_reason"],
        "tool_description": ["tool.description"],
        "tool_parameters": ["tool.json_schema", "tool.parameters"],
        "call_id": ["tool.id", "tool_call.id", inside("metadata", "lc_tool_call_id")],
        "arguments": ["input.value"],
        "result": ["output.value"],
        "hits": [indexed("retrieval.documents")],
        "settings": ["llm.invocation_parameters"],
    },
    run={"agent": ["agent.name"], "prompt_version": ["llm.prompt_template.version"]},
)
