"""The overview: what is wrong, since when, and the figures. A row's target is a filter."""

from collections.abc import Sequence

from spanpin import units
from spanpin.db.analysis.impact import Share
from spanpin.db.analysis.outcomes import FAILING_FILTER, Outcomes
from spanpin.db.analysis.overview import SUCCESS_MEANS, KeyFigures, Overview, ToolFigures
from spanpin.db.filter.syntax import both, quote
from spanpin_tui.views import labels
from spanpin_tui.views.charts import Series, charts, sparklines
from spanpin_tui.views.columns import fitted_table
from spanpin_tui.views.styled import (
    BAD,
    BLANK,
    BOLD,
    FAINT,
    GOOD,
    NOTE,
    WARN,
    Cell,
    Line,
    ReportLine,
    entries,
    fit,
    joined,
    paragraph,
    styled,
    table,
    text_of,
    width_of,
    word_wrapped,
)

_ERRORS_PER_TOOL = 3
_MIN_RUNS_FOR_CHARTS = 5


def overview(found: Overview, width: int) -> list[ReportLine]:
    sections = [
        _headlines(found, width),
        _charts(found, width) if found.total.runs >= _MIN_RUNS_FOR_CHARTS else [],
        _signals(found, width) if found.outcomes.signals else [],
        _tools(found, width) if found.tools else [],
        _use_cases(found, width),
        _models(found, width) if found.models else [],
    ]
    return [line for section in sections if section for line in (BLANK, *section)][1:]


def _headlines(found: Overview, width: int) -> list[ReportLine]:
    report = entries(_as_many_as_fit(facts, width) for facts in _totals(found.total))
    if found.tools and (worst := found.tools[0]).failed:
        line = styled(f"{_failure_rate(worst)}: ", BOLD) + labels.failure_summary(worst)
        report += _finding(styled("✗", BAD), line, f"failed:{quote(worst.tool)}", width)
    return report + _outcomes(found.outcomes, width) + _trends(found.outcomes, width)


def _totals(total: KeyFigures) -> list[list[Line]]:
    def fact(figure: str, meaning: str) -> Line:
        return [] if figure == units.UNKNOWN else styled(figure, BOLD) + styled(meaning)

    marks = {"estimated": total.cost_estimated, "partial": total.cost_partial}
    key_figures = [
        fact(units.percent(total.success_rate), " ok or recovered"),
        fact(units.money(total.cost_per_success, **marks), " per success"),
        fact(units.percent(total.without_person_rate), " autonomous"),
        fact(units.duration(total.p95_latency_ms), " p95"),
    ]
    amounts = [
        styled(units.counted(total.runs, "run")),
        styled(units.counted(total.errors, "error span")),
        styled(units.counted(total.retries, "retry", "retries")),
        fact(units.money(total.cost, **marks), ""),
        fact(units.count(total.tokens_in, partial=total.tokens_partial), " tokens in"),
        fact(units.count(total.tokens_out, partial=total.tokens_partial), " out"),
    ]
    return [key_figures, [styled(text_of(amount), FAINT) for amount in amounts]]


def _as_many_as_fit(facts: list[Line], width: int) -> Line:
    lines = (joined(facts[:count]) for count in range(len(facts), 0, -1))
    return next((line for line in lines if width_of(line) <= width), facts[0])


def _finding(glyph: Line, line: Line, target: str | None, width: int) -> list[ReportLine]:
    first, *others = word_wrapped(line, width - 2)
    return entries([glyph + styled(" ") + first, *(styled("  ") + one for one in others)], target)


def _outcomes(outcomes: Outcomes, width: int) -> list[ReportLine]:
    total, with_signal = outcomes.conversations, outcomes.with_signal
    if with_signal is None:
        line = styled("Signals are not worked out yet; the suspects have them.", FAINT)
        report = _finding(styled(" "), line, None, width)
    elif with_signal:
        line = styled(f"With a signal: {Share(with_signal, total).describe('conversation')}.")
        report = _finding(styled("⚑", WARN), line, "signal:*", width)
    else:
        report = _finding(styled(" "), styled("With a signal: none.", FAINT), None, width)
    if outcomes.labelled:
        rate = units.percent(outcomes.labelled_success_rate)
        line = styled(f"Labelled good: {rate} of the {outcomes.labelled:,} that have a label.")
        report += _finding(styled("◆", NOTE), line, "label:bad", width)
    return report


def _trends(outcomes: Outcomes, width: int) -> list[ReportLine]:
    trends = {"errors": ("Runs with an error", outcomes.error_trend, FAILING_FILTER)}
    if outcomes.with_signal is not None:
        trends["signals"] = "Conversations with a signal", outcomes.signal_trend, "signal:*"
    report = []
    for subject, trend, filter_ in trends.values():
        if trend:
            glyph = styled("↓", GOOD) if trend.change == "fell" else styled("↑", BAD)
            line = styled(f"{subject} {trend}.", WARN)
            report += _finding(glyph, line, both(filter_, trend.filter), width)
    if steady := [name for name, (_, trend, _) in trends.items() if not trend]:
        report.append(ReportLine(styled(f"  No rise in {' or '.join(steady)} stands out.", FAINT)))
    return report


