"""Arrange spans as a tree, even with missing parents or cycles, and without recursion."""

from collections.abc import Mapping
from operator import attrgetter

from spanpin.conventions.facts import describe
from spanpin.runs.run import Step
from spanpin.spans import Span
from spanpin.units import MS

_START_ORDER = attrgetter("start_ns", "end_ns", "span_id")
_LAST_NS = 2**63 - 1


def arrange(spans: dict[str, Span], renames: Mapping[str, str]) -> list[Step]:
    """The steps in depth-first order, with a gap standing in for each unusable parent."""
    # Latest first, since `_descend` takes them from the end of a stack.
    children: dict[str, list[Span]] = {}
    for span in sorted(spans.values(), key=_START_ORDER, reverse=True):
        children.setdefault(span.parent_id, []).append(span)

    steps: list[Step] = []
    for root in reversed(children.pop("", ())):
        _descend(describe(root, renames, Step), children, renames, steps)
    if children:
        for missing in reversed([parent_id for parent_id in children if parent_id not in spans]):
            gap = _gap(children[missing][-1], f"parent {missing} is not in the export")
            _descend(gap, children, renames, steps)
    while children:  # what no root reaches hangs on a cycle of parents
        member = _on_cycle(children[next(reversed(children))][-1], spans)
        _descend(_gap(member, "parents form a cycle"), children, renames, steps)
    return steps


def outermost_work(steps: list[Step]) -> list[Step]:
    """The steps of a known kind that have only plain spans and gaps above them."""
    enclosing: set[int] = set()
    outermost = []
    for step in steps:
        if step.parent is None or step.parent.index in enclosing:
            if step.kind in ("plain", "gap"):
                enclosing.add(step.index)
            else:
                outermost.append(step)
    return outermost


def _gap(child: Span, label: str) -> Step:
    gap = describe(Span(child.trace_id, child.parent_id), {}, Step)
    gap.span.name, gap.kind = label, "gap"
    return gap


def _on_cycle(span: Span, spans: dict[str, Span]) -> Span:
    seen = set()
    while span.span_id not in seen:
        seen.add(span.span_id)
        span = spans[span.parent_id]
    return span


def _descend(
    root: Step, children: dict[str, list[Span]], renames: Mapping[str, str], steps: list[Step]
) -> None:
    pending = [root]
    while pending:
        step = pending.pop()
        span, parent = step.span, step.parent
        step.index = len(steps)
        steps.append(step)
        start, end = span.start_ns, span.end_ns
        if start and end <= start and step.latency_ms is not None:
            end = min(start + int(step.latency_ms * MS), _LAST_NS)
        step.start_ns = start
        step.end_ns = end if 0 < start <= end else 0
        if parent is not None:
            step.depth = parent.depth + 1
            if start < parent.start_ns or parent.start_ns != parent.span.start_ns:
                _correct_skew(step, parent)
            if step.is_error:
                _mark_error_below(parent)
        for child in children.pop(span.span_id, ()):
            below = describe(child, renames, Step)
            below.parent = step
            pending.append(below)


def _correct_skew(step: Step, parent: Step) -> None:
    """Correct for a clock that is behind.

    A step on its parent's host moves as far as the parent did. One on another host moves just
    enough not to start before its parent.
    """
    if not step.start_ns:
        return
    if step.span.resource == parent.span.resource:
        shift = parent.start_ns - parent.span.start_ns
    else:
        shift = max(0, parent.start_ns - step.start_ns)
    step.start_ns = min(step.start_ns + shift, _LAST_NS)
    if step.end_ns:
        step.end_ns = min(step.end_ns + shift, _LAST_NS)


def _mark_error_below(ancestor: Step | None) -> None:
    while ancestor is not None and not ancestor.has_error_below:
        ancestor.has_error_below = True
        ancestor = ancestor.parent
