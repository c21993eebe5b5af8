"""Write traces for tests and samples."""

import json
from hashlib import sha256
from pathlib import Path

from spanpin.config.traces import TraceSettings
from spanpin.formats.writing import otlp_line
from spanpin.runs.building import build_runs
from spanpin.spans import Event, Span

START_NS = 1_790_000_000 * 10**9
MS = 10**6


def text_message(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


class Trace:
    """Spans follow each other in time, below a root that grows around them."""

    def __init__(self, run_id="r-1", attributes=None, *, at_s=0, root="agent.run"):
        self.trace_id = sha256(run_id.encode()).hexdigest()[:32]
        self.now = START_NS + int(at_s * 1000) * MS
        self.spans = []
        self.root = None
        self.root = self.span(root, {"run.id": run_id, **(attributes or {})}, ms=0)

    def span(self, name, attributes=None, *, parent=None, ms=100, error="", events=None):
        """`error` is the status message, and its last word the error type."""
        parent = parent or self.root
        span = Span(
            trace_id=self.trace_id,
            span_id=sha256(f"{self.trace_id}{len(self.spans)}".encode()).hexdigest()[:16],
            parent_id=parent.span_id if parent else "",
            name=name,
            start_ns=self.now,
            end_ns=self.now + ms * MS,
            error_status=bool(error),
            status_message=error,
            attributes=(attributes or {}) | ({"error.type": error.split()[-1]} if error else {}),
            resource={"service.name": "agent-gateway"},
            events=tuple(Event(key, self.now, value) for key, value in (events or {}).items()),
        )
        self.spans.append(span)
        self.now = span.end_ns
        by_id = {one.span_id: one for one in self.spans} if parent is not self.root else {}
        while parent:
            parent.end_ns = self.root.end_ns = self.now
            parent = by_id.get(parent.parent_id)
        return span

    def model(self, attributes=None, *, asked=None, says=None, **options):
        content = {"model": "test-model"}
        if asked is not None:
            content["gen_ai.input.messages"] = json.dumps([text_message("user", asked)])
        if says is not None:
            content["gen_ai.output.messages"] = json.dumps([text_message("assistant", says)])
        return self.span("model.call", content | (attributes or {}), **options)

    def tool(self, name, arguments=None, attributes=None, *, result=None, **options):
        content = {"tool.name": name}
        if arguments is not None:
            content["gen_ai.tool.call.arguments"] = json.dumps(arguments)
        if result is not None:
            content["gen_ai.tool.call.result"] = json.dumps(result)
        return self.span(f"tool.{name}", content | (attributes or {}), **options)

    def run(self, trace_settings=None):
        [run] = build_runs(self.spans, trace_settings or TraceSettings())
        return run


def export(path, *traces):
    """OTLP/JSON, one trace a line. A trace is a `Trace` or a list of spans."""
    lines = (otlp_line(getattr(trace, "spans", trace)) for trace in traces)
    Path(path).write_text("".join(lines), encoding="utf-8")
    return str(path)