def _charts(found: Overview, width: int) -> list[ReportLine]:
    if not (buckets := found.timeline):
        return []
    series = [
        Series("runs", [one.runs for one in buckets], NOTE, ""),
        Series("with error", [one.failing_runs for one in buckets], BAD, FAILING_FILTER),
    ]
    if found.outcomes.with_signal:
        series.append(
            Series("with signal", [one.runs_with_signal for one in buckets], WARN, "signal:*")
        )
    for currency in sorted(found.total.cost):
        costs = [one.cost.get(currency, 0) for one in buckets]
        series.append(Series("cost", costs, FAINT, "cost:>0", currency))
    return charts(series, buckets[0].start_ns, buckets[0].end_ns - buckets[0].start_ns, width)


def _signals(found: Overview, width: int) -> list[ReportLine]:
    signals, total = found.outcomes.signals, found.outcomes.conversations
    columns: dict[str, Sequence[Cell]] = {
        "SIGNAL": list(signals),
        ">CONVERSATIONS": [units.count(count) for count in signals.values()],
        ">RATE": [units.percent(count / total) for count in signals.values()],
        "OVER TIME": sparklines(
            [[one.signals.get(name, 0) for one in found.timeline] for name in signals], WARN
        ),
    }
    return fitted_table(columns, [f"signal:{name}" for name in signals], width, "OVER TIME")


def _failure_rate(tool: ToolFigures) -> str:
    return units.percent(tool.failed / tool.first_attempts) if tool.failed else ""


def _tools(found: Overview, width: int) -> list[ReportLine]:
    tools = found.tools
    columns: dict[str, Sequence[Cell]] = {
        "TOOL": [one.tool for one in tools],
        "KIND": [styled(one.kind or "", FAINT) for one in tools],
        ">1ST TRY FAILED": [
            styled(f"{one.failed:,} of {one.first_attempts:,}", "" if one.failed else FAINT)
            for one in tools
        ],
        ">RATE": [styled(_failure_rate(one), BAD) for one in tools],
        ">RECOVERED": [units.count(one.recovered) if one.failed else "" for one in tools],
        ">P50": [units.duration(one.p50_ms) for one in tools],
        ">P95": [units.duration(one.p95_ms) for one in tools],
        ">RETRY TIME": [units.duration(one.retry_ms) if one.retries else "" for one in tools],
        ">RETRY COST": [units.money(one.retry_cost) if one.retry_cost else "" for one in tools],
        "FAILED OVER TIME": sparklines(
            [[bucket.failed.get(one.tool, 0) for bucket in found.timeline] for one in tools], BAD
        ),
    }
    targets = [f"{'failed' if one.failed else 'tool'}:{quote(one.tool)}" for one in tools]
    lesser = "FAILED OVER TIME", ">P50", ">RETRY TIME", "KIND", ">P95", ">RETRY COST"
    header, *rows = fitted_table(columns, targets, width, *lesser)
    report = [header]
    for tool, row in zip(tools, rows, strict=True):
        report += [row, *_errors(tool, width)]
    return report


def _errors(tool: ToolFigures, width: int) -> list[ReportLine]:
    """They stand outside the columns, since a message would push all figures aside."""
    report = []
    for error, count in list(tool.errors.items())[:_ERRORS_PER_TOOL]:
        line = styled(f"  {count:,} × ", FAINT) + labels.error_class(error, FAINT)
        target = f"failed:{quote(tool.tool)} error:{quote(error)}"
        report.append(ReportLine(fit(line, width), target))
    if others := sum(list(tool.errors.values())[_ERRORS_PER_TOOL:]):
        report.append(ReportLine(styled(f"  {others:,} × other errors", FAINT)))
    return report


def _use_cases(found: Overview, width: int) -> list[ReportLine]:
    groups = [found.total, *found.use_cases] if len(found.use_cases) > 1 else [found.total]
    has_suite = found.total.suite_pass_rate is not None
    columns: dict[str, Sequence[Cell]] = {
        "USE CASE": [styled("all", BOLD), *(one.use_case or "(none)" for one in groups[1:])],
        ">RUNS": [units.count(one.runs) for one in groups],
        ">SUCCESS": [units.percent(one.success_rate) for one in groups],
        ">COST/SUCCESS": [
            units.money(
                one.cost_per_success, estimated=one.cost_estimated, partial=one.cost_partial
            )
            for one in groups
        ],
        ">AUTONOMOUS": [units.percent(one.without_person_rate) for one in groups],
        ">P95": [units.duration(one.p95_latency_ms) for one in groups],
        ">CASES PASS": [units.percent(one.suite_pass_rate) if has_suite else "" for one in groups],
    }
    targets = ["", *(f"use_case:{quote(one.use_case or '')}" for one in groups[1:])]
    caveat = entries(paragraph(SUCCESS_MEANS, width, FAINT, is_ours=True))
    return fitted_table(columns, targets, width) + caveat


def _models(found: Overview, width: int) -> list[ReportLine]:
    header = ["MODEL", "PROMPT", ">CALLS", ">TOKENS IN", ">OUT", ">CACHED", ">COST"]
    rows = []
    for used in found.models:
        counts = map(units.count, (used.calls, used.tokens_in, used.tokens_out))
        cost = units.money(used.cost, estimated=found.total.cost_estimated)
        names = [used.model or "(unknown)", used.prompt_version]
        target = f"prompt:{quote(used.prompt_version)}"
        if used.model:
            target = f"model:{quote(used.model)} {target}"
        rows.append(([*names, *counts, units.percent(used.cache_share), cost], target))
    return table(header, rows, width)
