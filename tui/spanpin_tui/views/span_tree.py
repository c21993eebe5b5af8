"""The rows of a span tree."""

from collections import defaultdict
from functools import lru_cache

from spanpin import units
from spanpin.conventions.content import value_of
from spanpin.runs.run import Call, Run, Step, Totals
from spanpin.runs.usage import subtree_totals
from spanpin.values import as_text
from spanpin_tui.views import labels
from spanpin_tui.views.outline import Outline
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    GOOD,
    NOTE,
    WARN,
    Line,
    Piece,
    fit,
    joined,
    justified,
    sensitive,
    styled,
    width_of,
)

_EIGHTHS = " ▏▎▍▌▋▊▉"
_BAR_STYLES = {"model": "blue", "tool": NOTE}
_MEASURED_ROWS = 120


class SpanTree:
    def __init__(self, run: Run) -> None:
        self.run, self.outline = run, Outline(run)
        self.calls: dict[int, list[Call]] = defaultdict(list)
        for call in run.calls:
            self.calls[call.step.index].append(call)
        self._has_one_root = self.outline.last_child.get(-1) == 0
        self._totals = lru_cache(maxsize=1024)(lambda index: subtree_totals(run.steps, index))
        self._width = 0
        self._widths: list[int] = []

    def totals(self, step: Step) -> Totals:
        whole_run = step.index == 0 and self._has_one_root
        return self.run.totals if whole_run else self._totals(step.index)

    def _measure(self, width: int) -> None:
        """Name, status, latency, tokens, cost and waterfall."""
        run, self._width = self.run, width
        notable = [call.step for call in run.calls if call.failed or call.retry][:_MEASURED_ROWS]
        sample = run.steps[:_MEASURED_ROWS] + notable
        figures = [7, max(6, len(run.totals.tokens_text)), max(7, len(run.totals.cost_text))]
        if run.totals.cost:
            costs = (self.totals(step).cost_text for step in sample if step.counted_cost)
            figures[2] = max(figures[2], *map(len, costs), 0)
        room = width - sum(figures) - 5 * len(self._gap.text)
        status = min(max(6, *(width_of(self.status(step)) for step in sample)), max(22, room // 4))
        natural = max(20, *(width_of(self._name(step, 99)) + 1 for step in sample))
        name = max(min(natural, room - status - max(6, room // 5 if width >= 100 else 0)), 8)
        self._widths = [name, status, *figures, max(room - status - name, 0)]

    @property
    def _gap(self) -> Piece:
        return Piece("  " if self._width >= 100 else " ")

    def _line(self, cells: list[Line]) -> Line:
        line: Line = []
        for place, (cell, width) in enumerate(zip(cells, self._widths, strict=True)):
            line += [*fit(cell, width, right=place in (2, 3, 4)), self._gap]
        return line[:-1]

    def header(self, width: int) -> Line:
        if width != self._width:
            self._measure(width)
        room, end = self._widths[-1], units.duration(self.run.duration_ms)
        scale = f"0{end:>{room - 1}}" if room > len(end) + 1 else ""
        titles = ("SPAN", "STATUS", "LATENCY", "TOKENS", "COST", scale)
        return self._line([styled(title, FAINT) for title in titles])

    def row(self, position: int, width: int) -> Line:
        if width != self._width:
            self._measure(width)
        step = self.outline.step_at(position)
        totals = self.totals(step)
        own = "" if step.counted_usage or not step.depth else FAINT
        is_model = step.kind == "model" and step.index in self.calls and step.counted_usage
        return self._line(
            [
                self._name(step, self._widths[0]),
                self.status(step),
                styled(units.duration(step.duration_ms) if step.kind != "gap" else ""),
                styled(totals.tokens_text if totals.tokens is not None else "", own),
                styled(totals.cost_text if totals.cost or is_model else "", own),
                self._bar(step, self._widths[-1]),
            ]
        )

    def _name(self, step: Step, width: int) -> Line:
        outline, index = self.outline, step.index
        handle = "▸" if index in outline.folded else "▾" if index in outline.last_child else ""
        levels = max(width // 2 // 3, 2)
        guides: list[str] = []
        while (parent := outline.parent[index]) >= 0 and len(guides) < levels:
            is_last = outline.last_child[parent] == index
            guides.append(("   " if is_last else "│  ") if guides else "└─" if is_last else "├─")
            index = parent
        margin = f"{outline.depth[step.index]:>2}" if parent >= 0 else "  " * bool(guides)
        prefix = margin + "".join(reversed(guides)) + (handle or " " * (not guides)) + " "
        return [Piece(prefix, FAINT), *span_label(step)]

    def status(self, step: Step) -> Line:
        if step.index == 0 and self._has_one_root and step.kind not in ("gap", "model", "tool"):
            return labels.status(self.run.status)
        if step.interrupt:
            return styled("↑ waits for a person", NOTE)
        parts = []
        for call in self.calls.get(step.index, ()):
            if call.from_messages:
                parts.append(styled(f"→ {call.name} ") + labels.call_outcome(call))
            elif call.kind == "tool" or call.failed or call.retry or call.corrected:
                parts.append(labels.call_outcome(call))
        if parts:
            return joined(parts, " ")
        if step.is_error:
            style = BAD if step.is_cause else f"{BAD} {FAINT}"
            return styled("✗ ", style) + sensitive(
                step.error_message or step.error_type or "error", style
            )
        verdict = step.decision or step.outcome
        return styled(verdict, {"deny": BAD, "failed": BAD, "approved": GOOD}.get(verdict, ""))

    def _bar(self, step: Step, width: int) -> Line:
        whole = (self.run.duration_ms or 0) * units.MS
        if not whole or not step.start_ns or width < 1:
            return []
        start = min(int((step.start_ns - self.run.start_ns) / whole * width + 0.5), width - 1)
        eighths = max(round(max(step.end_ns - step.start_ns, 0) / whole * width * 8), 1)
        bar = ("█" * (eighths // 8) + _EIGHTHS[eighths % 8].strip())[: width - start]
        retried = any(call.retry for call in self.calls.get(step.index, ()))
        style = BAD if step.is_cause else WARN if retried else _BAR_STYLES.get(step.kind, FAINT)
        return [Piece(" " * start + bar, style)]


def span_label(step: Step) -> Line:
    name = step.span.name or "(no name)"
    style = BAD if step.is_cause else BOLD if step.kind == "tool" else ""
    if step.kind == "gap":
        return styled(name, f"italic {FAINT}")
    if step.kind == "plain" and (title := value_of(step, "title")):
        return sensitive(as_text(title), style)
    if step.kind not in ("tool", "model", "agent") and (" " in name or "/" in name or "@" in name):
        return sensitive(name, style)  # such names hold URLs and queries
    subject = step.tool or (step.model if step.kind == "model" else "")
    return styled(name[:200], style) + (styled(f" {subject}", FAINT) if subject not in name else [])


def printed(run: Run, width: int) -> list[Line]:
    tree = SpanTree(run)
    when = styled(f"{units.moment(run.start_ns)} UTC", FAINT)
    head = [justified(labels.run_title(run), when, width), tree.header(width)]
    return head + [tree.row(position, width) for position in range(len(run.steps))]
