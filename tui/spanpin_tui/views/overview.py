"""The overview, why and drift reports. A row's target is the filter for its runs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spanpin import units
from spanpin.db.analysis.drift import Drift, DriftMetric
from spanpin.db.analysis.outcomes import Outcomes
from spanpin.db.analysis.overview import SUCCESS_MEANS, Bucket, KeyFigures, Overview
from spanpin.db.analysis.why import WhyReport
from spanpin.db.filter.syntax import quote
from spanpin_tui.views import labels
from spanpin_tui.views.styled import (
    BAD,
    BLANK,
    BOLD,
    FAINT,
    NOTE,
    WARN,
    Cell,
    ReportLine,
    TableRow,
    entries,
    heading,
    paragraph,
    styled,
    table,
    word_wrapped,
)

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_CHART_LABEL_WIDTH = 18
_ERRORS_PER_TOOL = 5


def overview(found: Overview, width: int) -> list[ReportLine]:
    report = entries(paragraph(_totals(found.total), width, BOLD, is_ours=True))
    if found.tools and found.tools[0].failed:
        worst = found.tools[0]
        summary = word_wrapped(labels.failure_summary(worst), width)
        report += entries(summary, f"failed:{quote(worst.tool)}")
    report += _trends(found.outcomes, width)
    groups = [found.total]
    if len(found.use_cases) > 1:
        groups += found.use_cases
    report += [BLANK, *_key_figures(groups, width)]
    report += entries(paragraph(SUCCESS_MEANS, width, FAINT, is_ours=True))
    report += _outcomes(found.outcomes, width)
    if found.tools:
        report += [BLANK, *_tools(found, width)]
    if found.models:
        report += [BLANK, *_models(found, width)]
    if len(found.timeline) > 1:
        report += _charts(found.timeline, width)
    return report


def _totals(total: KeyFigures) -> str:
    tokens_in = units.count(total.tokens_in, partial=total.tokens_partial)
    tokens_out = units.count(total.tokens_out, partial=total.tokens_partial)
    facts = [
        units.counted(total.runs, "run"),
        units.counted(total.errors, "error span"),
        units.counted(total.retries, "retry", "retries"),
        f"{tokens_in} tokens in, {tokens_out} out",
        units.money(total.cost, estimated=total.cost_estimated, partial=total.cost_partial),
    ]
    return " · ".join(facts)


def _trends(outcomes: Outcomes, width: int) -> list[ReportLine]:
    trends = {"errors": ("Runs with an error", outcomes.error_trend)}
    if outcomes.with_signal is not None:
        trends["signals"] = "Conversations with a signal", outcomes.signal_trend
    report = []
    for subject, trend in trends.values():
        if trend:
            lines = paragraph(f"{subject} {trend}.", width, WARN, is_ours=True)
            report += entries(lines, trend.filter)
    if steady := [name for name, (_, trend) in trends.items() if not trend]:
        report.append(ReportLine(styled(f"No rise in {' or '.join(steady)} stands out.", FAINT)))
    return report


def _outcomes(outcomes: Outcomes, width: int) -> list[ReportLine]:
    total, with_signal = outcomes.conversations, outcomes.with_signal
    if with_signal is None:
        report = [
            ReportLine(styled("Signals are not worked out yet; the suspects have them.", FAINT))
        ]
    else:
        share = f" ({units.percent(with_signal / total)})" if total else ""
        text = f"With a signal: {with_signal:,} of {units.counted(total, 'conversation')}{share}."
        report = [ReportLine(styled(text, BOLD), "signal:*" if with_signal else None)]
    if outcomes.labelled:
        rate = units.percent(outcomes.labelled_success_rate)
        text = f"Labelled good: {rate} of the {outcomes.labelled:,} that have a label."
        report.append(ReportLine(styled(text, BOLD), "label:bad"))
    rows: list[TableRow] = [
        ([name, units.count(count), units.percent(count / total)], f"signal:{name}")
        for name, count in outcomes.signals.items()
    ]
    return report + (
        [BLANK, *table(["SIGNAL", ">CONVERSATIONS", ">"], rows, width)] if rows else []
    )


def _key_figures(groups: list[KeyFigures], width: int) -> list[ReportLine]:
    header = [
        "USE CASE",
        ">RUNS",
        ">SUCCESS",
        ">COST/SUCCESS",
        ">AUTONOMOUS",
        ">P95",
        ">CASES PASS",
    ]
    if groups[0].suite_pass_rate is None:
        header.pop()
    rows = []
    for group in groups:
        marks = {"estimated": group.cost_estimated, "partial": group.cost_partial}
        cells: list[Cell] = [
            styled("all", BOLD) if group.use_case is None else group.use_case or "(none)",
            units.count(group.runs),
            units.percent(group.success_rate),
            units.money(group.cost_per_success, **marks),
            units.percent(group.without_person_rate),
            units.duration(group.p95_latency_ms),
            units.percent(group.suite_pass_rate),
        ]
        target = "" if group.use_case is None else f"use_case:{quote(group.use_case)}"
        rows.append((cells[: len(header)], target))
    return table(header, rows, width)


def _tools(found: Overview, width: int) -> list[ReportLine]:
    header = ["TOOL", "KIND", ">1ST TRY FAILED", ">RECOVERED", ">P50", ">P95", ">SPENT ON RETRIES"]
    rows: list[TableRow] = []
    for tool in found.tools:
        spent = units.money(tool.retry_cost) if tool.retry_cost else units.duration(tool.retry_ms)
        cells: list[Cell] = [
            tool.tool,
            styled(tool.kind or "", FAINT),
            styled(f"{tool.failed:,} of {tool.first_attempts:,}", BAD if tool.failed else ""),
            units.count(tool.recovered) if tool.failed else "",
            units.duration(tool.p50_ms),
            units.duration(tool.p95_ms),
            spent if tool.retries else "",
        ]
        rows.append((cells, f"tool:{quote(tool.tool)}"))
        for error, count in list(tool.errors.items())[:_ERRORS_PER_TOOL]:
            cause = styled("  ") + labels.error_class(error, FAINT)
            target = f"failed:{quote(tool.tool)} error:{quote(error)}"
            rows.append(([cause, "", styled(units.count(count), FAINT), "", "", "", ""], target))
    return table(header, rows, width)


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


class _Chart(NamedTuple):
    title: str
    values: Sequence[float]
    peak: str
    style: str
    filter: str


def _charts(buckets: list[Bucket], width: int) -> list[ReportLine]:
    runs = [bucket.runs for bucket in buckets]
    errors = [bucket.errors for bucket in buckets]
    charts = [
        _Chart("runs", runs, units.count(max(runs)), NOTE, ""),
        _Chart("error spans", errors, units.count(max(errors)), BAD, "errors:>0"),
    ]
    for currency in sorted({currency for bucket in buckets for currency in bucket.cost}):
        costs = [bucket.cost.get(currency, 0) for bucket in buckets]
        charts.append(_Chart("cost", costs, units.money({currency: max(costs)}), WARN, "cost:>0"))

    bar_width = max((width - _CHART_LABEL_WIDTH - 2) // len(buckets), 1)
    height = 2 if width < 120 else 3
    step = units.duration((buckets[0].end_ns - buckets[0].start_ns) / units.MS)
    report = heading(f"Over time, per {step}")
    margin = " " * _CHART_LABEL_WIDTH
    for chart in charts:
        top, *lower = _bars(chart.values, height, bar_width)
        label = styled(f"{chart.title:<7}{chart.peak:>10} ", FAINT)
        report.append(ReportLine(label + styled(top, chart.style), chart.filter))
        report += entries(styled(margin, FAINT) + styled(line, chart.style) for line in lower)

    start = f"{units.moment(buckets[0].start_ns)} "
    end = units.moment(buckets[-1].end_ns).rjust(len(buckets) * bar_width - len(start))
    return [*report, ReportLine(styled(margin + start + end, FAINT))]


def _bars(values: Sequence[float], height: int, bar_width: int) -> Iterator[str]:
    """The lines of a bar chart, from the top. Any value above zero shows at least a sliver."""
    peak = max(values)
    eighths = [max(round(value / peak * height * 8), 1) if value > 0 else 0 for value in values]
    for level in reversed(range(height)):
        filled = (min(max(total - level * 8, 0), 8) for total in eighths)
        yield "".join(_EIGHTHS[part] * bar_width for part in filled)


def why(found: WhyReport, width: int) -> list[ReportLine]:
    report = entries(paragraph(found.summary, width, BOLD))
    rows: list[TableRow] = [
        (
            [
                styled(f"{one.attribute} = ")
                + labels.attribute_value(one.attribute, one.value, BOLD),
                styled(units.percent(one.rate_with), BAD),
                f"{one.hits_with:,} of {one.runs_with:,}",
                units.percent(one.rate_without),
                f"{one.hits_without:,} of {one.runs_without:,}",
            ],
            one.filter,
        )
        for one in found.explanations
    ]
    if rows:
        header = ["WHAT SETS THEM APART", ">RATE WITH", ">", ">WITHOUT", ">"]
        caveat = "These are correlations. They do not prove a cause."
        report += [
            BLANK,
            *table(header, rows, width),
            BLANK,
            *entries(paragraph(caveat, width, FAINT, is_ours=True)),
        ]
    return report


def drift(found: Drift, width: int) -> list[ReportLine]:
    rows: list[TableRow] = [
        (["runs", units.count(found.runs_a), units.count(found.runs_b), ""], None)
    ]
    for metric in found.shifts:
        style = f"{BOLD} {WARN}" if metric.notable else ""
        if metric.error_type:
            what = styled("error ") + labels.error_class(metric.error_type)
        else:
            what = styled(metric.what, style)
        figures = (_figure(metric, value) for value in (metric.a, metric.b))
        change = styled(_change(metric) + (" !" if metric.notable else "  "), style)
        rows.append(([what, *figures, change], metric.filter or None))
    head = [
        ReportLine(styled("A  ", BOLD) + styled(found.a), found.a),
        ReportLine(styled("B  ", BOLD) + styled(found.b), found.b),
    ]
    note = (
        "Tools, errors and signals are given as a share of the runs. ! marks a significant change."
    )
    body = table(["", ">A", ">B", ">CHANGE  "], rows, width)
    return [*head, BLANK, *body, BLANK, *entries(paragraph(note, width, FAINT, is_ours=True))]


def _figure(metric: DriftMetric, value: float | None) -> str:
    if metric.unit == "share":
        return units.percent(value)
    if metric.unit == "ms":
        return units.duration(value)
    return units.money({} if value is None else {metric.unit: value})


def _change(metric: DriftMetric) -> str:
    if metric.a is None or metric.b is None:
        return ""
    if metric.unit == "share":
        return f"{(metric.b - metric.a) * 100:+.1f} pt"
    return f"{metric.b / metric.a - 1:+.0%}" if metric.a else ""
