"""Small things that look the same on every screen."""

from spanpin.db.analysis.overview import ToolFigures
from spanpin.runs.ids import short_id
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
    joined,
    sensitive,
    styled,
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
    return styled(f"{glyph} {name}", style)


def outcome(name: str) -> Line:
    glyph, style = _OUTCOME_LOOKS.get(name, ("?", WARN))
    return styled(f"{glyph} {name}", style)


def value_of(key: str, value: str, style: str = "") -> Line:
    return [sensitive(value, style)[0]._replace(secret=key not in _HARMLESS_KEYS)]


def call_outcome(call: Call) -> Line:
    label = f"↻ retry #{call.retry}" if call.retry else "↻ corrected" * call.corrected
    before = styled(f"{label} ", WARN) if label else []
    if call.failed:
        return [*before, Piece("✗ ", BAD), *sensitive(call.error, BAD)]
    return before + styled("✓", GOOD) + (styled(" loop", WARN) if call.looping else [])


def run_title(run: Run) -> Line:
    agent = f"{run.agent} {run.agent_version}".strip()
    prompt = run.prompt_version and f"prompt {run.prompt_version}"
    details = joined([styled(agent, FAINT), styled(prompt, FAINT)])
    return styled(short_id(run.run_id), BOLD) + styled("  ") + details


def error_class(name: str, style: str = "") -> Line:
    """Where a failure has no class, its message stands in, and that can be personal."""
    return styled(name, style) if name.replace(".", "_").isidentifier() else sensitive(name, style)


def story(tool: ToolFigures) -> Line:
    """Such as: 7 of 40 first attempts at mail.send failed with upstream_timeout; all recovered."""
    head = f"{tool.failed:,} of {tool.first_attempts:,} first attempts at {tool.tool} failed"
    cause = next(iter(tool.errors), "error")
    mostly = ", mostly" * (len(tool.errors) > 1)
    ended = {0: "none", tool.failed: "all"}.get(tool.recovered, f"{tool.recovered:,}")
    return styled(f"{head}{mostly} with ") + error_class(cause) + styled(f"; {ended} recovered.")
