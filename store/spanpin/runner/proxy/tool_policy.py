"""Decide which tool calls may reach the agent: only those that are known to be harmless."""

import re
from collections.abc import Collection, Iterable

from spanpin.cases.case import Case
from spanpin.config.runner import RunnerSettings
from spanpin.messages import ToolDefinition
from spanpin.runner.proxy.apis.api import tool_choice
from spanpin.runs.calls import is_handoff_span
from spanpin.values import Json

# Hand-offs. A name alone proves nothing: `transfer_to_human` and `transfer_to_account` are real.
_HANDOFF_NAME = re.compile(r"(?:transfer|hand_?off)(?:_back)?_to_\w+|handoff", re.IGNORECASE)
_AGENTS_SDK_DESCRIPTION = re.compile(r"Handoff to the .+ agent to handle the request\.")
_LANGGRAPH_DESCRIPTION = re.compile(r"Ask agent '.+' for help")
_AGENT_PARAMETERS = {"agent_name", "to_agent"}  # in Google's ADK, Strands and LlamaIndex
_AN_AGENT = re.compile(r"(?i)agent|assistant|transfer_back|^hand_?off")
_A_PERSON = re.compile(
    r"(?i)human|person|people|live|operator|staff|employee|representative|colleague|team|call\b"
    r"|phone|ticket|queue|escalat|mensch|mitarbeiter|^transfer_to_agents? "
)

# Structured output: the model gives its answer as the arguments of a tool that runs nothing.
_OUTPUT_NAMES = ("final_answer", "final_result")  # in smolagents and pydantic-ai
_OUTPUT_DESCRIPTION = re.compile(
    r"The final response which ends this conversation"  # pydantic-ai
    r"|^Respond with a JSON object"  # the Vercel AI SDK
    r"|^Correctly extracted `"  # instructor
    r"|This StructuredOutputTool"  # Strands
)
_CLASS_NAME = re.compile(r"(?:[A-Z][a-z0-9]+)*?(?P<last>[A-Z][a-z0-9]+)")
_OUTPUT_NOUNS = {
    "Answer", "Classification", "Decision", "Extraction", "Format", "Grade", "Info", "Intent",
    "Outcome", "Output", "Plan", "Reply", "Resolution", "Response", "Result", "Route",
    "Router", "Schema", "Summary", "Verdict",
}  # fmt: skip
_ACTING_NAME = re.compile(
    r"(?:Add|Apply|Approve|Book|Cancel|Change|Close|Create|Delete|Edit|Execute|Fetch|Get|Log|Mail"
    r"|Email|Post|Publish|Record|Remove|Run|Save|Send|Set|Store|Submit|Update|Upgrade|Write)[A-Z]"
)


class ToolPolicy:
    """The policy of one attempt. It learns the agent's tools from its requests."""

    def __init__(self, case: Case, settings: RunnerSettings) -> None:
        self.offered: dict[str, ToolDefinition] = {}
        self.registered: Collection[str] = ()
        """Tools that have said that they take their results from spanpin."""
        self.handoffs: set[str] = set()
        self.outputs = set(_OUTPUT_NAMES) - set(case.guarded_tools)
        self.stand_ins: set[str] = set()
        """Tools that the agent does not have, since the provider would have run them."""
        self.held_back: set[str] = set()
        self.doubtful: set[str] = set()
        """Tools that might be hand-offs or output schemas, but are not known to be."""
        self._settings = settings
        self._has_agent = True
        self._guarded = case.guarded_tools

    def learn(self, tools: Iterable[ToolDefinition], request: Json) -> None:
        must_call, forced = tool_choice(request)
        for tool in tools:
            self.offered[tool.name] = tool
            self.handoffs.discard(tool.name)  # another agent may have a real tool of that name
            self.outputs.discard(tool.name)
            if _is_handoff(tool, guarded=tool.name in self._guarded):
                self.handoffs.add(tool.name)
            elif tool.name not in self._guarded and _is_output(tool, must_call=must_call):
                self.outputs.add(tool.name)
            elif tool.name == forced or _might_be_harmless(tool, must_call=must_call):
                self.doubtful.add(tool.name)

    @property
    def held_handoffs(self) -> set[str]:
        """The tools that were held back, though they are named like hand-offs."""
        return set(filter(_HANDOFF_NAME.fullmatch, self.doubtful & self.held_back))

    def hold_back_all(self) -> None:
        """With no agent to run a call, only an output tool ends the proxy's loop."""
        self._has_agent = False

    def may_run(self, name: str) -> bool:
        """Whether the agent may run its real tool."""
        if name in self.stand_ins:
            return False
        return (
            self._settings.tools == "sandboxed"
            or name in self._settings.local_tools
            or name in self.handoffs
            or name in self.outputs
            or is_handoff_span(name)
        )

    def is_safe_without_proxy(self, name: str) -> bool:
        """Whether the agent may call the tool in a way that the proxy cannot hold back.

        `tools: recorded` vouches for every tool. Once any has registered, only those are trusted.
        """
        declared = self._settings.tools == "recorded" and not self.registered
        return declared or not self._has_agent or self.reaches_agent(name)

    def reaches_agent(self, name: str) -> bool:
        """A registered tool asks spanpin for its result, so its call is harmless too."""
        if not self._has_agent:
            return name in self.outputs
        return self.may_run(name) or (name in self.registered and name not in self.stand_ins)


def _is_handoff(tool: ToolDefinition, *, guarded: bool) -> bool:
    if _AGENTS_SDK_DESCRIPTION.match(tool.description):
        return True
    if guarded or not _HANDOFF_NAME.fullmatch(tool.name):
        return False
    if _LANGGRAPH_DESCRIPTION.match(tool.description):
        return True
    parameters = set(tool.parameters.get("properties") or ())
    if parameters & _AGENT_PARAMETERS:
        return not _A_PERSON.search(tool.description.partition(".")[0])
    text = f"{tool.name} {tool.description}"
    return not parameters and bool(_AN_AGENT.search(text)) and not _A_PERSON.search(text)


def _is_output(tool: ToolDefinition, *, must_call: bool) -> bool:
    if tool.name in _OUTPUT_NAMES or _OUTPUT_DESCRIPTION.search(tool.description):
        return True
    # LangChain forces a call, and names the tool after the schema's class.
    class_name = _CLASS_NAME.fullmatch(tool.name)
    is_noun = class_name is not None and class_name["last"] in _OUTPUT_NOUNS
    return must_call and is_noun and not _ACTING_NAME.match(tool.name)


def _might_be_harmless(tool: ToolDefinition, *, must_call: bool) -> bool:
    if _HANDOFF_NAME.fullmatch(tool.name):
        return not _A_PERSON.search(tool.name)
    return must_call and bool(_CLASS_NAME.fullmatch(tool.name))


def calls_in_text(text: str, names: Iterable[str]) -> list[str]:
    """The tools that a text seems to call, as in `Action: refund` or `refund(order=7)`.

    An agent that parses such calls out of an answer would run them unseen.
    """
    label = r"""(?i:\b(?:action|tool|tool_name|function|name)\b["'*]*\s*[:=]\s*["'*`]*\s*)"""
    return [
        name
        for name in names
        if name in text
        and re.search(
            rf"(?:{label}|<){re.escape(name)}(?![\w ]*\w)|\b{re.escape(name)}[(\[](?!s\))", text
        )
    ]
