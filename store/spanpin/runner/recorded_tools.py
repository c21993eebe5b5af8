"""Tool calls answered from a case's recording, so that no real tool has to run."""

import time
from typing import Any, Literal

import msgspec

from spanpin.cases.case import Case
from spanpin.cases.recording import ToolResult
from spanpin.conventions.envelopes import reported_error
from spanpin.conventions.values import decoded
from spanpin.runner.loopback import Reply, json_reply
from spanpin.runs.aim import is_masked

DEFAULT_STUB = {"ok": True}
_PROSE_WORDS = 4

Origin = Literal["recorded", "reworded", "stub"]


class Call(msgspec.Struct):
    """What an agent posts to `SPANPIN_TOOLS_URL`."""

    name: str
    arguments: Any = None
    defaults: dict[str, Any] = {}

    def __post_init__(self) -> None:
        self.arguments = decoded(self.arguments)

    def repeats(self, recorded: ToolResult, *, reworded: bool = False) -> bool:
        if self.name != recorded.name:
            return False
        if recorded.arguments is None or is_masked(recorded.arguments):  # the trace hides them
            return True
        if not isinstance(recorded.arguments, dict) and isinstance(self.arguments, dict):
            return [recorded.arguments] == list(self.arguments.values())  # a lone, bare argument
        theirs, ours = (
            self.defaults | arguments if isinstance(arguments, dict) else arguments
            for arguments in (recorded.arguments, self.arguments or {})
        )
        return _same_but_for_prose(theirs, ours) if reworded else theirs == ours


class Served(msgspec.Struct):
    step: ToolResult
    origin: Origin
    time_ns: int = msgspec.field(default_factory=time.time_ns)


class RecordedTools:
    """The tools of one attempt."""

    def __init__(self, case: Case) -> None:
        self.served: list[Served] = []
        self._stubs = case.stubs
        self._recorded = case.recorded.tool_results if case.recorded else []
        self._used: set[int] = set()

    def serve(self, call: Call) -> ToolResult:
        found, origin = self._find(call)
        step = msgspec.structs.replace(found, arguments=call.arguments, id="")
        self.served.append(Served(step, origin))
        return step

    def names(self, origin: Origin) -> list[str]:
        return [each.step.name for each in self.served if each.origin == origin]

    def handle(self, path: str, body: dict[str, Any]) -> Reply:
        return tool_reply(self.serve(msgspec.convert(body, Call)))

    def _find(self, call: Call) -> tuple[ToolResult, Origin]:
        stubbed = call.name in self._stubs
        if found := self._take(call, reworded=False, needs_result=stubbed):
            return found, "recorded"
        if not stubbed and (found := self._take(call, reworded=True, needs_result=False)):
            return found, "reworded"
        stub = self._stubs.get(call.name, self._stubs.get("*", DEFAULT_STUB))
        return ToolResult(call.name, result=stub, error=reported_error(stub)), "stub"

    def _take(self, call: Call, *, reworded: bool, needs_result: bool) -> ToolResult | None:
        """Results come in their recorded order, a failure before its retry; the last one stays."""
        matches = [
            position
            for position, step in enumerate(self._recorded)
            if call.repeats(step, reworded=reworded)
            and (step.result is not None or step.error or not needs_result)
        ]
        if not matches:
            return None
        position = next((each for each in matches if each not in self._used), matches[-1])
        self._used.add(position)
        return self._recorded[position]


def tool_reply(step: ToolResult) -> Reply:
    """`error` is for a tool that threw. One that returned its failure returns it again."""
    thrown = "" if reported_error(step.result) else step.error
    return json_reply({"result": step.result, "error": thrown})


def _same_but_for_prose(theirs: Any, ours: Any) -> bool:
    """A model never words a mail the same way twice, but its recipient must be the same."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return theirs.keys() == ours.keys() and all(
            _same_but_for_prose(value, ours[key]) for key, value in theirs.items()
        )
    if isinstance(theirs, str) and isinstance(ours, str):
        return theirs == ours or len(theirs.split()) >= _PROSE_WORDS
    return bool(theirs == ours)
