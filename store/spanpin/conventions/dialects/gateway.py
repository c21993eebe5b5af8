"""The gateway convention: `agent.run` above `planner.plan`, `tool.<name>` and `agent.finish`."""

import re

from spanpin.conventions.dialect import Derived, Dialect, failing, is_true, prefixed
from spanpin.spans import Span

SANITIZED_ARGUMENTS = "tool.params_sanitized"


def _is_http_error(span: Span) -> bool | None:
    return bool(re.fullmatch(r"[45]\d\d", str(span.attributes["tool.status"]))) or None


DIALECT = Dialect(
    facts={
        "model": ["model"],
        "tool": ["tool.name"],
        "tokens_in": ["tokens.in"],
        "tokens_out": ["tokens.out"],
        "cost_eur": ["cost.eur"],
        "cost_usd": ["cost.usd"],
        "latency_ms": ["latency.ms"],
        "error_type": ["error.type"],
        "call_failed": [
            failing("tool.status"),
            Derived("tool.status", _is_http_error),
            is_true("tool.failed"),
        ],
        "decision": ["policy.decision"],
        "outcome": ["run.status"],
    },
    content={"step": ["step"], "settings": prefixed("", "temperature")},
    run={
        "run_id": ["run.id"],
        "agent": ["agent.id"],
        "agent_version": ["agent.version"],
        "prompt_version": ["prompt.version"],
        "use_case": ["use_case"],
    },
    names={
        r"agent\.run": "agent",
        r"planner\.plan": "step",
        r"model\.call": "model",
        r"tool\..+": "tool",
    },
    overriding_names={r"policy\.decision": "policy", r"agent\.finish": "finish"},
)

FALLBACK = Dialect(
    content={"arguments": [SANITIZED_ARGUMENTS]},
    run={
        "agent": ["service.name"],
        "agent_version": ["service.version"],
        "conversation": ["session.id"],
    },
)
"""Masked arguments and general OpenTelemetry keys, for when no dialect has better."""
