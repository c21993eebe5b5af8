"""What sets some runs apart, and what happened to them. A row leads to a filter or a run."""

from collections.abc import Sequence

from spanpin import units
from spanpin.db.analysis.impact import HitRun, Impact
from spanpin.db.analysis.why import Explanation, WhyReport
from spanpin.runs.ids import short_id
from spanpin_tui.views import labels
from spanpin_tui.views.charts import Series, bar, charts
from spanpin_tui.views.columns import fitted_table
from spanpin_tui.views.styled import (
    BAD,
    BLANK,
    BOLD,
    FAINT,
    NOTE,
    WARN,
    Cell,
    Line,
    ReportLine,
    entries,
    paragraph,
    sensitive,
    styled,
    word_wrapped,
)

_CAVEAT = "These are correlations. They do not prove a cause."
_BAR_WIDTH = 30


def why(found: Impact | WhyReport, width: int) -> list[ReportLine]:
    """There is an impact if any run matches."""
    if isinstance(found, WhyReport):
        return entries(paragraph(found.summary, width, BOLD))
    explanations = found.why.explanations
    report = entries(paragraph(found.why.summary, width, BOLD), None if explanations else "")
    report += entries(part for line in _facts(found) for part in word_wrapped(line, width))
    if explanations:
        report += [BLANK, *_explanations(explanations, width)]
        report += entries(paragraph(_CAVEAT, width, FAINT, is_ours=True))
    series = [
        Series("compared", found.callers_over_time, NOTE, None),
        Series("matching", found.hits_over_time, BAD, ""),
    ]
    if chart := charts(series, found.scale.first_ns, found.scale.width_ns, width):
        report += [BLANK, *chart]
    if found.symptoms or found.other_symptoms:
        report += [BLANK, *_symptoms(found, width)]
    return [*report, BLANK, *_latest(found.latest, width)]


def _facts(impact: Impact) -> list[Line]:
    rate = units.percent(impact.runs.hit / impact.callers)
    lines = [styled(f"A rate of {rate}, in {impact.conversations.describe('conversation')}.")]
    if impact.first_ns:
        first, last = units.moment(impact.first_ns), units.moment(impact.last_ns)
        lines.append(
            styled(f"First at {first} UTC" + ("." if first == last else f", last at {last}."))
        )
    if impact.trend:
        lines.append(styled(f"The rate {impact.trend}.", WARN))
    for change in impact.changes:
        text = f"Changed before: {change.what} {change.old} → {change.new}"
        lines.append(styled(f"{text} at {units.moment(change.time_ns)}.", WARN))
    return lines


def _explanations(found: list[Explanation], width: int) -> list[ReportLine]:
    columns: dict[str, Sequence[Cell]] = {
        "WHAT SETS THEM APART": [
            styled(f"{one.attribute} = ") + labels.attribute_value(one.attribute, one.value, BOLD)
            for one in found
        ],
        ">RATE WITH": [styled(units.percent(one.rate_with), BAD) for one in found],
        ">RUNS": [styled(f"{one.hits_with:,} of {one.runs_with:,}", FAINT) for one in found],
        ">WITHOUT": [units.percent(one.rate_without) for one in found],
        "> RUNS": [styled(f"{one.hits_without:,} of {one.runs_without:,}", FAINT) for one in found],
        "RISE": [
            bar(one.rate_without, _BAR_WIDTH, FAINT)
            + bar(one.rate_with - one.rate_without, _BAR_WIDTH, BAD)
            for one in found
        ],
    }
    targets = [one.filter for one in found]
    return fitted_table(columns, targets, width, "RISE", "> RUNS", ">RUNS")


def _symptoms(impact: Impact, width: int) -> list[ReportLine]:
    found = impact.symptoms + impact.other_symptoms
    columns: dict[str, Sequence[Cell]] = {
        "WHAT HAPPENED IN THEM": [one.describe() for one in found],
        ">RUNS": [units.count(one.runs) for one in found],
        ">RECOVERED": ["" if one.signal else units.count(one.recovered) for one in found],
    }
    return fitted_table(columns, [one.filter for one in found], width)


def _latest(runs: list[HitRun], width: int) -> list[ReportLine]:
    columns: dict[str, Sequence[Cell]] = {
        ">LATEST (UTC)": [
            styled(units.moment(one.start_ns, "%m-%d %H:%M:%S"), FAINT) for one in runs
        ],
        "RUN": [short_id(one.run_id) for one in runs],
        ">STATUS": [labels.status(one.status) for one in runs],
        "REQUEST": [sensitive(one.first_words) for one in runs],
    }
    return fitted_table(columns, runs, width)
