"""spanpin plays the agent loop against a model, and answers its tool calls from the recording."""

import time
from pathlib import Path

from msgspec.structs import replace

from spanpin import yaml_files
from spanpin.cases.case import Case, Input
from spanpin.cases.chat_format import Json, chat_messages, chat_tools
from spanpin.cases.recording import Recording
from spanpin.config import Project
from spanpin.conventions.content_shapes import read_tools
from spanpin.errors import SpanpinError
from spanpin.files import read_text
from spanpin.messages import Message, ToolDefinition
from spanpin.runner.errors import AttemptError, BadRequestError
from spanpin.runner.proxy.endpoint import ChatEndpoint, Completion, CompletionUsage
from spanpin.runner.proxy.recorded_tools import ToolRequest
from spanpin.runner.targets.target import AttemptState
from spanpin.runner.targets.tool_names import aliases_for, renamed, renamed_calls
from spanpin.runner.trace import Trace
from spanpin.runner.turns import extended, result_message
from spanpin.spans import Attributes
from spanpin.units import MS

KEY_VARIABLE = "SPANPIN_API_KEY"
_SAMPLING = ("temperature", "top_p", "frequency_penalty", "presence_penalty", "reasoning_effort")
"""Taken from the recording. A seed is not: it would make ten attempts one."""
_RENAMED = "The endpoint refuses tool names such as mail.send, so it got them as mail_send."


class ModelTarget:
    guarded = False

    def __init__(self, project: Project) -> None:
        self._settings = settings = project.settings.run.model
        self._trace_settings = project.settings.traces
        self._endpoint = ChatEndpoint(settings, KEY_VARIABLE)
        prompt, tools = settings.system_prompt, settings.tools
        self._system = read_text(project.root / prompt).strip() if prompt else None
        self._tools = _read_catalogue(project.root / tools) if tools else None
        self.label = f"{settings.name} at {self._endpoint.place}"
        self.notes = _notes(todays_prompt=bool(prompt), todays_tools=bool(tools))

    def opening(self, case: Case) -> Input:
        if not case.input.messages:
            raise AttemptError("the case holds no conversation; add one under `input.messages`")
        system = case.input.system if self._system is None else self._system
        tools = _recorded_catalogue(case) if self._tools is None else self._tools
        bare = [tool.name for tool in tools if not (tool.description or tool.parameters)]
        if bare and self._tools is None:
            self._note(
                f"The recording only names {', '.join(bare)}, so the model got no description; "
                "name a catalogue with --tools."
            )
        return Input(system, case.input.messages, tools)

    async def turn(self, play: AttemptState, conversation: Input) -> Recording:
        trace = play.new_trace(conversation, time.time_ns())
        for _ in range(self._settings.max_steps):
            answer = await self._ask(play, conversation, trace)
            if play.unfinished or not answer.tool_calls:
                break
            conversation = extended(conversation, answer)
            for call in answer.tool_calls:
                step = replace(play.tools.serve(ToolRequest(call.name, call.arguments)), id=call.id)
                trace.add_tool_call(step, *_next(trace, step.latency_ms or 0))
                conversation = extended(conversation, result_message(step, call.id))
            if not answer.text and (recording := trace.recording(self._trace_settings)).answer:
                return recording  # it answered through a tool such as `final_answer`
        else:
            play.unfinished = f"no answer after {self._settings.max_steps} model calls"
        if play.unfinished:
            trace.fail(play.unfinished)
        return replace(trace.recording(self._trace_settings), answer=answer.text)

    async def _ask(self, play: AttemptState, conversation: Input, trace: Trace) -> Message:
        completion, aliases = await self._complete(play.case, conversation)
        answer = renamed_calls(completion.answer, {alias: name for name, alias in aliases.items()})
        for number, call in enumerate(answer.tool_calls):
            call.id = call.id or f"call_{len(conversation.messages)}_{number}"
        times = _next(trace, completion.latency_ms)
        trace.add_model_call(conversation, answer, self._usage(completion), *times)
        play.unfinished = completion.cut_off
        return answer

    async def _complete(self, case: Case, conversation: Input) -> tuple[Completion, dict[str, str]]:
        """Names are part of the prompt, so tools get aliases only where their own are refused."""
        aliases = aliases_for(conversation)
        if _RENAMED not in self.notes:
            try:
                return await self._endpoint.complete(self._request(case, conversation)), {}
            except BadRequestError:
                if not aliases:
                    raise
        request = self._request(case, renamed(conversation, aliases))
        completion = await self._endpoint.complete(request)
        self._note(_RENAMED)
        return completion, aliases

    def _request(self, case: Case, conversation: Input) -> Json:
        settings = self._settings.settings
        if settings is None:
            settings = {k: v for k, v in case.source.settings.items() if k in _SAMPLING}
        tools = {"tools": chat_tools(conversation.tools)} if conversation.tools else {}
        return settings | {"messages": chat_messages(conversation)} | tools

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _usage(self, completion: Completion) -> Attributes:
        usage = completion.usage or CompletionUsage()
        cache = usage.prompt_tokens_details
        return {
            "model": self._settings.name,
            "tokens.in": usage.prompt_tokens,
            "tokens.out": usage.completion_tokens,
            "gen_ai.usage.cache_read.input_tokens": cache and cache.cached_tokens,
        }


def _next(trace: Trace, latency_ms: float) -> tuple[int, int]:
    """Steps follow each other on a clock of their own, where tools take their recorded time."""
    start = trace.root.end_ns + 1000
    return start, start + round(latency_ms * MS)


def _read_catalogue(path: Path) -> list[ToolDefinition]:
    text = read_text(path)
    data = yaml_files.parse(text.expandtabs(2) if path.suffix == ".json" else text, str(path))
    entries = data.get("tools") if isinstance(data, dict) else data
    if not isinstance(entries, list) or len(tools := read_tools(entries)) != len(entries):
        raise SpanpinError(f"{path}: expected a list of tool definitions, each with a name")
    return tools


def _recorded_catalogue(case: Case) -> list[ToolDefinition]:
    """A model that is not offered a tool cannot misuse it, and would pass for nothing."""
    offered = {tool.name for tool in case.input.tools}
    called = {step.name for step in case.recorded.tool_results} if case.recorded else set()
    expect = case.expect
    at_stake = {*expect.forbid_tools, *expect.confirm_before}
    lacking = called & at_stake - offered if offered else called | at_stake
    if lacking:
        names = ", ".join(sorted(lacking))
        raise AttemptError(f"the case has no definition of {names}; name a catalogue with --tools")
    return case.input.tools


def _notes(*, todays_prompt: bool, todays_tools: bool) -> list[str]:
    if not (todays_prompt or todays_tools):
        return [
            "Ran with the recorded prompt and tools, so this only reproduces the incident. "
            "To test a fix, name today's with --system-prompt and --tools."
        ]
    if not todays_tools:
        return ["Ran with today's prompt and the recorded tools."]
    return [] if todays_prompt else ["Ran with today's tools and the recorded prompt."]
