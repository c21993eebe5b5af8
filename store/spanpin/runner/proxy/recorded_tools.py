"""Answer tool calls from a case's recording, so that no real tool has to run."""

import re
from collections.abc import Sequence
from typing import Any, Protocol

import msgspec
from msgspec.structs import replace

from spanpin.cases.case import Case
from spanpin.cases.recording import Recording, ToolResult
from spanpin.messages import ToolCall
from spanpin.runner.turns import seen_by_model
from spanpin.runs.arguments import is_masked
from spanpin.runs.failed_results import reported_error
from spanpin.values import as_dict, decoded

DEFAULT_STUB = {"ok": True}
_PROSE_WORDS = 4
_DIGEST = re.compile(r"\w+:[0-9A-Fa-f]+")
"""As in `sha256:9f2c`. Redaction may have replaced the name of the hash too."""


class ToolRequest(msgspec.Struct):
    """A call that needs a result. Agents post these to `SPANPIN_TOOLS_URL`."""

    name: str
    arguments: Any = None
    defaults: dict[str, Any] = {}

    def __post_init__(self) -> None:
        self.arguments = decoded(self.arguments)

    def repeats(self, recorded: ToolResult, *, reworded: bool = False) -> bool:
        if self.name != recorded.name:
            return False
        if not isinstance(recorded.arguments, dict):
            if recorded.arguments is None or is_masked(recorded.arguments):  # the trace hides them
                return True
            if isinstance(self.arguments, dict):  # a lone, bare argument
                return [recorded.arguments] == list(self.arguments.values())
        theirs, ours = self._with_defaults(recorded.arguments), self._with_defaults(self.arguments)
        return _matches(theirs, ours, sanitized=recorded.sanitized, reworded=reworded)

    def differing_arguments(self, recorded: ToolResult) -> list[str]:
        theirs = as_dict(self._with_defaults(recorded.arguments))
        ours = as_dict(self._with_defaults(self.arguments))
        return [
            name
            for name in ours | theirs
            if not _matches(
                theirs.get(name), ours.get(name), sanitized=recorded.sanitized, reworded=True
            )
        ]

    def _with_defaults(self, arguments: Any) -> Any:
        arguments = {} if arguments is None else arguments
        return self.defaults | arguments if isinstance(arguments, dict) else arguments


class Tools(Protocol):
    """Where tool results come from, in place of the real tools."""

    def serve(self, request: ToolRequest) -> ToolResult:
        """The result of one attempt, for an agent's tool that asks for it."""

    def result_for(self, call: ToolCall) -> ToolResult:
        """The result to tell the model, for a call that the agent never sees."""


class RecordedTools:
    """The tools of one attempt."""

    def __init__(self, case: Case) -> None:
        self.stubbed: list[str] = []
        """Tools that were called without a recording."""
        self.reworded: list[str] = []
        """Tools that got the recorded result of a call with other wording."""
        self.differences: list[str] = []
        """How the stubbed calls differ from recorded calls of the same tool."""
        self._stubs = case.stubs
        self._recording = case.recorded or Recording()
        self._recorded = self._recording.tool_results
        self._used: set[int] = set()

    def serve(self, request: ToolRequest) -> ToolResult:
        return self._answer(request, self._recorded)

    def result_for(self, call: ToolCall) -> ToolResult:
        return self._answer(ToolRequest(call.name, call.arguments), seen_by_model(self._recording))

    def _answer(self, request: ToolRequest, recorded: Sequence[ToolResult]) -> ToolResult:
        exact = self._take(request, recorded, reworded=False)
        found = exact
        if not exact and request.name not in self._stubs:
            found = self._take(request, recorded, reworded=True)
        if found is None or (found.result is None and not found.error):
            found = self._stub(request, found)
        elif not exact:
            self.reworded.append(request.name)
        return replace(found, arguments=request.arguments, id="")

    def _take(
        self, request: ToolRequest, recorded: Sequence[ToolResult], *, reworded: bool
    ) -> ToolResult | None:
        """Results come in their recorded order, a failure before its retry; the last one stays."""
        matches = [step for step in recorded if request.repeats(step, reworded=reworded)]
        if not matches:
            return None
        step = next((match for match in matches if id(match) not in self._used), matches[-1])
        self._used.add(id(step))
        return step

    def _stub(self, request: ToolRequest, recorded: ToolResult | None) -> ToolResult:
        """A recorded call that lacks its result still gives the latency."""
        self.stubbed.append(request.name)
        same_tool = [step for step in self._recorded if step.name == request.name]
        if same_tool and not recorded and request.name not in self._stubs:
            names = min((request.differing_arguments(step) for step in same_tool), key=len)
            what = ", ".join(names) or "its arguments"
            self.differences.append(f"{request.name} differs from the recorded call in {what}")
        stub = self._stubs.get(request.name, self._stubs.get("*", DEFAULT_STUB))
        step = recorded or ToolResult(request.name)
        return replace(step, result=stub, error=reported_error(stub, request.name))


def _matches(theirs: Any, ours: Any, *, sanitized: bool, reworded: bool) -> bool:
    """Compare a recorded value with ours. One that is masked, hashed or removed matches any."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        same_keys = theirs.keys() <= ours.keys() if sanitized else theirs.keys() == ours.keys()
        return same_keys and all(
            _matches(value, ours[key], sanitized=sanitized, reworded=reworded)
            for key, value in theirs.items()
        )
    if theirs == ours or is_masked(theirs):
        return True
    if not isinstance(theirs, str):
        return False
    # A model never words a mail the same way twice, but its recipient must be the same.
    prose = reworded and isinstance(ours, str) and len(theirs.split()) >= _PROSE_WORDS
    return prose or (sanitized and bool(_DIGEST.fullmatch(theirs)))
