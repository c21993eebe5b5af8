"""The tabs of the detail pane. Each yields its lines lazily, so only those shown are made."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import msgspec

from spanpin import units
from spanpin.conventions.content import HOW_TO_CAPTURE, content_of
from spanpin.messages import Content, Message
from spanpin.runs.call_content import call_content
from spanpin.runs.request import first_words
from spanpin.runs.run import Step
from spanpin.spans import Attributes
from spanpin.values import as_text, decoded
from spanpin_tui.views import labels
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
)

ROLE_STYLES = {"system": FAINT, "user": GOOD, "assistant": "blue", "tool": NOTE}
_MAX_DECODE_DEPTH = 12
_JSON_KEY = re.compile(r' *"(?:[^"\\]|\\.)*":')


def formatted(value: Any, width: int, indent: int = 2) -> Iterator[Line]:
    """Pretty-print JSON, including JSON nested in its strings. Other text is shown as it is."""
    data = _deeply_decoded(value)
    if not isinstance(data, dict | list):
        yield from sensitive_lines(as_text(data), width, indent=indent)
        return
    compact = msgspec.json.format(as_text(data), indent=0)
    text = compact if len(compact) <= width - indent else msgspec.json.format(compact, indent=2)
    for margin, piece in sensitive_lines(text, width, indent=indent):
        key = _JSON_KEY.match(piece.text)
        end = key.end() if key else 0
        name = piece._replace(text=piece.text[:end], style=NOTE)
        yield [margin, name, piece._replace(text=piece.text[end:])]


def _deeply_decoded(value: Any, depth: int = 0) -> Any:
    value = decoded(value)
    if isinstance(value, dict) and depth < _MAX_DECODE_DEPTH:
        return {key: _deeply_decoded(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list) and depth < _MAX_DECODE_DEPTH:
        return [_deeply_decoded(inner, depth + 1) for inner in value]
    return value


def _content(tree: SpanTree, step: Step) -> Content:
    calls = tree.calls.get(step.index)
    return call_content(calls[0]) if calls else content_of(step)


def recorded_size(tree: SpanTree, step: Step) -> int:
    """About how many characters the tabs of this step may have to decode."""
    calls = [*tree.calls.get(step.index, ())]
    if not step.depth:  # its summary has the request
        calls += islice((call for call in tree.run.calls if call.kind == "model"), 1)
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


def _call(content: Content, step: Step, width: int) -> Iterator[Line]:
    titles = ("arguments", "result") if step.kind == "tool" else ("input", "output")
    for title, value in zip(titles, (content.arguments, content.result), strict=True):
        if value is not None and not (content.hits and value is content.result):
            yield styled(title, BOLD)
            yield from formatted(value, width)
    for number, hit in enumerate(content.hits, 1):
        score = "" if hit.score is None else f"score {hit.score:.3g}"
        yield joined([styled(f"hit {number}", BOLD), sensitive(hit.id), styled(score)])
        yield from sensitive_lines(hit.text, width)


def summary(tree: SpanTree, step: Step, width: int) -> Iterator[Line]:
    if step.kind == "gap":
        yield from paragraph(
            "The parent of the spans below is missing, or is part of a cycle.", width, is_ours=True
        )
        return
    totals, content = tree.totals(step), _content(tree, step)
    facts = [step.kind, step.model, units.duration(step.duration_ms)]
    if totals.tokens is not None:
        cached = f" ({totals.tokens_cached:,} cached)" if totals.tokens_cached else ""
        facts += [f"{units.count(totals.tokens_in)} in{cached}"]
        facts += [f"{units.count(totals.tokens_out)} out", totals.cost_text]
    facts.append(f"span {step.span.span_id}")
    yield joined(styled(fact, FAINT) for fact in facts)
    if step.usage and not step.counted_usage:
        yield styled("Its usage is not counted, since other spans report the same.", FAINT)
    if step.start_ns != step.span.start_ns:
        yield styled("Clock skew: it started before its parent, so it is drawn shifted.", FAINT)
    if step.is_error:
        origin = styled("caused by a child span", FAINT) if step.has_error_below else []
        yield joined(
            [
                labels.error_class(step.error_type or "error", BAD),
                sensitive(step.error_message),
                origin,
            ]
        )
    latest = [message for message in content.inputs if message.role != "system"][-1:]
    if not step.depth and (request := first_words(tree.run)):
        latest = [Message("user", request)]
    if latest != content.outputs[:1]:
        yield from _conversation(latest, width)
    yield from _conversation(content.outputs, width)
    yield from _call(content, step, width)


def messages(tree: SpanTree, step: Step, width: int) -> Iterator[Line]:
    content = _content(tree, step)
    if content.inputs or content.outputs or (content.arguments, content.result) != (None, None):
        yield from _conversation(content.inputs + content.outputs, width)
        yield from _call(content, step, width)
    else:
        note = "This span has no messages." if first_words(tree.run) else HOW_TO_CAPTURE
        yield from paragraph(note, width, FAINT, is_ours=True)
    if content.tools and step.kind != "tool":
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


def attributes(tree: SpanTree, step: Step, width: int) -> Iterator[Line]:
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


def events(tree: SpanTree, step: Step, width: int) -> Iterator[Line]:
    if not step.span.events:
        yield styled("This span has no events.", FAINT)
    for event in step.span.events:
        after = max(event.time_ns - step.span.start_ns, 0) / units.MS
        yield sensitive(event.name, BOLD) + styled(f"  +{units.duration(after)}", FAINT)
        yield from _pairs(event.attributes, width)


def raw(tree: SpanTree, step: Step, width: int) -> Iterator[Line]:
    yield from sensitive_lines(msgspec.json.format(as_text(step.span), indent=2), width, indent=0)


TABS: dict[str, Callable[[SpanTree, Step, int], Iterator[Line]]] = {
    "Summary": summary,
    "Messages": messages,
    "Attributes": attributes,
    "Events": events,
    "Raw": raw,
}
