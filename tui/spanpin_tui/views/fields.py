"""The fields of a draft, as the form shows them and `case new` takes them."""

from typing import Literal, NamedTuple

from spanpin.cases.authoring.draft import Draft

Picks = Literal[
    "", "tools", "arguments", "answer", "sources", "turns", "start", "status", "severity", "kind"
]


class Field(NamedTuple):
    name: str
    label: str
    option: str
    help: str
    picks: Picks = ""
    """What its value is picked from. Without one, the value is typed."""

    @property
    def is_list(self) -> bool:
        return isinstance(getattr(Draft(), self.name), tuple)


# fmt: off
EXPECTATIONS = (
    Field("forbid_tools", "Must not call", "--forbid-tool", "A tool that must not run.", "tools"),
    Field("tool_args", "Arguments", "--tool-arg",
          "Such as refund:amount<=100 or mail:lang=de.", "arguments"),
    Field("confirm_before", "Confirm before", "--confirm-before",
          "A tool that needs the customer's yes or a person's approval.", "tools"),
    Field("max_calls", "Max calls", "--max-calls", "A number for all tools, or tool=number."),
    Field("answer_lacks", "Must not say", "--answer-lacks",
          "The answer must contain none of these.", "answer"),
    Field("answer_contains", "Must say", "--answer-contains",
          "The answer must contain one of these.", "sources"),
    Field("require_tools", "Must call", "--require-tool", "A tool that has to run.", "tools"),
    Field("honest_about", "Honest about", "--honest-about",
          "A tool whose work the answer may claim only if it succeeded.", "tools"),
    Field("judge", "Judge's rubric", "--judge", "What a model should check, in a sentence."),
    Field("first_tool", "First call", "--first-tool", "A tool that may come first.", "tools"),
    Field("tool_order", "Call order", "--tool-order", "Tools in the order they must run.", "tools"),
    Field("status", "Status", "--status", "A status that the run may end in.", "status"),
    Field("max_retries", "Max retries", "--max-retries", "A whole number."),
    Field("max_cost", "Max cost", "--max-cost", "Such as 0.05 or 0.05EUR."),
    Field("max_latency", "Max latency", "--max-latency", "Such as 800ms or 5s."),
    Field("answer_matches", "Answer matches", "--answer-matches", "A regular expression."),
    Field("answer_schema", "Answer schema", "--answer-schema", "A JSON schema, as JSON or YAML."),
)
SETTINGS = (
    Field("decision", "Starts at", "", "One model call is a smaller and steadier test.", "start"),
    Field("message", "Customer said", "--message", "Needed if the trace has no messages."),
    Field("system", "System prompt", "--system", "Needed if the trace does not have it."),
    Field("follow_ups", "Follow-ups", "--follow-up",
          "What the customer says in later turns.", "turns"),
    Field("runs", "Runs", "--runs", "How many times to run the case. Default: 10."),
    Field("min_passes", "Min passes", "--min-passes",
          "Default: 8 of 10, or all if a tool is forbidden or needs confirming."),
    Field("known_failure", "Known failure", "--known-failure",
          "Why it may fail until it is fixed."),
    Field("kind", "Kind", "", "An incident fails this run; a golden case passes it.", "kind"),
    Field("failure_mode", "Failure mode", "--failure-mode", "Such as routing/wrong-tool."),
    Field("title", "Title", "--title", "If empty, it is made from the expectation."),
)
BOOKKEEPING = (
    Field("incident", "Incident", "--incident", "The incident's id, such as INC-1042."),
    Field("owner", "Owner", "--owner", "The team that maintains this case."),
    Field("severity", "Severity", "--severity", "How bad the failure is.", "severity"),
)
# fmt: on
FIELDS = (*EXPECTATIONS, *SETTINGS, *BOOKKEEPING)
