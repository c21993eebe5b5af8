#!/usr/bin/env python3
"""Write a seeded export of agent runs with known totals, for benchmarks and checks.

    make_traces.py --spans 100000 --seed 1 out.jsonl    # OTLP/JSON, one batch a line
    make_traces.py --spans 100000 --seed 1 out.pb       # OTLP protobuf, length-prefixed batches

The true totals are printed as JSON. Spans are written in end order and cut into batches of 512,
as a collector writes them: children come before parents and a run may straddle two lines.
The export holds one planted incident: mail.send times out far more often in one region.
"""

import argparse
import base64
import json
import random
import struct
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Span = dict[str, Any]

BATCH = 512
START_NS = 1_790_000_000 * 10**9
MS = 10**6
WORDS = (  # noqa: SIM905
    "ticket rechnung bitte konto lieferung order refund status danke invoice adresse please "
    "account settings kündigung frist payment update bestellung überweisung delay parcel help"
).split()
TOOLS = ["ticket_lookup", "crm.search", "order_status", "kb.search", "mail.send", "refund.create"]
USE_CASES = ["refund", "account", "shipping", "billing"]
REGIONS = ["eu-central", "eu-west", "eu-north", "eu-south"]


def attribute(key: str, value: object) -> dict[str, Any]:
    if isinstance(value, int):
        return {"key": key, "value": {"intValue": str(value)}}
    if isinstance(value, float):
        return {"key": key, "value": {"doubleValue": value}}
    return {"key": key, "value": {"stringValue": value}}


def message(role: str, text: str) -> dict[str, Any]:
    return {"role": role, "parts": [{"type": "text", "content": text}]}


class Run:
    """Builds the spans of one agent run and adds them to the totals."""

    def __init__(self, rng: random.Random, number: int, totals: Counter[str], steps: int) -> None:
        self.rng, self.totals, self.steps = rng, totals, steps
        self.trace_id = f"{rng.getrandbits(128):032x}"
        self.root_id = self.new_id()
        self.start = self.now = START_NS + number * 700 * MS
        self.region = rng.choice(REGIONS)
        self.common = {
            "agent.id": "support-agent",
            "agent.version": rng.choice(["2.3.0", "2.4.1"]),
            "prompt.version": rng.choice(["v12", "v13"]),
            "run.id": f"r-{number:06x}",
        }
        self.spans: list[Span] = []

    def new_id(self) -> str:
        return f"{self.rng.getrandbits(64):016x}"

    def text(self, low: int, high: int) -> str:
        return " ".join(self.rng.choices(WORDS, k=self.rng.randint(low, high)))

    def add(
        self, name: str, start: int, attrs: dict[str, Any], *, parent: str = "", id_: str = ""
    ) -> None:
        failed = "error.type" in attrs
        self.totals["spans"] += 1
        self.totals["errors"] += failed
        self.spans.append(
            {
                "traceId": self.trace_id,
                "spanId": id_ or self.new_id(),
                "parentSpanId": "" if id_ == self.root_id else parent or self.root_id,
                "name": name,
                "kind": 1,
                "startTimeUnixNano": str(start),
                "endTimeUnixNano": str(self.now),
                "attributes": [attribute(k, v) for k, v in (self.common | attrs).items()],
                "status": {"code": 2, "message": "502 upstream_timeout"} if failed else {"code": 1},
            }
        )

    def work(self, low_ms: int, high_ms: int) -> int:
        start = self.now
        self.now += self.rng.randint(low_ms, high_ms) * MS
        return start

    def plan(self, step: int) -> None:
        plan_id, start = self.new_id(), self.work(120, 900)
        tokens_in, tokens_out = self.rng.randint(400, 2400), self.rng.randint(20, 300)
        micro_eur = tokens_in * 5 + tokens_out * 15
        self.totals.update(tokens_in=tokens_in, tokens_out=tokens_out, micro_eur=micro_eur)
        prompt = [message("system", self.text(40, 80)), message("user", self.text(10, 120))]
        answer = [message("assistant", self.text(5, 60)) | {"finish_reason": "stop"}]
        attrs = {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": "gpt-oss-120b",
            "gen_ai.usage.input_tokens": tokens_in,
            "gen_ai.usage.output_tokens": tokens_out,
            "gen_ai.input.messages": json.dumps(prompt, ensure_ascii=False),
            "gen_ai.output.messages": json.dumps(answer, ensure_ascii=False),
            "cost.eur": micro_eur / 1e6,
        }
        self.add("model.call", start, attrs, parent=plan_id)
        self.add("planner.plan", start, {"step": step}, id_=plan_id)

    def tool(self, step: int) -> bool:
        """Call one tool, with up to two retries; tell whether it succeeded in the end."""
        name = self.rng.choice(TOOLS)
        params = json.dumps({"id": self.rng.randrange(10**8), "query": self.text(1, 6)})
        attrs = {
            "step": step,
            "gen_ai.operation.name": "execute_tool",
            "tool.name": name,
            "tool.params_sanitized": params,
        }
        failure_rate = 0.45 if (name, self.region) == ("mail.send", "eu-north") else 0.02
        for attempt in range(3):
            self.totals["retries"] += attempt > 0
            start = self.work(40, 600)
            if self.rng.random() >= failure_rate:
                result = json.dumps({"success": True, "detail": self.text(3, 40)})
                self.add(f"tool.{name}", start, attrs | {"gen_ai.tool.call.result": result})
                return True
            self.add(f"tool.{name}", start, attrs | {"error.type": "upstream_timeout"})
        return False

    def build(self) -> list[Span]:
        succeeded = True
        for step in range(1, self.steps + 1):
            self.plan(step)
            succeeded &= self.tool(step)
        self.add("agent.finish", self.work(1, 5), {})
        attrs = {"use_case": self.rng.choice(USE_CASES), "cloud.region": self.region}
        if not succeeded:
            attrs["error.type"] = "retries_exhausted"
        self.add("agent.run", self.start, attrs, id_=self.root_id)
        self.totals.update(runs=1, failed_runs=not succeeded)
        return self.spans


