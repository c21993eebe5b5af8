"""The tabs of the detail pane. Each yields its lines lazily, so only those shown are made."""

from collections.abc import Callable, Iterator

import msgspec

from spanpin import units
from spanpin.conventions.content import HOW_TO_CAPTURE, content_of
from spanpin.messages import Content, Message
from spanpin.runs.call_content import call_content
from spanpin.runs.request import first_words, last_answer
from spanpin.runs.run import Step
from spanpin.spans import Attributes
from spanpin.values import as_text
from spanpin_tui.views import labels
from spanpin_tui.views.call_line import name_of
from spanpin_tui.views.json_lines import formatted
from spanpin_tui.views.outline import TreeNode
from spanpin_tui.views.span_tree import SpanTree
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    GOOD,
    NOTE,
    Line,
    joined,
    paragraph,
    sensitive,
    sensitive_lines,
    styled,
    width_of,
    word_wrapped,
)

ROLE_STYLES = {"system": FAINT, "user": GOOD, "assistant": "blue", "tool": NOTE}


def _content(node: TreeNode) -> Content:
    return call_content(node.call) if node.call else content_of(node.step)


def recorded_size(tree: SpanTree, node: TreeNode) -> int:
    """About how many characters the tabs of this node may have to decode."""
    step, calls = node.step, [node.call] if node.call else []
    if step is tree.head:  # its summary has the request and the answer
        model_calls = tree.run.model_calls
        calls += model_calls[:1] + model_calls[-1:]
    spans = [one.span for call in calls for one in (call.step, *call.outer) if one is not step]
    spans.append(step.span)
    values = [value for span in spans for value in span.attributes.values()]
    values += [event.attributes for span in spans for event in span.events]
    return sum(len(as_text(value)) for value in values)


def _conversation(messages: list[Message], width: int) -> Iterator[Line]:
    for message in messages:
        failed = styled(" failed", BAD) if message.is_error else []
        yield styled(message.role, f"{BOLD} {ROLE_STYLES[message.role]}") + failed
        if message.text:
            yield from sensitive_lines(message.text, width)
        if message.result is not None:
            yield from formatted(message.result, width)
        for call in message.tool_calls:
            yield styled(f"  → {call.name}", NOTE)
            yield from formatted(call.arguments, width, 4)


def _call(content: Content, node: TreeNode, width: int) -> Iterator[Line]:
    titles = ("arguments", "result") if _kind(node) == "tool" else ("input", "output")
    for title, value in zip(titles, (content.arguments, content.result), strict=True):
        if value is not None and not (content.hits and value is content.result):
            yield styled(title, BOLD)
            yield from formatted(value, width)
    for number, hit in enumerate(content.hits, 1):
        score = "" if hit.score is None else f"score {hit.score:.3g}"
        yield joined([styled(f"hit {number}", BOLD), sensitive(hit.id), styled(score)])
        yield from sensitive_lines(hit.text, width)


def _kind(node: TreeNode) -> str:
    return node.call.kind if node.call else node.step.kind


def _facts(tree: SpanTree, node: TreeNode, width: int) -> list[Line]:
    """The names in full, which the row has shortened, and the figures."""
    step, totals = node.step, tree.totals(node)
    subject = node.call.name if node.call else step.tool or step.model
    names = [name_of(step, step.span.name, FAINT)]
    if subject not in step.span.name:
        names.append(styled(subject, FAINT))
    facts = [units.duration(step.duration_ms) if node.is_span else "known from its messages"]
    if totals.tokens is not None:
        cached = f" ({totals.tokens_cached:,} cached)" if totals.tokens_cached else ""
        facts += [f"{units.count(totals.tokens_in)} in{cached}"]
        facts += [f"{units.count(totals.tokens_out)} out", totals.cost_text]
    facts.append(f"span {step.span.span_id}")
    lines = [joined(names), joined(styled(fact, FAINT) for fact in facts)]
    if width_of(joined(lines)) <= width:
        return [joined(lines)]
    return [part for line in lines for part in word_wrapped(line, width)]


