"""Two groups of runs, figure by figure. A row's target is a filter."""

from collections.abc import Sequence

from spanpin import units
from spanpin.db.analysis.drift import Drift, DriftMetric
from spanpin.db.filter.syntax import parse, terms
from spanpin_tui.views import labels
from spanpin_tui.views.charts import bar
from spanpin_tui.views.columns import fitted_table
from spanpin_tui.views.styled import (
    BLANK,
    BOLD,
    FAINT,
    WARN,
    Cell,
    Line,
    ReportLine,
    entries,
    paragraph,
    sensitive,
    styled,
)

_NOTE = "Tools, errors and signals are a share of the runs. ! is a significant change."
_BAR_WIDTH = 30
_BARS_FROM_WIDTH = 150
_FULL_BAR_AT_LEAST = 0.25  # or the largest of many chance changes would look dramatic


def drift(found: Drift, width: int) -> list[ReportLine]:
    report = [
        ReportLine(
            styled(f"{side}  ", BOLD) + _filter(filter_) + styled(f"  {runs}", FAINT), filter_
        )
        for side, filter_, runs in (
            ("A", found.a, units.counted(found.runs_a, "run")),
            ("B", found.b, units.counted(found.runs_b, "run")),
        )
    ]
    if notable := sum(metric.notable for metric in found.shifts):
        verdict = styled(f"! {units.counted(notable, 'significant change')} from A to B.", WARN)
    else:
        verdict = styled("No change in success, tools, errors or signals is significant.")
    metrics = sorted(found.shifts, key=lambda metric: not metric.notable)
    largest = max(_FULL_BAR_AT_LEAST, *(abs(_shift(metric)) for metric in metrics))
    columns: dict[str, Sequence[Cell]] = {
        "WHAT": [_what(metric) for metric in metrics],
        ">A": [_figure(metric, metric.a) for metric in metrics],
        ">B": [_figure(metric, metric.b) for metric in metrics],
        ">CHANGE  ": [
            styled(_change(metric) + (" !" if metric.notable else "  "), _style(metric))
            for metric in metrics
        ],
        ">LESS": [bar(-_shift(one) / largest, _BAR_WIDTH, _style(one) or FAINT) for one in metrics],
        "MORE": [bar(_shift(one) / largest, _BAR_WIDTH, _style(one) or FAINT) for one in metrics],
    }
    if width < _BARS_FROM_WIDTH:
        del columns[">LESS"], columns["MORE"]
    body = fitted_table(columns, [metric.filter or None for metric in metrics], width)
    note = entries(paragraph(_NOTE, width, FAINT, is_ours=True))
    return [*report, ReportLine(verdict), BLANK, *body, BLANK, *note]


def _filter(text: str) -> Line:
    is_harmless = all(term.key in labels.HARMLESS_FILTER_KEYS for term in terms(parse(text)))
    return styled(text) if is_harmless else sensitive(text)


def _style(metric: DriftMetric) -> str:
    return f"{BOLD} {WARN}" if metric.notable else ""


def _what(metric: DriftMetric) -> Line:
    if metric.error_type:
        return styled("error ", _style(metric)) + labels.error_class(
            metric.error_type, _style(metric)
        )
    return styled(metric.what, _style(metric))


def _figure(metric: DriftMetric, value: float | None) -> str:
    if metric.unit == "share":
        return units.percent(value)
    if metric.unit == "ms":
        return units.duration(value)
    return units.money({} if value is None else {metric.unit: value})


def _shift(metric: DriftMetric) -> float:
    """By how much a share has changed. 0 for other figures."""
    return (metric.b or 0) - (metric.a or 0) if metric.unit == "share" else 0


def _change(metric: DriftMetric) -> str:
    """Empty if it is unknown, or rounds to nothing."""
    if metric.unit == "share":
        points = round(_shift(metric) * 100, 1)
        return f"{points:+.1f} pt" if points else ""
    percent = round((metric.b / metric.a - 1) * 100) if metric.a and metric.b is not None else 0
    return f"{percent:+,}%" if percent else ""