def batches(spans: int, seed: int, one_run: bool, totals: Counter[str]) -> Iterator[list[Span]]:
    rng = random.Random(seed)
    pending: list[Span] = []
    while totals["spans"] < spans:
        steps = spans // 3 if one_run else rng.randint(1, 6)
        pending += Run(rng, totals["runs"], totals, steps).build()
        while len(pending) >= BATCH:
            yield pending[:BATCH]
            del pending[:BATCH]
    if pending:
        yield pending


def request(spans: list[Span]) -> dict[str, Any]:
    resource = {"attributes": [attribute("service.name", "support-agent")]}
    scope = {"scope": {"name": "agent-gateway"}, "spans": spans}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [scope]}]}


def as_json_line(spans: list[Span]) -> bytes:
    return json.dumps(request(spans), separators=(",", ":"), ensure_ascii=False).encode() + b"\n"


def as_protobuf_frame(spans: list[Span]) -> bytes:
    from google.protobuf.json_format import ParseDict
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    for span in spans:
        for key in ("traceId", "spanId", "parentSpanId"):
            span[key] = base64.b64encode(bytes.fromhex(span[key])).decode()
    body = ParseDict(request(spans), TracesData()).SerializeToString()
    return struct.pack(">I", len(body)) + body


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="a .jsonl or .pb file")
    parser.add_argument("--spans", type=int, default=100_000, help="at least this many spans")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--one-run", action="store_true", help="put all spans in a single run")
    args = parser.parse_args()

    encode = as_protobuf_frame if args.out.suffix == ".pb" else as_json_line
    totals: Counter[str] = Counter()
    with args.out.open("wb") as out:
        for batch in batches(args.spans, args.seed, args.one_run, totals):
            out.write(encode(batch))
    cost = totals.pop("micro_eur") / 1e6
    print(json.dumps({key: int(value) for key, value in totals.items()} | {"cost_eur": cost}))


if __name__ == "__main__":
    main()
