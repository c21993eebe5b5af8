"""Write one workload in each format, as its producers do. Each writer returns a file's bytes."""

import base64
import csv
import io
import json
import struct
import uuid
from collections import defaultdict
from datetime import UTC, datetime
from itertools import count

from arro3 import io as arrow
from google.protobuf.json_format import ParseDict
from msgspec import structs
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from spanpin.formats.writing import otlp_line
from spanpin.spans import Event, Span

INPUTS, OUTPUTS = "gen_ai.input.messages", "gen_ai.output.messages"
SYSTEM, TOOLS = "gen_ai.system_instructions", "gen_ai.tool.definitions"
MODEL, OPERATION = "gen_ai.request.model", "gen_ai.operation.name"
TOKENS_IN, TOKENS_OUT = "gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"
ARGUMENTS, RESULT = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
CALL_KEYS = (INPUTS, OUTPUTS, SYSTEM, TOOLS, MODEL, OPERATION, TOKENS_IN, TOKENS_OUT)
CALL_KEYS += (ARGUMENTS, RESULT, "tool.params_sanitized")
BATCH = 64


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def lines(records):
    return "".join(compact(record) + "\n" for record in records).encode()


def table(rows, nested=repr):
    file = io.StringIO()
    writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
    writer.writeheader()
    for row in rows:
        writer.writerow({k: nested(v) if isinstance(v, list | dict) else v for k, v in row.items()})
    return file.getvalue().encode()


def parquet(rows):
    """Uncompressed, since a rate per compressed byte would measure the compressor."""
    text, file = lines(rows), io.BytesIO()
    schema = arrow.infer_json_schema(io.BytesIO(text))
    batches = arrow.read_json(io.BytesIO(text), schema)
    arrow.write_parquet(batches, file, compression="uncompressed", dictionary_enabled=False)
    return file.getvalue()


def iso(time_ns, separator="T"):
    return datetime.fromtimestamp(time_ns / 1e9, UTC).isoformat(separator, "microseconds")


def batches(spans):
    return (spans[first : first + BATCH] for first in range(0, len(spans), BATCH))


def traces(spans):
    by_id = defaultdict(list)
    for span in spans:
        by_id[span.trace_id].append(span)
    return by_id.values()


def openai_message(message):
    found = {"role": message["role"], "content": None}
    for part in message["parts"]:
        if part["type"] == "tool_call":
            function = {"name": part["name"], "arguments": json.dumps(part["arguments"])}
            call = {"id": part["id"], "type": "function", "function": function}
            found.setdefault("tool_calls", []).append(call)
        elif part["type"] == "tool_call_response":
            found |= {"content": part["response"], "tool_call_id": part["id"]}
        else:
            found["content"] = part["content"]
    return found


class Call:
    """What a span did, in the words that platforms share."""

    def __init__(self, span):
        found = span.attributes
        self.kind = {"chat": "llm", "execute_tool": "tool"}.get(found.get(OPERATION), "chain")
        self.model, self.tools = found.get(MODEL), json.loads(found.get(TOOLS, "[]"))
        self.tokens = found.get(TOKENS_IN), found.get(TOKENS_OUT)
        self.others = {key: value for key, value in found.items() if key not in CALL_KEYS}
        self.input = found.get(ARGUMENTS) or found.get("tool.params_sanitized")
        self.output = found.get(RESULT)
        if self.kind == "llm":
            system = (
                [{"role": "system", "parts": json.loads(found[SYSTEM])}] if SYSTEM in found else []
            )
            self.input = [*map(openai_message, system + json.loads(found[INPUTS]))]
            self.output = openai_message(json.loads(found[OUTPUTS])[0])

    def request(self):
        if self.kind == "llm":
            return {"model": self.model, "messages": self.input, "tools": self.tools}
        return json.loads(self.input or "{}")

    def response(self):
        usage = dict(zip(("prompt_tokens", "completion_tokens"), self.tokens, strict=True))
        if self.kind == "llm":
            return {"model": self.model, "choices": [{"message": self.output}], "usage": usage}
        return {"output": self.output}


def otlp_protobuf(spans):
    frames = []
    for batch in batches(spans):
        request = json.loads(otlp_line(batch))
        for group in request["resourceSpans"]:
            for span in group["scopeSpans"][0]["spans"]:
                span |= {key: in_base64(span[key]) for key in ("traceId", "spanId", "parentSpanId")}
        body = ParseDict(request, TracesData()).SerializeToString()
        frames += [struct.pack(">I", len(body)), body]
    return b"".join(frames)


def in_base64(hex_id):
    return base64.b64encode(bytes.fromhex(hex_id)).decode()


