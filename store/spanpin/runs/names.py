"""Short names for spans, models and tools: what is left without the framework's wording."""

import re
from functools import lru_cache

from spanpin.conventions.dialect import AGENT_KINDS
from spanpin.conventions.dialects import monocle
from spanpin.conventions.layout import RUN_KEYS
from spanpin.runs.run import Step
from spanpin.values import as_text, first_of

# A workflow's or a service's name stands on all of its agents.
_AGENT_KEYS = (
    *(key for key in RUN_KEYS["agent"] if "workflow" not in key and key != "service.name"),
    monocle.AGENT_NAME,
)
_OPERATION = re.compile(
    r"^(?:invoke_(?=agent$)|invoke_agent |invoke_workflow |agent_run |execute_task |claude_code\.)"
    r"|\.(?:task|workflow|agent)$"
)
_MODULE_PATH = re.compile(r"^(?:[a-z_]\w*\.)+(?=[A-Z]\w*(?:\.\w+)?$)")
_AROUND_MODEL = re.compile(
    r"^.*/|^(?:[a-z]+\.)+(?=[a-z])"  # a host's path, or Bedrock's region and maker
    r"|[-@]20\d\d-?\d\d-?\d\d(?:-v\d+(?::\d+)?)?$"
)
_MCP_TOOL = re.compile(r"^mcp__(.+?)__")
_MAX_LENGTH = 200


def short_name(step: Step) -> str:
    if step.kind == "tool" and step.tool:
        return short_tool(step.tool)
    if step.kind == "model" and step.model:
        return short_model(step.model)
    return declared_agent(step) or _short_span(step.span.name[:_MAX_LENGTH])


def declared_agent(step: Step) -> str:
    """The name that an agent's span gives its agent, if it does."""
    if step.kind not in AGENT_KINDS:
        return ""
    return as_text(first_of(step.mapped.attributes, *_AGENT_KEYS))[:_MAX_LENGTH]


def short_tool(name: str) -> str:
    return _MCP_TOOL.sub(r"\1:", name[:_MAX_LENGTH])


def short_model(name: str) -> str:
    return _AROUND_MODEL.sub("", name[:_MAX_LENGTH]) or name[:_MAX_LENGTH]


@lru_cache(maxsize=1024)
def _short_span(name: str) -> str:
    short = _MODULE_PATH.sub("", _OPERATION.sub("", name))
    if short.startswith("[") and short.endswith("]"):
        short = short[1:-1]
    return short or name or "(no name)"
