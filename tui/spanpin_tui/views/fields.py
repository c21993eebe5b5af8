"""The fields of a draft, as the form shows them and `case new` takes them."""

from typing import Literal, NamedTuple

from spanpin.cases.authoring.draft import Draft


class Field(NamedTuple):
    name: str
    label: str
    option: str
    help: str
    picks: Literal["", "tools", "status", "severity", "kind"] = ""
    """The list that its value is picked from. Without one, the value is typed."""
    common: bool = False
    """Whether the form shows it before "More" is opened."""

    @property
    def is_list(self) -> bool:
        return isinstance(getattr(Draft(), self.name), tuple)


def _common(*details: str) -> Field:
    return Field(*details)._replace(common=True)  # type: ignore[arg-type]


# fmt: off
FIELDS = (
    _common("incident", "Incident", "--incident", "The incident's id, such as INC-1042."),
    _common("failure_mode", "Failure mode", "--failure-mode", "Such as routing/wrong-tool."),
    _common("title", "Title", "--title", "If empty, it is made from the expectation."),
    _common("severity", "Severity", "--severity", "How bad the failure is.", "severity"),
    _common("owner", "Owner", "--owner", "The team that maintains this case."),
    _common("kind", "Kind", "", "An incident fails this run; a golden case passes it.", "kind"),
    _common("message", "Customer said", "--message", "Needed if the trace has no messages."),
    _common("system", "System prompt", "--system", "Needed if the trace does not have it."),
    _common("forbid_tools", "Must not call", "--forbid-tool", "A tool that must not run.", "tools"),
    _common("require_tools", "Must call", "--require-tool", "A tool that has to run.", "tools"),
    _common("first_tool", "First call", "--first-tool", "A tool that may come first.", "tools"),
    _common("confirm_before", "Confirm before", "--confirm-before",
            "A tool that needs the customer's yes or a person's approval.", "tools"),
    _common("judge", "Judge's rubric", "--judge", "What a model should check, in a sentence."),
    Field("tool_order", "Call order", "--tool-order", "Tools in the order they must run.", "tools"),
    Field("tool_args", "Arguments", "--tool-arg", "Such as refund:amount<=100 or mail:lang=de."),
    Field("max_calls", "Max calls", "--max-calls", "A number for all tools, or tool=number."),
    Field("status", "Status", "--status", "A status that the run may end in.", "status"),
    Field("max_retries", "Max retries", "--max-retries", "A whole number."),
    Field("max_cost", "Max cost", "--max-cost", "Such as 0.05 or 0.05EUR."),
    Field("max_latency", "Max latency", "--max-latency", "Such as 800ms or 5s."),
    Field("answer_contains", "Answer contains", "--answer-contains",
          "The answer must contain one of these."),
    Field("answer_lacks", "Answer lacks", "--answer-lacks",
          "The answer must contain none of these."),
    Field("answer_matches", "Answer matches", "--answer-matches", "A regular expression."),
    Field("answer_schema", "Answer schema", "--answer-schema", "A JSON schema, as JSON or YAML."),
    Field("follow_ups", "Follow-ups", "--follow-up", "What the customer says in later turns."),
    Field("runs", "Runs", "--runs", "How many times to run the case. Default: 10."),
    Field("min_passes", "Min passes", "--min-passes",
          "Default: 8 of 10, or all if a tool is forbidden or needs confirming."),
    Field("known_failure", "Known failure", "--known-failure",
          "Why it may fail until it is fixed."),
)
# fmt: on