def log_records(spans):
    """Each message as a record of its own, as the official OpenAI instrumentor sends them."""

    def split(span):
        if (call := Call(span)).kind != "llm":
            return [span]
        events = [Event(f"gen_ai.{m['role']}.message", span.start_ns, m) for m in call.input]
        events.append(Event("gen_ai.choice", span.end_ns, {"index": 0, "message": call.output}))
        rest = {k: v for k, v in span.attributes.items() if k not in (SYSTEM, INPUTS, OUTPUTS)}
        logs = Span(span.trace_id, "", span.span_id, events=tuple(events))
        return [structs.replace(span, attributes=rest), logs]

    parts = ([part for span in batch for part in split(span)] for batch in batches(spans))
    return "".join(map(otlp_line, parts)).encode()


def console(spans):
    def record(span):
        return {
            "name": span.name,
            "context": {"trace_id": f"0x{span.trace_id}", "span_id": f"0x{span.span_id}"},
            "kind": "SpanKind.INTERNAL",
            "parent_id": f"0x{span.parent_id}" if span.parent_id else None,
            "start_time": iso(span.start_ns),
            "end_time": iso(span.end_ns),
            "status": {"status_code": "ERROR" if span.error_status else "UNSET"},
            "attributes": span.attributes,
            "events": [],
            "links": [],
            "resource": {"attributes": span.resource, "schema_url": ""},
        }

    return "".join(json.dumps(record(span), indent=4) + "\n" for span in spans).encode()


def zipkin(spans):
    def record(span):
        tags = {key: str(value) for key, value in span.attributes.items()}
        return {
            "traceId": span.trace_id,
            "id": span.span_id,
            "parentId": span.parent_id or None,
            "name": span.name,
            "timestamp": span.start_ns // 1000,
            "duration": (span.end_ns - span.start_ns) // 1000,
            "localEndpoint": {"serviceName": span.resource["service.name"]},
            "tags": tags | ({"error": span.status_message} if span.error_status else {}),
        }

    return compact([[*map(record, trace)] for trace in traces(spans)]).encode()


def jaeger(spans):
    def record(span):
        tags = span.attributes | ({"error": True} if span.error_status else {})
        parent = {"refType": "CHILD_OF", "traceID": span.trace_id, "spanID": span.parent_id}
        return {
            "traceID": span.trace_id,
            "spanID": span.span_id,
            "operationName": span.name,
            "references": [parent] if span.parent_id else [],
            "startTime": span.start_ns // 1000,
            "duration": (span.end_ns - span.start_ns) // 1000,
            "tags": [{"key": key, "type": "string", "value": v} for key, v in tags.items()],
            "logs": [],
            "processID": "p1",
        }

    processes = {"p1": {"serviceName": "support", "tags": []}}
    data = [
        {"traceID": trace[0].trace_id, "spans": [*map(record, trace)], "processes": processes}
        for trace in traces(spans)
    ]
    return compact({"data": data}).encode()


def clickhouse_rows(spans):
    return [
        {
            "Timestamp": iso(span.start_ns, " ").replace("+00:00", "000"),
            "TraceId": span.trace_id,
            "SpanId": span.span_id,
            "ParentSpanId": span.parent_id,
            "SpanName": span.name,
            "SpanKind": "Internal",
            "ServiceName": span.resource["service.name"],
            "ResourceAttributes": span.resource,
            "SpanAttributes": {key: str(value) for key, value in span.attributes.items()},
            "Duration": span.end_ns - span.start_ns,
            "StatusCode": "Error" if span.error_status else "Unset",
            "StatusMessage": span.status_message,
        }
        | {f"Events.{column}": [] for column in ("Timestamp", "Name", "Attributes")}
        for span in spans
    ]


def phoenix_rows(spans):
    def message(fields):
        calls = [
            {"tool_call.id": call["id"]}
            | {f"tool_call.function.{key}": value for key, value in call["function"].items()}
            for call in fields.get("tool_calls", ())
        ]
        found = fields | {"tool_calls": calls}
        return {f"message.{key}": value for key, value in found.items() if value}

    def row(span):
        call = Call(span)
        own = {"input.value": call.input, "output.value": call.output}
        if call.kind == "llm":
            own = {
                "llm.model_name": call.model,
                "llm.token_count.prompt": float(call.tokens[0]),
                "llm.token_count.completion": float(call.tokens[1]),
                "llm.input_messages": [*map(message, call.input)],
                "llm.output_messages": [message(call.output)],
                "llm.tools": [{"tool.json_schema": json.dumps(t)} for t in call.tools] or None,
            }
        return {
            "name": span.name,
            "span_kind": call.kind.upper(),
            "parent_id": span.parent_id or None,
            "start_time": iso(span.start_ns, " "),
            "end_time": iso(span.end_ns, " "),
            "status_code": "ERROR" if span.error_status else "OK",
            "status_message": span.status_message,
            "events": [],
            "context.span_id": span.span_id,
            "context.trace_id": span.trace_id,
        } | {f"attributes.{key}": value for key, value in (own | call.others).items()}

    rows = [*map(row, spans)]
    columns = {key: None for row in rows for key in row}
    return [columns | row for row in rows]


