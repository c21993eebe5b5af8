"""Small things that look the same on every screen."""

from spanpin.db.analysis.overview import ToolFigures
from spanpin.runs.run import Call, Run
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    GOOD,
    NOTE,
    WARN,
    Line,
    Piece,
    ink,
    joined,
    said,
)

STATUS_LOOKS = {
    "ok": ("✓", GOOD),
    "recovered": ("↻", WARN),
    "degraded": ("!", BAD),
    "escalated": ("↑", NOTE),
    "failed": ("✗", BAD),
}
_OUTCOME_LOOKS = {"pass": ("✓", GOOD), "fail": ("✗", BAD)}
_HARMLESS_KEYS = {
    *("agent.id", "agent.version", "prompt.version", "run.id", "run.status", "step", "use_case"),
    *("model", "temperature", "tokens.in", "tokens.out", "cost.eur", "cost.usd", "latency.ms"),
    *("tool", "tool.name", "mcp.server", "policy.decision", "time"),
    *("service.name", "service.version", "cloud.region", "deployment.environment.name"),
    *("gen_ai.operation.name", "gen_ai.provider.name", "gen_ai.agent.name", "gen_ai.tool.name"),
    *("gen_ai.request.model", "gen_ai.response.model"),
    *("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"),
}
"""Private mode shows the values of these keys only."""
HARMLESS_FILTER_KEYS = _HARMLESS_KEYS | {"status", "agent", "version", "prompt", "failed", "loop"}


def status(name: str) -> Line:
    glyph, style = STATUS_LOOKS[name]
    return ink(f"{glyph} {name}", style)


def outcome(name: str) -> Line:
    glyph, style = _OUTCOME_LOOKS.get(name, ("?", WARN))
    return ink(f"{glyph} {name}", style)


def short_id(run_id: str) -> str:
    """A prefix is enough to ask for a run."""
    return run_id if len(run_id) <= 16 else run_id[: 14 if run_id.startswith("trace_") else 8]


def value_of(key: str, value: str, style: str = "") -> Line:
    return [said(value, style)[0]._replace(secret=key not in _HARMLESS_KEYS)]


def call_outcome(call: Call) -> Line:
    label = f"↻ retry #{call.retry}" if call.retry else "↻ corrected" * call.corrected
    before = ink(f"{label} ", WARN) if label else []
    if call.failed:
        return [*before, Piece("✗ ", BAD), *said(call.error, BAD)]
    return before + ink("✓", GOOD) + (ink(" loop", WARN) if call.looping else [])


def run_title(run: Run) -> Line:
    agent = f"{run.agent} {run.agent_version}".strip()
    prompt = run.prompt_version and f"prompt {run.prompt_version}"
    details = joined([ink(agent, FAINT), ink(prompt, FAINT)])
    return ink(short_id(run.run_id), BOLD) + ink("  ") + details


def error_class(name: str, style: str = "") -> Line:
    """Where a failure has no class, its message stands in, and that can be personal."""
    return ink(name, style) if name.replace(".", "_").isidentifier() else said(name, style)


def story(tool: ToolFigures) -> Line:
    """Such as: 7 of 40 first attempts at mail.send failed with upstream_timeout; all recovered."""
    head = f"{tool.failed:,} of {tool.first_attempts:,} first attempts at {tool.tool} failed"
    cause = next(iter(tool.errors), "error")
    mostly = ", mostly" * (len(tool.errors) > 1)
    ended = {0: "none", tool.failed: "all"}.get(tool.recovered, f"{tool.recovered:,}")
    return ink(f"{head}{mostly} with ") + error_class(cause) + ink(f"; {ended} recovered.")
