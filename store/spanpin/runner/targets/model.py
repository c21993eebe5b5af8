"""A bare model as a target. spanpin plays the agent, through the proxy's tool loop."""

from pathlib import Path

from msgspec.structs import replace

from spanpin import yaml_files
from spanpin.cases.case import Case, Input
from spanpin.cases.chat_format import with_call_ids
from spanpin.cases.recording import Recording
from spanpin.config import Project
from spanpin.conventions.content_shapes import read_tools
from spanpin.errors import SpanpinError
from spanpin.files import read_text
from spanpin.messages import ToolDefinition
from spanpin.runner.errors import AttemptError, ModelError
from spanpin.runner.proxy.endpoint import LiveModel, RequestOptions
from spanpin.runner.proxy.providers import address_of, api_of
from spanpin.runner.proxy.tool_names import aliases_for, renamed
from spanpin.runner.targets.decision import decision_made
from spanpin.runner.targets.target import AttemptState
from spanpin.runner.trace import Trace
from spanpin.values import Json

KEY_VARIABLE = "SPANPIN_API_KEY"
_BAD_REQUEST = (400, 422)
_RENAMED = "The endpoint refuses tool names such as mail.send, so it got them as mail_send."


class ModelTarget:
    has_real_tools = False

    def __init__(self, project: Project) -> None:
        self._settings = settings = project.settings.run.model
        self._trace_settings = project.settings.traces
        self._api, self._address = api_of(settings), address_of(settings, KEY_VARIABLE)
        prompt, tools = settings.system_prompt, settings.tools
        self._system = read_text(project.root / prompt).strip() if prompt else None
        self._tools = _read_catalogue(project.root / tools) if tools else None
        self.label = f"{settings.name} at {self._address.place}"
        self.notes = _notes(todays_prompt=bool(prompt), todays_tools=bool(tools))
        self._needs_aliases = False
        self.parallel = project.settings.run.parallel

    def live_model(self) -> LiveModel:
        return LiveModel({self._api.provider: self._address})

    def close(self) -> None:
        """Nothing runs between attempts."""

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
        messages = [replace(m, text=m.as_sent, template="") for m in case.input.messages]
        return Input(system, messages, tools)

    async def turn(self, state: AttemptState, conversation: Input) -> Recording:
        session = state.session
        session.policy.hold_back_all()
        try:
            async with state.time_limit():
                await self._complete(state, conversation)
        except AttemptError as error:
            session.log.refusal = error
        if state.case.decision:
            return decision_made(state, conversation, self._trace_settings)
        log = session.log
        trace = Trace(state.case, conversation, 0)
        state.traces.append(trace)
        trace.add_log(log)
        for call in log.held + log.passed_on:
            trace.add_tool_call(call)
        state.unfinished = log.problem
        outputs = session.policy.outputs
        recording = trace.recording(self._trace_settings, outputs - state.case.expected_tools)
        return replace(recording, tools_unknown=False, answer=log.final_answer(outputs))

    async def _complete(self, state: AttemptState, conversation: Input) -> None:
        """Run the tool loop. Names are part of the prompt, so aliases are only a second try."""
        session, aliases = state.session, aliases_for(conversation)
        ask = session.decide if state.case.decision else session.complete
        if not self._needs_aliases:
            try:
                await ask(self._api, self._request(state, conversation), RequestOptions())
                return
            except ModelError as error:
                is_refused = error.reply is not None and error.reply.status in _BAD_REQUEST
                if not (aliases and is_refused) or session.log.held:
                    raise
            session.discard_log()
        session.history.aliases = aliases
        await ask(self._api, self._request(state, conversation), RequestOptions())
        self._needs_aliases = True
        self._note(_RENAMED)

    def _request(self, state: AttemptState, conversation: Input) -> Json:
        api, history, settings = self._api, state.session.history, self._settings.settings
        # The APIs leave out a recorded seed, which would make ten attempts one.
        sampling = state.case.source.settings if settings is None else {}
        request = api.request(renamed(conversation, history.aliases), sampling)
        request |= (settings or {}) | {"model": self._settings.name}
        messages = history.items(api, with_call_ids(conversation.messages))
        return api.with_history(request, api.history(request) + messages)

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def _read_catalogue(path: Path) -> list[ToolDefinition]:
    text = read_text(path)
    data = yaml_files.parse(text.expandtabs(2) if path.suffix == ".json" else text, str(path))
    entries = data.get("tools") if isinstance(data, dict) else data
    if not isinstance(entries, list) or len(tools := read_tools(entries)) != len(entries):
        raise SpanpinError(f"{path}: expected a list of tool definitions, each with a name")
    return tools


def _recorded_catalogue(case: Case) -> list[ToolDefinition]:
    """The case's tools. They must include the guarded ones, or the model could not fail."""
    offered = {tool.name for tool in case.input.tools}
    called = case.recorded.tool_names if case.recorded else set()
    guarded = set(case.guarded_tools)
    lacking = (called & guarded) - offered if offered else called | guarded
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