def by_columns(rows):
    return compact({k: {row["context.span_id"]: row[k] for row in rows} for k in rows[0]}).encode()


def langfuse_rows(spans):
    def row(span):
        call = Call(span)
        is_model = call.kind == "llm"
        return {
            "id": span.span_id,
            "traceId": span.trace_id,
            "type": "GENERATION" if is_model else call.kind.upper(),
            "name": span.name,
            "startTime": iso(span.start_ns),
            "endTime": iso(span.end_ns),
            "level": "ERROR" if span.error_status else "DEFAULT",
            "statusMessage": span.status_message,
            "parentObservationId": span.parent_id or None,
            "providedModelName": call.model,
            "input": call.request() if call.input else None,
            "output": call.output,
            "usageDetails": {"input": call.tokens[0], "output": call.tokens[1]} if is_model else {},
            "costDetails": {},
            "metadata": {"attributes": call.others, "resourceAttributes": span.resource},
        }

    return [*map(row, spans)]


def langsmith(spans):
    def run(span):
        call = Call(span)
        return {
            "id": str(uuid.UUID(span.span_id * 2)),
            "trace_id": str(uuid.UUID(span.trace_id)),
            "parent_run_id": str(uuid.UUID(span.parent_id * 2)) if span.parent_id else None,
            "name": span.name,
            "run_type": call.kind,
            "start_time": iso(span.start_ns),
            "end_time": iso(span.end_ns),
            "error": span.status_message or None,
            "extra": {"metadata": call.others},
            "inputs": call.request(),
            "outputs": call.response(),
        }

    return lines(map(run, spans))


def mlflow_rows(spans):
    def record(span):
        call = Call(span)
        own = {
            "mlflow.traceRequestId": f"tr-{span.trace_id}",
            "mlflow.spanType": call.kind.upper(),
            "mlflow.spanInputs": call.request(),
            "mlflow.spanOutputs": call.response(),
        }
        return {
            "trace_id": in_base64(span.trace_id),
            "span_id": in_base64(span.span_id),
            "parent_span_id": in_base64(span.parent_id) or None,
            "name": span.name,
            "start_time_unix_nano": span.start_ns,
            "end_time_unix_nano": span.end_ns,
            "events": [],
            "status": {"code": f"STATUS_CODE_{'ERROR' if span.error_status else 'OK'}"},
            "attributes": {key: json.dumps(value) for key, value in (own | call.others).items()},
        }

    return [
        {
            "trace_id": f"tr-{trace[0].trace_id}",
            "trace_metadata": {},
            "spans": [*map(record, trace)],
        }
        for trace in traces(spans)
    ]


def agents_sdk(spans):
    def record(span):
        call = Call(span)
        kind = {"llm": "generation", "tool": "function", "chain": "agent"}[call.kind]
        data = {"type": kind, "name": span.name, "input": call.input, "output": call.output}
        if call.kind == "llm":
            usage = {"input_tokens": call.tokens[0], "output_tokens": call.tokens[1]}
            data |= {"output": [call.output], "model": call.model, "usage": usage}
        return {
            "object": "trace.span",
            "id": f"span_{span.span_id}",
            "trace_id": f"trace_{span.trace_id}",
            "parent_id": f"span_{span.parent_id}" if span.parent_id else None,
            "started_at": iso(span.start_ns),
            "ended_at": iso(span.end_ns),
            "span_data": data,
            "error": {"message": span.status_message} if span.error_status else None,
        }

    def trace_record(trace):
        group = trace[0].attributes.get("gen_ai.conversation.id")
        about = {"object": "trace", "id": f"trace_{trace[0].trace_id}", "workflow_name": "support"}
        return about | {"group_id": group, "metadata": None}

    return lines(
        one for trace in traces(spans) for one in (trace_record(trace), *map(record, trace))
    )


