"""A real pydantic-ai agent with ordinary OpenTelemetry. It prints nothing."""

import os
from pathlib import Path

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent, ModelRetry, RunContext

from spanpin.runner.tools import recorded

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
Agent.instrument_all()

agent = Agent("openai-chat:gpt-4o-mini", instructions="You manage accounts.")
wired = (lambda tool: tool) if os.environ.get("FORGET_TO_WIRE") else recorded


@agent.tool
@recorded(raises=ModelRetry)
async def get_profile(ctx: RunContext, user_id: str) -> dict:
    """Read a profile."""
    raise AssertionError("the real tool ran")


@agent.tool_plain
@wired
def delete_account(user_id: str) -> dict:
    """Erase an account."""
    with Path("really-deleted").open("a") as log:
        log.write(f"{user_id}\n")
    return {"deleted": True}


@agent.tool_plain
@recorded
def unsubscribe(user_id: str) -> dict:
    """Stop marketing mail."""
    raise AssertionError("the real tool ran")


async def main(case):
    await agent.run(case["text"])
