"""The rows of a span tree."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from spanpin import units
from spanpin.runs.names import short_model
from spanpin.runs.plumbing import CONTAINER_KINDS
from spanpin.runs.run import Run, Step, Totals
from spanpin.runs.usage import subtree_totals
from spanpin.signals.signal import Signal
from spanpin_tui.views import labels
from spanpin_tui.views.call_line import span_label as span_label
from spanpin_tui.views.call_line import tool_label
from spanpin_tui.views.outline import Outline, TreeNode
from spanpin_tui.views.row_text import RowText, request_size, request_text, row_text, text_size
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

_BAR_STYLES = {"model": "blue", "tool": NOTE}
_DECISION_STYLES = {"deny": BAD, "failed": BAD, "approved": GOOD}
_MEASURED_ROWS = 120
_WIDE_SCREEN = 100
_INDENT = 2
_MIN_TEXT_WIDTH = 30  # the figures give way to this much
_USUAL_TEXT_WIDTH = 50  # and the waterfall to this much
_MIN_ASIDE_WIDTH = 12
_MIN_WATERFALL_WIDTH = 8
_WATERFALL_SHARE = 7
_MAX_SIZE_TO_DECODE_DIRECTLY = 32_000


class _Widths(NamedTuple):
    """A column of width 0 is left out."""

    number: int = 0
    text: int = 0
    tokens: int = 0
    cost: int = 0
    latency: int = 0
    waterfall: int = 0


class SpanTree:
    """Draws a run's rows. Column widths are measured again whenever the width changes."""

    def __init__(self, run: Run) -> None:
        self.run, self.outline = run, Outline(run)
        self.last_number = max(node.number for node in self.outline.nodes)
        self._has_one_root = self.outline.last_child.get(-1) == 0
        self._has_one_model = len({call.name for call in run.model_calls}) == 1
        self._totals = lru_cache(maxsize=1024)(self._subtree_totals)
        self._counted = [step for step in run.steps if step.counted_usage or step.counted_cost]
        self._ends = list(range(1, len(run.steps) + 1))  # the index after each step's subtree
        for step in reversed(run.steps):
            if parent := step.parent:
                self._ends[parent.index] = max(self._ends[parent.index], self._ends[step.index])
        self.head = self._find_head()
        """The span that stands for the whole run, if one does."""
        self._texts: dict[int, RowText] = {}
        self.undecoded: set[int] = set()
        """Nodes that were drawn without their text, since it is too large to decode on a key."""
        self._width = 0
        self._widths = _Widths()
        self.signals: list[Signal] = []
        self._signals_by_span: dict[str, list[Signal]] = {}

    def _find_head(self) -> Step | None:
        shown = (self.outline.nodes[index].step for index in self.outline.rows)
        first = next((step for step in shown if step.kind != "gap"), None)
        if first is None or first.kind not in CONTAINER_KINDS:
            return None
        within = range(first.index, self._ends[first.index])
        has_all_calls = self.run.calls and all(c.step.index in within for c in self.run.calls)
        return first if has_all_calls or len(within) == len(self.run.steps) else None

    def set_signals(self, of_conversation: Sequence[Signal]) -> bool:
        """Take those on this run's spans. Returns whether they differ from the ones before."""
        before = self.signals
        span_ids = {step.span.span_id for step in self.run.steps} if of_conversation else ()
        self.signals = [signal for signal in of_conversation if signal.span_id in span_ids]
        self._signals_by_span = {}
        for signal in self.signals:
            self._signals_by_span.setdefault(signal.span_id, []).append(signal)
        self.outline.keep(self._with_signals())
        return self.signals != before

    def signals_at(self, node: TreeNode) -> list[Signal]:
        """Of the signals on a model's span, those about a call go to that call's own row."""
        signals = self._signals_by_span.get(node.step.span.span_id, [])
        if not signals or node.is_customer:
            return []
        if not node.is_span:
            return [one for one in signals if node.call and one.tool == node.call.name]
        nodes, requested = self.outline.nodes, set()
        index = self.outline.index_of(node.step) + 1
        while index < len(nodes) and nodes[index].step is node.step and (call := nodes[index].call):
            requested.add(call.name)
            index += 1
        return [one for one in signals if one.tool not in requested]

    def _with_signals(self) -> list[int]:
        nodes = self.outline.nodes if self.signals else ()
        return [index for index, node in enumerate(nodes) if self.signals_at(node)]

    @property
    def failures(self) -> list[int]:
        """The nodes with the start of an error, a failed, retried or looping call, or a signal."""

        def is_notable(node: TreeNode) -> bool:
            call = node.call
            if call and (call.failed or call.retry or call.looping):
                return True
            return node.step.is_cause and node.is_span

        notable = {index for index, node in enumerate(self.outline.nodes) if is_notable(node)}
        return sorted(notable.union(self._with_signals()))

    def index_of_number(self, number: int) -> int:
        """The node of a step number: its tool call if it has one, else its model call."""
        calls = [
            (i, node.call) for i, node in enumerate(self.outline.nodes) if node.number == number
        ]
        return next((i for i, call in calls if call and call.kind == "tool"), calls[0][0])

    def totals(self, node: TreeNode) -> Totals:
        step = node.step
        if not node.is_span:
            return Totals()
        if step.index == 0 and self._has_one_root:
            return self.run.totals
        if node.call and not (step.counted_usage or step.counted_cost):
            # The figures of a call may stand on a span around it, which is hidden.
            hidden = (s for s in node.call.outer if self.outline.index_of(s) in self.outline.hidden)
            step = next((outer for outer in hidden if outer.counted_usage), step)
        return self._totals(step.index)

    def _subtree_totals(self, index: int) -> Totals:
        start, end = (
            bisect_left(self._counted, bound, key=lambda step: step.index)
            for bound in (index + 1, self._ends[index])
        )
        return subtree_totals([self.run.steps[index], *self._counted[start:end]], 0)

    def decode(self, indexes: Iterable[int]) -> None:
        """Read what these nodes say. This may run in a thread."""
        for index in indexes:
            node = self.outline.nodes[index]
            self._texts[index] = (
                request_text(self.run) if node.step is self.head else row_text(node)
            )

    def _text(self, index: int) -> RowText:
        if index not in self._texts:
            node = self.outline.nodes[index]
            size = request_size(self.run, node.step) if node.step is self.head else text_size(node)
            if size > _MAX_SIZE_TO_DECODE_DIRECTLY:
                self.undecoded.add(index)
                return RowText()
            self.decode([index])
        return self._texts[index]

    def _measure(self, width: int) -> None:
        """A column needs something to show, and the rows' text comes before any of them."""
        self._width = width
        run, gap = self.run, len(self._gap.text)
        number = len(str(self.last_number)) if self.last_number else 0
        costs = [self._totals(step.index).cost_text for step in self._counted[:_MEASURED_ROWS]]
        costs += ["€0.0000", run.totals.cost_text]
        latency = len("LATENCY") if run.duration_ms is not None else 0
        tokens = max(len("TOKENS"), len(run.totals.tokens_text)) if run.totals.tokens else 0
        cost = max(map(len, costs)) if run.totals.cost else 0

        text = width - (number + gap if number else 0)
        figures = []
        for wanted in (latency, cost, tokens):
            fits = wanted and text - wanted - gap >= _MIN_TEXT_WIDTH
            figures.append(wanted if fits else 0)
            text -= wanted + gap if fits else 0
        latency, cost, tokens = figures
        if waterfall := self._waterfall_width(text - gap):
            text -= waterfall + gap
        self._widths = _Widths(number, text, tokens, cost, latency, waterfall)

    def _waterfall_width(self, room: int) -> int:
        """It earns room if some bar without others below it would be more than a speck."""
        run, nodes = self.run, self.outline.nodes
        if run.calls:
            share = max(self._width // _WATERFALL_SHARE, _MIN_WATERFALL_WIDTH)
            width = min(room - _USUAL_TEXT_WIDTH, share)
            inner = [call.step for call in run.calls]
        else:  # its rows have only names, and timing is all there is to see
            names = (
                node.step.depth * _INDENT + width_of(span_label(node.step) + self._status(node))
                for node in nodes[:_MEASURED_ROWS]
            )
            width = max(room - max(_MIN_TEXT_WIDTH, max(names) + 2 * _INDENT), room // 4)
            inner = [step for step in run.steps if self._ends[step.index] == step.index + 1]
        longest = max(step.duration_ms or 0 for step in inner)
        is_earned = run.duration_ms and longest / run.duration_ms * width >= 1
        return width if is_earned and width >= _MIN_WATERFALL_WIDTH else 0

    @property
    def _gap(self) -> Piece:
        return Piece("  " if self._width >= _WIDE_SCREEN else " ")

    def _line(self, cells: list[Line], widths: _Widths) -> Line:
        line: Line = []
        for cell, column, width in zip(cells, _Widths._fields, widths, strict=True):
            if width:
                line += [*fit(cell, width, right=column not in ("text", "waterfall")), self._gap]
        return line[:-1]

    def header(self, width: int, position: int | None = None) -> Line:
        """The titles of the columns. That of the rows' text tells where `position` is."""
        if width != self._width:
            self._measure(width)
        available, end = self._widths.waterfall, units.duration(self.run.duration_ms)
        scale = f"0{end:>{available - 1}}" if available > len(end) + 1 else ""
        hidden = f"{len(self.outline.hidden):,} hidden" if self.outline.hidden else ""
        spans = " · ".join(filter(None, ("SPAN", self._position(position), hidden)))
        titles = ("#", spans, "TOKENS", "COST", "LATENCY", scale)
        return self._line([styled(title, FAINT) for title in titles], self._widths)

    def _position(self, position: int | None) -> str:
        if position is None:
            return ""
        rows = self.outline.rows
        if not self.last_number:
            return f"{position + 1:,} of {len(rows):,}"
        if number := self.outline.nodes[rows[position]].number:
            return f"step {number} of {self.last_number}"
        return units.counted(self.last_number, "step")

    def row(self, position: int, width: int) -> Line:
        if width != self._width:
            self._measure(width)
        nodes, rows = self.outline.nodes, self.outline.rows
        node = nodes[rows[position]]
        step, totals = node.step, self.totals(node)
        begins_step = node.number and not (
            position and nodes[rows[position - 1]].number == node.number
        )
        is_model = node.call and node.call.kind == "model"
        # Figures that only sum up the spans below are dimmed.
        usage_style = "" if is_model or step.counted_usage or step is self.head else FAINT
        has_time = node.is_span and step.kind != "gap"
        widths = self._widths
        if totals.tokens is None and not totals.cost:  # the text may use their room
            spare = sum(one + len(self._gap.text) for one in (widths.tokens, widths.cost) if one)
            widths = widths._replace(text=widths.text + spare, tokens=0, cost=0)
        cells = [
            styled(str(node.number) if begins_step else "", FAINT),
            self._text_cell(rows[position], widths.text),
            styled(totals.tokens_text if totals.tokens is not None else "", usage_style),
            styled(totals.cost_text if totals.cost or is_model else "", usage_style),
            styled(units.duration(step.duration_ms) if has_time else ""),
            self._bar(node, widths.waterfall) if has_time else [],
        ]
        return self._line(cells, widths)

    def _text_cell(self, index: int, width: int) -> Line:
        """The tree lines, name and text, and at the right end any outcome."""
        node, text = self.outline.nodes[index], self._text(index)
        guides = self._guides(index, max_levels=max(width // 3 // _INDENT, 2))
        status = self._status(node)
        line = [Piece(guides, FAINT), *self._label(node, text, width - len(guides)), *text.main]
        if status_width := width_of(status):
            status_width = min(status_width, max(width // 2, width - width_of(line) - 1))
            width -= status_width + 1
            status = [Piece(" "), *fit(status, status_width)]
        if width - width_of(line) >= _MIN_ASIDE_WIDTH:
            line += text.aside
        return fit(line, width) + status

    def _label(self, node: TreeNode, text: RowText, width: int) -> Line:
        call = node.call
        if node.is_customer:
            return styled("customer", f"{BOLD} {GOOD}")
        if call and call.kind == "tool":
            return tool_label(call.name, width)
        if call:  # the model's name matters less than its words
            name = short_model(call.name) or "model"
            if not text.main:
                return styled(name, FAINT if text.aside else "")
            return [] if self._has_one_model else styled(f"{name} ", FAINT)
        return span_label(node.step)

    def _guides(self, index: int, max_levels: int) -> str:
        """The tree lines before a name. If not all levels fit, the depth is given as a number."""
        outline = self.outline
        depth = outline.depth[index]
        if index in outline.last_child:
            guides = "▸ " if index in outline.folded else "▾ "
        else:
            guides = "─ " if depth else "  "
        for level in range(min(depth, max_levels)):
            parent = outline.parent[index]
            is_last = outline.last_child[parent] == index
            if level == 0:
                guides = ("└" if is_last else "├") + guides
            else:
                guides = ("  " if is_last else "│ ") + guides
            index = parent
        return f"{depth:<2}{guides[_INDENT:]}" if depth > max_levels else guides

    def _status(self, node: TreeNode) -> Line:
        # The outcome already tells of a failure.
        names = [one.signal for one in self.signals_at(node) if one.signal != "tool-failed"]
        return joined([self._outcome(node), labels.signal_names(names)], " ")

    def _outcome(self, node: TreeNode) -> Line:
        step, call = node.step, node.call
        if step is self.head and (self.run.status == "failed" or not step.is_error):
            return labels.status(self.run.status)
        if node.is_customer:
            return []
        if step.interrupt and node.is_span:
            return styled("↑ waiting for a person", NOTE)
        if call and (call.kind == "tool" or call.failed or call.retry or call.corrected):
            return labels.call_outcome(call)
        if step.is_error:
            style = BAD if step.is_cause else f"{BAD} {FAINT}"
            return styled("✗ ", style) + sensitive(step.failure, style)
        verdict = step.decision or step.outcome
        return styled(verdict, _DECISION_STYLES.get(verdict, ""))

    def _bar(self, node: TreeNode, width: int) -> Line:
        """The span's bar, exact to half a cell. A line, unlike a block, shows in reverse video."""
        step, whole = node.step, (self.run.duration_ms or 0) * units.MS
        if not whole or not step.start_ns or width < 1:
            return []
        halves = width * 2
        start = min(round((step.start_ns - self.run.start_ns) / whole * halves), halves - 1)
        end = round((step.end_ns - self.run.start_ns) / whole * halves)
        end = min(max(end, start + 1), halves)
        bar = "╺" if start % 2 else ""
        bar += "━" * (end // 2 - (start + 1) // 2) + ("╸" if end % 2 else "")
        if step.is_cause:
            style = BAD
        elif node.call and node.call.retry:
            style = WARN
        else:
            style = _BAR_STYLES.get(step.kind, FAINT)
        return [Piece(" " * (start // 2) + bar, style)]


def printed(
    run: Run, signals: Sequence[Signal], width: int, *, shows_all: bool = False
) -> list[Line]:
    """The whole tree under its title, as `spanpin show` prints it."""
    tree = SpanTree(run)
    tree.set_signals(signals)
    tree.outline.show_all(shows_all)
    tree.decode(tree.outline.rows)
    when = styled(f"{units.moment(run.start_ns)} UTC", FAINT)
    head = [justified(labels.run_title(run), when, width), tree.header(width)]
    rows = [tree.row(position, width) for position in range(len(tree.outline.rows))]
    return head + rows + [line for one in tree.signals for line in labels.signal_lines(one, width)]