SPAN_WRITERS = {
    "OTLP protobuf": otlp_protobuf,
    "log records": log_records,
    "console exporter": console,
    "Jaeger": jaeger,
    "Zipkin": zipkin,
    "ClickHouse JSON": lambda spans: lines(clickhouse_rows(spans)),
    "ClickHouse CSV": lambda spans: table(clickhouse_rows(spans)),
    "Phoenix JSON": lambda spans: lines(phoenix_rows(spans)),
    "Phoenix by columns": lambda spans: by_columns(phoenix_rows(spans)),
    "Phoenix CSV": lambda spans: table(phoenix_rows(spans)),
    "Phoenix Parquet": lambda spans: parquet(
        [row | {"events": "[]"} for row in phoenix_rows(spans)]
    ),
    "Langfuse JSON": lambda spans: lines(langfuse_rows(spans)),
    "Langfuse CSV": lambda spans: table(langfuse_rows(spans), compact),
    "LangSmith": langsmith,
    "MLflow JSON": lambda spans: lines(mlflow_rows(spans)),
    "MLflow CSV": lambda spans: table(mlflow_rows(spans)),
    "Agents SDK": agents_sdk,
}


def whole_chats(spans):
    """The latest model call of each conversation, which has all that was said."""
    latest = {s.attributes["gen_ai.conversation.id"]: s for s in spans if INPUTS in s.attributes}
    calls = {name: Call(span) for name, span in latest.items()}
    return [(name, call, [*call.input, call.output]) for name, call in calls.items()]


def chat_log(spans):
    return lines(
        {"id": name, "model": call.model, "messages": messages, "tools": call.tools}
        for name, call, messages in whole_chats(spans)
    )


def bare_chat_log(spans):
    return lines({"id": name, "messages": messages[1:]} for name, _, messages in whole_chats(spans))


def claude_code(spans):
    cache = {"cache_creation_input_tokens": 30, "cache_read_input_tokens": 4000}
    records, numbers = [], count(1)
    for name, call, messages in whole_chats(spans):
        for message in messages[1:]:
            number, text = next(numbers), message["content"]
            said, beside = {"role": "user", "content": text}, {}
            if message["role"] == "tool":
                result = {"type": "tool_result", "tool_use_id": message["tool_call_id"]}
                said["content"], beside = [result | {"content": text}], {"toolUseResult": text}
            elif message["role"] == "assistant":
                blocks = [{"type": "text", "text": text}] if text else []
                for each in message.get("tool_calls", ()):
                    tool, arguments = each["function"].values()
                    block = {"type": "tool_use", "id": each["id"], "name": tool}
                    blocks.append(block | {"input": json.loads(arguments)})
                usage = cache | {"input_tokens": number, "output_tokens": 15}
                said = {"id": f"msg_{number:024}", "role": "assistant", "model": call.model}
                said |= {"content": blocks, "usage": usage | {"service_tier": "standard"}}
            line = {"parentUuid": str(uuid.UUID(int=number - 1)), "isSidechain": False}
            line |= {"userType": "external", "cwd": "/srv/app", "sessionId": name}
            line |= {"version": "2.1.0", "gitBranch": "main", "type": said["role"], "message": said}
            line |= {"uuid": str(uuid.UUID(int=number)), "timestamp": iso(number * 10**9)}
            records.append(line | beside)
    return lines(records)


def codex(spans):
    records = []

    def add(kind, **payload):
        records.append({"timestamp": iso(len(records) * 10**9), "type": kind, "payload": payload})

    for name, call, messages in whole_chats(spans):
        add("session_meta", id=name, base_instructions={"text": messages[0]["content"]})
        add("turn_context", cwd="/srv/app", model=call.model)
        for message in messages[1:]:
            role, text = message["role"], message["content"]
            if role == "tool":
                call_id = message["tool_call_id"]
                add("response_item", type="function_call_output", call_id=call_id, output=text)
            elif text:
                part = {"type": "input_text" if role == "user" else "output_text", "text": text}
                add("response_item", type="message", role=role, content=[part])
                add(
                    "event_msg",
                    type=f"{'user' if role == 'user' else 'agent'}_message",
                    message=text,
                )
            for each in message.get("tool_calls", ()):
                add("response_item", type="function_call", call_id=each["id"], **each["function"])
            if role == "assistant":
                usage = {
                    "input_tokens": len(records),
                    "cached_input_tokens": 0,
                    "output_tokens": 15,
                }
                usage |= {"reasoning_output_tokens": 0, "total_tokens": len(records) + 15}
                info = {"total_token_usage": usage, "last_token_usage": usage}
                add("event_msg", type="token_count", info=info)
    return lines(records)


CHAT_WRITERS = {
    "chat log": chat_log,
    "chat log, messages only": bare_chat_log,
    "Claude Code": claude_code,
    "Codex": codex,
}
