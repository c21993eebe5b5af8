"""The overview, why and drift. A row's target is the filter for its runs."""

from collections.abc import Sequence

from spanpin import units
from spanpin.db.analysis.drift import Drift, DriftMetric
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
    Line,
    ReportLine,
    entries,
    heading,
    paragraph,
    styled,
    table,
    word_wrapped,
)

_LEVELS = " ▁▂▃▄▅▆▇█"


def overview(found: Overview, width: int) -> list[ReportLine]:
    total = found.total
    cost = units.money(total.cost, estimated=total.cost_estimated, partial=total.cost_partial)
    tokens = (
        units.count(n, partial=total.tokens_partial) for n in (total.tokens_in, total.tokens_out)
    )
    counts = [
        units.counted(total.errors, "error"),
        units.counted(total.retries, "retry", "retries"),
    ]
    facts = [
        units.counted(total.runs, "run"),
        *counts,
        "{} tokens in, {} out".format(*tokens),
        cost,
    ]
    report = [*entries(paragraph(" · ".join(facts), width, BOLD))]
    if found.tools and (worst := found.tools[0]).failed:
        report += entries(word_wrapped(labels.story(worst), width), f"failed:{quote(worst.tool)}")
    report.append(BLANK)
    report += _key_figures([total, *found.use_cases * (len(found.use_cases) > 1)], width)
    report += entries(paragraph(SUCCESS_MEANS, width, FAINT))
    if found.tools:
        report += [BLANK, *_tools(found, width)]
    if found.models:
        report += [BLANK, *_models(found, width)]
    return report + (_charts(found.timeline, width) if len(found.timeline) > 1 else [])


def _key_figures(groups: list[KeyFigures], width: int) -> list[ReportLine]:
    header = ["USE CASE", ">RUNS", ">SUCCESS", ">COST/SUCCESS", ">NO PERSON", ">P95", ">SUITE"]
    columns = len(header) - (groups[0].suite_pass_rate is None)
    rows = []
    for group in groups:
        marks = {"estimated": group.cost_estimated, "partial": group.cost_partial}
        cells: list[Line | str] = [
            styled("all", BOLD) if group.use_case is None else group.use_case or "(none)",
            units.count(group.runs),
            units.percent(group.success_rate),
            units.money(group.cost_per_success, **marks),
            units.percent(group.without_person_rate),
            units.duration(group.p95_latency_ms),
            units.percent(group.suite_pass_rate),
        ]
        target = "" if group.use_case is None else f"use_case:{quote(group.use_case)}"
        rows.append((cells[:columns], target))
    return table(header[:columns], rows, width)


def _tools(found: Overview, width: int) -> list[ReportLine]:
    header = ["TOOL", ">1ST FAILED", ">RECOVERED", ">P50", ">P95", ">RETRIES COST"]
    rows: list[tuple[list[Line | str], object]] = []
    for tool in found.tools:
        spent = units.money(tool.retry_cost) if tool.retry_cost else units.duration(tool.retry_ms)
        cells: list[Line | str] = [
            tool.tool,
            styled(f"{tool.failed:,} of {tool.first_attempts:,}", BAD * bool(tool.failed)),
            units.count(tool.recovered) * bool(tool.failed),
            units.duration(tool.p50_ms),
            units.duration(tool.p95_ms),
            spent * bool(tool.retries),
        ]
        rows.append((cells, f"tool:{quote(tool.tool)}"))
        for error, count in list(tool.errors.items())[:5]:
            cause = styled("  ") + labels.error_class(error, FAINT)
            target = f"failed:{quote(tool.tool)} error:{quote(error)}"
            rows.append(([cause, styled(units.count(count), FAINT), "", "", "", ""], target))
    return table(header, rows, width)


def _models(found: Overview, width: int) -> list[ReportLine]:
    header = ["MODEL", "PROMPT", ">CALLS", ">TOKENS IN", ">OUT", ">CACHED", ">COST"]
    rows = []
    for used in found.models:
        counts = map(units.count, (used.calls, used.tokens_in, used.tokens_out))
        cost = units.money(used.cost, estimated=found.total.cost_estimated)
        names = [used.model or "(none named)", used.prompt_version]
        target = (
            f"model:{quote(used.model)} " * bool(used.model)
            + f"prompt:{quote(used.prompt_version)}"
        )
        rows.append(([*names, *counts, units.percent(used.cache_share), cost], target))
    return table(header, rows, width)


