"""The rows of a span tree."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from spanpin import units
from spanpin.conventions.content import value_of
from spanpin.runs.run import Call, Run, Step, Totals
from spanpin.runs.usage import subtree_totals
from spanpin.signals.signal import Signal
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
_WIDE_SCREEN = 100
_INDENT = 3
_MIN_NAME_WIDTH = 8
_USUAL_NAME_WIDTH = 20
_MIN_WATERFALL_WIDTH = 6
_STATUS_WIDTH_ALLOWED = 22  # a wide screen allows more
_MAX_NAME_LENGTH = 200
_DECISION_STYLES = {"deny": BAD, "failed": BAD, "approved": GOOD}


class _Widths(NamedTuple):
    name: int = 0
    status: int = 0
    latency: int = 0
    tokens: int = 0
    cost: int = 0
    waterfall: int = 0


class SpanTree:
    """Draws a run's rows. Column widths are measured again whenever the width changes."""

    def __init__(self, run: Run) -> None:
        self.run, self.outline = run, Outline(run)
        self.calls: dict[int, list[Call]] = defaultdict(list)
        for call in run.calls:
            self.calls[call.step.index].append(call)
        self._has_one_root = self.outline.last_child.get(-1) == 0
        self._totals = lru_cache(maxsize=1024)(self._subtree_totals)
        self._counted = [step for step in run.steps if step.counted_usage or step.counted_cost]
        self._ends = list(range(1, len(run.steps) + 1))  # the index after each step's subtree
        for step in reversed(run.steps):
            if parent := step.parent:
                self._ends[parent.index] = max(self._ends[parent.index], self._ends[step.index])
        self._width = 0
        self._widths = _Widths()
        self.signals: list[Signal] = []
        self._signals_by_span: dict[str, list[Signal]] = {}

    def set_signals(self, of_conversation: Sequence[Signal]) -> bool:
        """Take those on this run's spans. Returns whether they differ from the ones before."""
        before = self.signals
        span_ids = {step.span.span_id for step in self.run.steps} if of_conversation else ()
        self.signals = [signal for signal in of_conversation if signal.span_id in span_ids]
        self._signals_by_span = {}
        for signal in self.signals:
            self._signals_by_span.setdefault(signal.span_id, []).append(signal)
        self._width = 0
        return self.signals != before

    def signals_at(self, step: Step) -> list[Signal]:
        return self._signals_by_span.get(step.span.span_id, [])

    def _steps_with_signals(self) -> list[Step]:
        return [step for step in self.run.steps if self.signals_at(step)] if self.signals else []

    @property
    def failures(self) -> list[int]:
        """The steps with the start of an error, a failed, retried or looping call, or a signal."""
        calls = (call for call in self.run.calls if call.failed or call.retry or call.looping)
        causes = {step.index for step in self.run.steps if step.is_cause}
        causes.update(step.index for step in self._steps_with_signals())
        return sorted(causes.union(call.step.index for call in calls))

    def totals(self, step: Step) -> Totals:
        whole_run = step.index == 0 and self._has_one_root
        return self.run.totals if whole_run else self._totals(step.index)

    def _subtree_totals(self, index: int) -> Totals:
        start, end = (
            bisect_left(self._counted, bound, key=lambda step: step.index)
            for bound in (index + 1, self._ends[index])
        )
        return subtree_totals([self.run.steps[index], *self._counted[start:end]], 0)

    def _measure(self, width: int) -> None:
        """Size the columns from a sample: the first rows, and the first failures and retries."""
        self._width = width
        run = self.run
        notable = [call.step for call in run.calls if call.failed or call.retry]
        notable[:0] = self._steps_with_signals()
        sample = run.steps[:_MEASURED_ROWS] + notable[:_MEASURED_ROWS]

        latency = len("LATENCY")
        tokens = max(len("TOKENS"), len(run.totals.tokens_text))
        costs = ["€0.0000", run.totals.cost_text]
        if run.totals.cost:
            costs += [self.totals(step).cost_text for step in sample if step.counted_cost]
        cost = max(map(len, costs))
        gaps = (len(_Widths._fields) - 1) * len(self._gap.text)
        rest = width - latency - tokens - cost - gaps

        longest_status = max(len("STATUS"), *(width_of(self.status(step)) for step in sample))
        status = min(longest_status, max(_STATUS_WIDTH_ALLOWED, rest // 4))
        longest_name = max(width_of(self._name(step, _WIDE_SCREEN)) + 1 for step in sample)
        min_waterfall = _MIN_WATERFALL_WIDTH
        if width >= _WIDE_SCREEN:
            min_waterfall = max(min_waterfall, rest // 5)
        name = min(max(longest_name, _USUAL_NAME_WIDTH), rest - status - min_waterfall)
        name = max(name, _MIN_NAME_WIDTH)
        self._widths = _Widths(name, status, latency, tokens, cost, max(rest - status - name, 0))

    @property
    def _gap(self) -> Piece:
        return Piece("  " if self._width >= _WIDE_SCREEN else " ")

    def _line(self, cells: list[Line]) -> Line:
        line: Line = []
        for cell, column, width in zip(cells, _Widths._fields, self._widths, strict=True):
            line += [*fit(cell, width, right=column in ("latency", "tokens", "cost")), self._gap]
        return line[:-1]

    def header(self, width: int) -> Line:
        if width != self._width:
            self._measure(width)
        available, end = self._widths.waterfall, units.duration(self.run.duration_ms)
        scale = f"0{end:>{available - 1}}" if available > len(end) + 1 else ""
        titles = ("SPAN", "STATUS", "LATENCY", "TOKENS", "COST", scale)
        return self._line([styled(title, FAINT) for title in titles])

    def row(self, position: int, width: int) -> Line:
        if width != self._width:
            self._measure(width)
        step = self.outline.step_at(position)
        totals = self.totals(step)
        # Figures that only sum up the spans below are dimmed.
        usage_style = "" if step.counted_usage or not step.depth else FAINT
        is_model = step.kind == "model" and step.index in self.calls and step.counted_usage
        return self._line(
            [
                self._name(step, self._widths.name),
                self.status(step),
                styled(units.duration(step.duration_ms) if step.kind != "gap" else ""),
                styled(totals.tokens_text if totals.tokens is not None else "", usage_style),
                styled(totals.cost_text if totals.cost or is_model else "", usage_style),
                self._bar(step, self._widths.waterfall),
            ]
        )

    def _name(self, step: Step, width: int) -> Line:
        guides = self._guides(step.index, max_levels=max(width // 2 // _INDENT, 2))
        if step.index in self.outline.folded:
            handle = "▸"
        elif step.index in self.outline.last_child:
            handle = "▾"
        else:
            handle = "" if guides else " "
        return [Piece(f"{guides}{handle} ", FAINT), *span_label(step)]

    def _guides(self, index: int, max_levels: int) -> str:
        """The tree lines before a name. If not all levels fit, the depth is given as a number."""
        outline = self.outline
        depth = outline.depth[index]
        if depth == 0:
            return ""
        guides = ""
        for level in range(min(depth, max_levels)):
            parent = outline.parent[index]
            is_last = outline.last_child[parent] == index
            if level == 0:
                guides = "└─" if is_last else "├─"
            else:
                guides = ("   " if is_last else "│  ") + guides
            index = parent
        return (f"{depth:>2}" if depth > max_levels else "  ") + guides

    def status(self, step: Step) -> Line:
        # The outcome already tells of a failure.
        names = [one.signal for one in self.signals_at(step) if one.signal != "tool-failed"]
        return joined([self._outcome(step), labels.signal_names(names)], " ")

    def _outcome(self, step: Step) -> Line:
        if step.index == 0 and self._has_one_root and step.kind not in ("gap", "model", "tool"):
            return labels.status(self.run.status)
        if step.interrupt:
            return styled("↑ waiting for a person", NOTE)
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
        return styled(verdict, _DECISION_STYLES.get(verdict, ""))

    def _bar(self, step: Step, width: int) -> Line:
        """The span's bar in the waterfall. Its length is exact to an eighth of a cell."""
        whole = (self.run.duration_ms or 0) * units.MS
        if not whole or not step.start_ns or width < 1:
            return []
        start = min(int((step.start_ns - self.run.start_ns) / whole * width + 0.5), width - 1)
        eighths = max(round(max(step.end_ns - step.start_ns, 0) / whole * width * 8), 1)
        bar = ("█" * (eighths // 8) + _EIGHTHS[eighths % 8].strip())[: width - start]
        retried = any(call.retry for call in self.calls.get(step.index, ()))
        if step.is_cause:
            style = BAD
        elif retried:
            style = WARN
        else:
            style = _BAR_STYLES.get(step.kind, FAINT)
        return [Piece(" " * start + bar, style)]


def span_label(step: Step) -> Line:
    # Every span of Claude Code has this prefix, which would leave no room for the tool's name.
    name = step.span.name.removeprefix("claude_code.") or "(no name)"
    style = BOLD if step.kind == "tool" else ""
    if step.is_cause:
        style = BAD
    if step.kind == "gap":
        return styled(name, f"italic {FAINT}")
    if step.kind == "plain" and (title := value_of(step, "title")):
        return sensitive(as_text(title), style)
    if step.kind not in ("tool", "model", "agent") and (" " in name or "/" in name or "@" in name):
        return sensitive(name, style)  # such names hold URLs and queries
    subject = step.tool or (step.model if step.kind == "model" else "")
    label = styled(name[:_MAX_NAME_LENGTH], style)
    if subject not in name:
        label += styled(f" {subject}", FAINT)
    return label


def printed(run: Run, signals: Sequence[Signal], width: int) -> list[Line]:
    """The whole tree under its title, as `spanpin show` prints it."""
    tree = SpanTree(run)
    tree.set_signals(signals)
    when = styled(f"{units.moment(run.start_ns)} UTC", FAINT)
    head = [justified(labels.run_title(run), when, width), tree.header(width)]
    rows = [tree.row(position, width) for position in range(len(run.steps))]
    return head + rows + [line for one in tree.signals for line in labels.signal_lines(one, width)]