def summary(tree: SpanTree, node: TreeNode, width: int) -> Iterator[Line]:
    step = node.step
    if step.kind == "gap":
        yield from paragraph(
            "The parent of the spans below is missing, or is part of a cycle.", width, is_ours=True
        )
        return
    yield from _facts(tree, node, width)
    if node.is_span:
        yield from _remarks(step, width)
    if step is tree.head and (request := first_words(tree.run)):
        answer = last_answer(tree.run, request)
        said = [Message("assistant", answer)] if answer else []
        yield from _conversation([Message("user", request), *said], width)
        return
    content = _content(node)
    latest = [message for message in content.inputs if message.role != "system"][-1:]
    if node.is_customer:
        yield from _conversation(latest, width)
        return
    # The answer comes first, since what it answers can be pages long.
    yield from _conversation(content.outputs, width)
    if latest and latest != content.outputs[:1]:
        yield styled("in reply to" if content.outputs else "it was given", FAINT)
        yield from _conversation(latest, width)
    yield from _call(content, node, width)


def _remarks(step: Step, width: int) -> Iterator[Line]:
    if step.usage and not step.counted_usage:
        yield styled("Its usage is not counted, since other spans report the same.", FAINT)
    if step.start_ns != step.span.start_ns:
        yield styled("Clock skew: it started before its parent, so it is drawn shifted.", FAINT)
    if step.is_error:
        origin = styled("caused by a child span", FAINT) if step.has_error_below else []
        error = labels.error_class(step.error_type or "error", BAD)
        yield from word_wrapped(joined([error, sensitive(step.error_message), origin]), width)


def messages(tree: SpanTree, node: TreeNode, width: int) -> Iterator[Line]:
    content = _content(node)
    if content.inputs or content.outputs or (content.arguments, content.result) != (None, None):
        yield from _conversation(content.inputs + content.outputs, width)
        yield from _call(content, node, width)
    else:
        note = "This span has no messages." if first_words(tree.run) else HOW_TO_CAPTURE
        yield from paragraph(note, width, FAINT, is_ours=True)
    if content.tools and _kind(node) != "tool":
        yield styled("available tools", BOLD)
        yield from paragraph(
            ", ".join(tool.name for tool in content.tools), width, indent=2, is_ours=True
        )


def _pairs(pairs: Attributes, width: int) -> Iterator[Line]:
    column = min(max(map(len, pairs), default=0), width // 2)
    for key, value in pairs.items():
        name, text = styled(f"{key:<{column}}  ", NOTE), as_text(value)
        if max(len(key), column) + len(text) + 2 <= width and "\n" not in text:
            yield name + labels.attribute_value(key, text)
        else:
            yield name
            yield from formatted(value, width, 4)


def attributes(tree: SpanTree, node: TreeNode, width: int) -> Iterator[Line]:
    step = node.step
    yield from _pairs(step.span.attributes, width)
    sections = [("resource", step.span.resource)]
    if not step.depth:
        sections += [
            ("trace", record.attributes) for record in tree.run.records if not record.is_log_bundle
        ]
    for title, pairs in sections:
        if pairs:
            yield styled(title, BOLD)
            yield from _pairs(pairs, width)


def events(tree: SpanTree, node: TreeNode, width: int) -> Iterator[Line]:
    step = node.step
    if not step.span.events:
        yield styled("This span has no events.", FAINT)
    for event in step.span.events:
        after = max(event.time_ns - step.span.start_ns, 0) / units.MS
        yield sensitive(event.name, BOLD) + styled(f"  +{units.duration(after)}", FAINT)
        yield from _pairs(event.attributes, width)


def raw(tree: SpanTree, node: TreeNode, width: int) -> Iterator[Line]:
    text = msgspec.json.format(as_text(node.step.span), indent=2)
    yield from sensitive_lines(text, width, indent=0)


TABS: dict[str, Callable[[SpanTree, TreeNode, int], Iterator[Line]]] = {
    "Summary": summary,
    "Messages": messages,
    "Attributes": attributes,
    "Events": events,
    "Raw": raw,
}