def _charts(buckets: list[Bucket], width: int) -> list[ReportLine]:
    stretch, height = max((width - 20) // len(buckets), 1), 2 if width < 120 else 3
    runs, errors = [b.runs for b in buckets], [b.errors for b in buckets]
    charts: list[tuple[str, Sequence[float], str, str, str]] = [
        ("runs", runs, units.count(max(runs)), NOTE, ""),
        ("errors", errors, units.count(max(errors)), BAD, "errors:>0"),
    ]
    for currency in sorted({currency for bucket in buckets for currency in bucket.cost}):
        amounts = [bucket.cost.get(currency, 0) for bucket in buckets]
        charts.append(("cost", amounts, units.money({currency: max(amounts)}), WARN, "cost:>0"))
    step = units.duration((buckets[0].end_ns - buckets[0].start_ns) / units.MS)
    report = heading(f"Over time, per {step}")
    for title, values, peak, style, target in charts:
        top = max(values) or 1
        eighths = [value and max(round(value / top * height * 8), 1) for value in values]
        for level in reversed(range(height)):
            bars = "".join(_LEVELS[int(min(max(n - level * 8, 0), 8))] * stretch for n in eighths)
            label = f"{title:<7}{peak:>10} " if level == height - 1 else " " * 18
            report.append(
                ReportLine(
                    styled(label, FAINT) + styled(bars, style), target if label.strip() else None
                )
            )
    first, last = units.moment(buckets[0].start_ns), units.moment(buckets[-1].end_ns)
    return [
        *report,
        ReportLine(styled(f"{'':18}{first} {last:>{max(len(buckets) * stretch - 20, 0)}}", FAINT)),
    ]


def why(found: WhyReport, width: int) -> list[ReportLine]:
    report = entries(paragraph(found.summary, width, BOLD))
    rows = [
        (
            [
                styled(f"{one.attribute} = ") + labels.value_of(one.attribute, one.value, BOLD),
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
        header = ["WHAT SETS THEM APART", ">WITH", ">", ">WITHOUT", ">"]
        caveat = "These go together with the match. That does not prove that they cause it."
        report += [
            BLANK,
            *table(header, rows, width),  # type: ignore[arg-type]
            BLANK,
            *entries(paragraph(caveat, width, FAINT)),
        ]
    return report


def drift(found: Drift, width: int) -> list[ReportLine]:
    rows: list[tuple[list[Line | str], object]] = [
        (["runs", units.count(found.runs_a), units.count(found.runs_b), ""], None)
    ]
    for shift in found.shifts:
        style = f"{BOLD} {WARN}" if shift.notable else ""
        key, _, name = shift.what.partition(" ")
        what = (
            styled("error ") + labels.error_class(name)
            if key == "error"
            else styled(shift.what, style)
        )
        figures = (_figure(shift, value) for value in (shift.a, shift.b))
        change = styled(_change(shift) + (" !" if shift.notable else "  "), style)
        rows.append(([what, *figures, change], shift.filter or None))
    head = [
        ReportLine(styled("A  ", BOLD) + styled(found.a), found.a),
        ReportLine(styled("B  ", BOLD) + styled(found.b), found.b),
    ]
    note = "Tools and errors are shares of the runs. ! marks more change than chance explains."
    body = table(["", ">A", ">B", ">CHANGE  "], rows, width)
    return [*head, BLANK, *body, BLANK, *entries(paragraph(note, width, FAINT))]


def _figure(shift: DriftMetric, value: float | None) -> str:
    if shift.unit == "share":
        return units.percent(value)
    if shift.unit == "ms":
        return units.duration(value)
    return units.money({} if value is None else {shift.unit: value})


def _change(shift: DriftMetric) -> str:
    if shift.a is None or shift.b is None:
        return ""
    if shift.unit == "share":
        return f"{(shift.b - shift.a) * 100:+.1f} pt"
    return f"{shift.b / shift.a - 1:+.0%}" if shift.a else ""
