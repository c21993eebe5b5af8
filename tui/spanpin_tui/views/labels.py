"""Statuses, outcomes and titles that look the same on every screen."""

from collections.abc import Iterable

from spanpin.db.analysis.overview import ToolFigures
from spanpin.runs.ids import short_id
from spanpin.runs.run import Call, Run
from spanpin.signals.signal import Signal
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    GOOD,
    NOTE,
    WARN,
    Line,
    joined,
    sensitive,
    styled,
    word_wrapped,
)

_STATUS_STYLES = {
    "ok": ("✓", GOOD),
    "recovered": ("↻", WARN),
    "degraded": ("!", BAD),
    "escalated": ("↑", NOTE),
    "failed": ("✗", BAD),
}
_OUTCOME_STYLES = {"pass": ("✓", GOOD), "fail": ("✗", BAD)}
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
HARMLESS_FILTER_KEYS = _HARMLESS_KEYS | {
    "status",
    "agent",
    "version",
    "prompt",
    "failed",
    "loop",
    "signal",
    "label",
}


def status(name: str) -> Line:
    glyph, style = _STATUS_STYLES[name]
    return styled(f"{glyph} {name}", style)


def outcome(name: str) -> Line:
    glyph, style = _OUTCOME_STYLES.get(name, ("?", WARN))
    return styled(f"{glyph} {name}", style)


def verdict(label: str | None) -> Line:
    return styled(label, BAD if label == "bad" else GOOD) if label else []


def signal_names(names: Iterable[str]) -> Line:
    listed = ", ".join(dict.fromkeys(names))
    return styled(f"⚑ {listed}", WARN) if listed else []


def signal_line(signal: Signal) -> Line:
    return signal_names([signal.signal]) + styled("  ") + sensitive(signal.evidence)


def signal_lines(signal: Signal, width: int) -> list[Line]:
    first, *others = word_wrapped(signal_line(signal), width - 2)
    return [first, *(styled("  ") + line for line in others)]


def attribute_value(key: str, value: str, style: str = "") -> Line:
    [piece] = sensitive(value, style)
    return [piece._replace(is_sensitive=key not in _HARMLESS_KEYS)]


def call_outcome(call: Call) -> Line:
    line: Line = []
    if call.retry:
        line += styled(f"↻ retry #{call.retry} ", WARN)
    elif call.corrected:
        line += styled("↻ corrected ", WARN)
    if call.failed:
        return line + styled("✗ ", BAD) + sensitive(call.error, BAD)
    line += styled("✓", GOOD)
    if call.looping:
        line += styled(" loop", WARN)
    return line


def run_title(run: Run) -> Line:
    agent = f"{run.agent} {run.agent_version}".strip()
    prompt = f"prompt {run.prompt_version}" if run.prompt_version else ""
    details = joined([styled(agent, FAINT), styled(prompt, FAINT)])
    return styled(short_id(run.run_id), BOLD) + styled("  ") + details


def error_class(name: str, style: str = "") -> Line:
    """An error's class. If it has none this is its message, which private mode masks."""
    return styled(name, style) if name.replace(".", "_").isidentifier() else sensitive(name, style)


def failure_summary(tool: ToolFigures) -> Line:
    """Such as: 7 of 40 first attempts at mail.send failed with upstream_timeout; all recovered."""
    head = f"{tool.failed:,} of {tool.first_attempts:,} first attempts at {tool.tool} failed"
    cause = next(iter(tool.errors), "error")
    most = ", most often" if len(tool.errors) > 1 else ""
    if tool.recovered == tool.failed:
        recovered = "all"
    elif tool.recovered == 0:
        recovered = "none"
    else:
        recovered = f"{tool.recovered:,}"
    return styled(f"{head}{most} with ") + error_class(cause) + styled(f"; {recovered} recovered.")
