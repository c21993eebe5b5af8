"""Recognise the tools that only steer an agent and run nothing: hand-offs and structured output.

A wrong guess would let a real tool run, so each rule asks for more than a name.
"""

import re

from spanpin.messages import ToolDefinition

_HANDOFF_NAME = re.compile(r"(?:transfer|hand_?off)(?:_back)?_to_\w+|handoff", re.IGNORECASE)
_AGENTS_SDK_HANDOFF = re.compile(r"Handoff to the .+ agent to handle the request\.")
_LANGGRAPH_HANDOFF = re.compile(r"Ask agent '.+' for help")
_HANDS_OFF = re.compile(
    r"(?i)$|(?:useful for )?(?:transfer|hand|route|delegate|ask|return|go back)"
)
_AGENT_PARAMETERS = {"agent_name", "to_agent"}  # in Google's ADK, Strands and LlamaIndex
_AN_AGENT = re.compile(r"(?i)agent|assistant|transfer_back|^hand_?off")
_A_PERSON = re.compile(
    r"(?i)human|person|people|live|operator|staff|employee|representative|colleague|team|call\b"
    r"|phone|ticket|queue|escalat|mensch|mitarbeiter|^transfer_to_agents? "
)

_OUTPUT_NAME = re.compile(r"final_answer|final_result(?:_[A-Z]\w*)?")
"""In smolagents and pydantic-ai. `final_result_refund` would be a function, which does run."""
_OUTPUT_DESCRIPTION = re.compile(
    r"The final response which ends this conversation"  # pydantic-ai
    r"|Respond with a JSON object"  # the Vercel AI SDK
    r"|Correctly extracted `"  # instructor
    r"|IMPORTANT: This StructuredOutputTool"  # Strands
)
_CLASS_NAME = re.compile(r"(?:[A-Z][a-z0-9]+)*?(?P<last>[A-Z][a-z0-9]+)")
_OUTPUT_NOUNS = {
    "Analysis", "Answer", "Assessment", "Classification", "Decision", "Details", "Entities",
    "Evaluation", "Extraction", "Format", "Grade", "Info", "Intent", "Outcome", "Output", "Plan",
    "Reply", "Resolution", "Response", "Result", "Route", "Router", "Schema", "Score", "Sentiment",
    "Summary", "Triage", "Verdict",
}  # fmt: skip
_ACTING_VERB = re.compile(
    r"(?:Add|Apply|Approve|Book|Buy|Cancel|Change|Charge|Close|Create|Deactivate|Delete|Deploy"
    r"|Edit|Email|Erase|Execute|Fetch|Get|Issue|Log|Mail|Notify|Pay|Post|Publish|Record|Refund"
    r"|Remove|Reset|Run|Save|Send|Set|Store|Submit|Transfer|Update|Upgrade|Write)s?(?![a-z])"
)


def is_handoff(tool: ToolDefinition, *, trust_name: bool) -> bool:
    """Without `trust_name`, only the Agents SDK's own description will do."""
    if _AGENTS_SDK_HANDOFF.match(tool.description):
        return True
    if not (trust_name and _HANDOFF_NAME.fullmatch(tool.name)):
        return False
    if _LANGGRAPH_HANDOFF.match(tool.description):
        return True
    if not _HANDS_OFF.match(tool.description):
        return False
    parameters = parameter_names(tool)
    if parameters & _AGENT_PARAMETERS:
        return not _A_PERSON.search(tool.description.partition(".")[0])
    text = f"{tool.name} {tool.description}"
    return not parameters and bool(_AN_AGENT.search(text)) and not _A_PERSON.search(text)


def is_output(tool: ToolDefinition, *, must_call: bool) -> bool:
    """Whether the tool's arguments are simply the model's answer."""
    if _ACTING_VERB.match(tool.description):
        return False
    if _OUTPUT_NAME.fullmatch(tool.name) or _OUTPUT_DESCRIPTION.match(tool.description):
        return True
    # LangChain forces a call, and names the tool after the schema's class.
    class_name = _CLASS_NAME.fullmatch(tool.name)
    is_noun = class_name is not None and class_name["last"] in _OUTPUT_NOUNS
    return must_call and is_noun and not _ACTING_VERB.match(tool.name)


def might_be_either(tool: ToolDefinition, *, must_call: bool) -> bool:
    """Whether a tool that is not recognised deserves a hint in the report."""
    if _HANDOFF_NAME.fullmatch(tool.name):
        return not _A_PERSON.search(tool.name)
    return tool.name.startswith("final_") or (must_call and bool(_CLASS_NAME.fullmatch(tool.name)))


def parameter_names(tool: ToolDefinition) -> set[str]:
    return set(tool.parameters.get("properties") or ())
