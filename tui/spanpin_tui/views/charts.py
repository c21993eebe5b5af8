"""Bar charts over time, and bars for table cells."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spanpin import units
from spanpin_tui.views.styled import FAINT, Line, ReportLine, fit, justified, styled

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_LABEL_WIDTH = 17
_MIN_BUCKETS = 2


class Series(NamedTuple):
    title: str
    values: Sequence[float]
    """One for each bucket of time."""
    style: str
    target: str | None
    currency: str = ""


def charts(series: Sequence[Series], start_ns: int, bucket_ns: int, width: int) -> list[ReportLine]:
    """One chart above the other on a common time axis, each labelled with its highest bar."""
    buckets, room = len(series[0].values), width - _LABEL_WIDTH
    if buckets < _MIN_BUCKETS or room < buckets // 2:
        return []
    merge = math.ceil(2 * buckets / room)  # a bar and its gap take two columns at least
    bars = math.ceil(buckets / merge)
    pitch = room // bars
    height = min(max((width - 40) // 50, 1), 3)
    report = []
    for one in series:
        values = [sum(one.values[at : at + merge]) for at in range(0, buckets, merge)]
        if not (peak := max(values)):
            continue
        top = units.money({one.currency: peak}) if one.currency else units.count(round(peak))
        label = styled(f"{one.title} ") + styled(
            top.rjust(_LABEL_WIDTH - len(one.title) - 2), FAINT
        )
        for level, line in enumerate(_bars(values, peak, height, pitch - 1, gap=1)):
            margin = fit([] if level else label, _LABEL_WIDTH)
            report.append(
                ReportLine(margin + styled(line, one.style), None if level else one.target)
            )
    start, end = units.moment(start_ns), units.moment(start_ns + buckets * bucket_ns)
    axis = justified(styled(f"{start} UTC", FAINT), styled(end, FAINT), bars * pitch - 1)
    step = styled(f"max per {units.duration(merge * bucket_ns / units.MS)}", FAINT)
    return [*report, ReportLine(fit(step, _LABEL_WIDTH) + axis)]


def sparklines(rows: Sequence[Sequence[float]], style: str) -> list[Line]:
    """All on one scale, so that they can be compared."""
    peak = max((value for row in rows for value in row), default=0)
    return [styled(next(_bars(row, peak, 1, 1, gap=0)), style) if any(row) else [] for row in rows]


def _bars(
    values: Sequence[float], peak: float, height: int, bar_width: int, gap: int
) -> Iterator[str]:
    """A chart's lines from the top. Any value above zero shows, and none touches the line above."""
    scale = (6 if height == 1 else height * 8 - 4) / peak
    eighths = [max(round(value * scale), 1) if value > 0 else 0 for value in values]
    for level in reversed(range(height)):
        filled = (min(max(total - level * 8, 0), 8) for total in eighths)
        yield (" " * gap).join(_EIGHTHS[part] * bar_width for part in filled)


def bar(share: float, width: int, style: str) -> Line:
    return styled("▆" * max(round(share * width), 1) if share > 0 else "", style)
