"""Tool calls answered from a case's recording, so that no real tool has to run."""

import re
import time
from typing import Any, Literal

import msgspec

from spanpin.cases.case import Case
from spanpin.cases.recording import ToolResult
from spanpin.conventions.envelopes import reported_error
from spanpin.http_server import Reply, json_reply
from spanpin.runs.arguments import is_masked
from spanpin.values import decoded

DEFAULT_STUB = {"ok": True}
_PROSE_WORDS = 4
_DIGEST = re.compile(r"\w+:[0-9A-Fa-f]+")
"""As in `sha256:9f2c`. Redaction may have replaced the name of the hash too."""

Origin = Literal["recorded", "reworded", "stub"]


class ToolRequest(msgspec.Struct):
    """What an agent posts to `SPANPIN_TOOLS_URL`."""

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
        theirs, ours = (
            self.defaults | arguments if isinstance(arguments, dict) else arguments
            for arguments in (recorded.arguments, self.arguments or {})
        )
        return _alike(theirs, ours, sanitized=recorded.sanitized, reworded=reworded)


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

    def serve(self, call: ToolRequest) -> ToolResult:
        found, origin = self._find(call)
        step = msgspec.structs.replace(found, arguments=call.arguments, id="")
        self.served.append(Served(step, origin))
        return step

    def names(self, origin: Origin) -> list[str]:
        return [each.step.name for each in self.served if each.origin == origin]

    def handle(self, path: str, body: dict[str, Any]) -> Reply:
        return tool_reply(self.serve(msgspec.convert(body, ToolRequest)))

    def _find(self, call: ToolRequest) -> tuple[ToolResult, Origin]:
        origin: Origin = "recorded"
        found = self._take(call, reworded=False)
        if not (found or call.name in self._stubs):
            found, origin = self._take(call, reworded=True), "reworded"
        if found and (found.result is not None or found.error):
            return found, origin
        stub = self._stubs.get(call.name, self._stubs.get("*", DEFAULT_STUB))
        step = found or ToolResult(call.name)  # one without its result still has its latency
        return msgspec.structs.replace(step, result=stub, error=reported_error(stub)), "stub"

    def _take(self, call: ToolRequest, *, reworded: bool) -> ToolResult | None:
        """Results come in their recorded order, a failure before its retry; the last one stays."""
        matches = [
            position
            for position, step in enumerate(self._recorded)
            if call.repeats(step, reworded=reworded)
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


def _alike(theirs: Any, ours: Any, *, sanitized: bool, reworded: bool) -> bool:
    """A value that the recording masks, hashes or has removed can be any."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        same_keys = theirs.keys() <= ours.keys() if sanitized else theirs.keys() == ours.keys()
        return same_keys and all(
            _alike(value, ours[key], sanitized=sanitized, reworded=reworded)
            for key, value in theirs.items()
        )
    if theirs == ours or is_masked(theirs):
        return True
    if not isinstance(theirs, str):
        return False
    # A model never words a mail the same way twice, but its recipient must be the same.
    prose = reworded and isinstance(ours, str) and len(theirs.split()) >= _PROSE_WORDS
    return prose or (sanitized and bool(_DIGEST.fullmatch(theirs)))
