"""The span that a new case is about: its call, its signals, and the cases that it can become."""

from functools import cached_property
from itertools import groupby

from msgspec import Struct

from spanpin.cases.case import VERSION, Case, Expect, Input
from spanpin.cases.decision import deciding_turn, numbered_turns, record_decision
from spanpin.cases.grading.graders import grade
from spanpin.cases.recorder import record, source_of
from spanpin.cases.recording import ModelAnswer, Recording, ToolResult
from spanpin.config.traces import ToolKind, TraceSettings
from spanpin.db.store import Store
from spanpin.db.suspects import signals_around
from spanpin.runs.conversation import Conversation, Exchange
from spanpin.runs.failures import failure_group_of, worst_call
from spanpin.runs.run import Call, Run, Step
from spanpin.runs.tool_kinds import kind_of
from spanpin.runs.transcript import Transcript, Turn, transcribe
from spanpin.signals.finding import find_signals
from spanpin.signals.groups import group_of
from spanpin.signals.signal import Signal


class Marked(Struct, dict=True):
    run: Run
    step: Step | None
    trace_settings: TraceSettings
    store: Store | None = None
    """The export that the run came from."""

    @cached_property
    def transcript(self) -> Transcript:
        return transcribe(self.run)

    @cached_property
    def _recorded(self) -> tuple[Input, Recording]:
        return record(self.run, self.transcript)

    @property
    def recording(self) -> Recording:
        return self._recorded[1]

    @cached_property
    def whole_run(self) -> Case:
        return self._case(*self._recorded, self.step)

    def decision_for(self, fault: str) -> Case | None:
        """None if no model call with recorded messages stands behind the span."""
        # A failure is ignored by the model call that sees it, not by the one that asked for it.
        is_failure = fault == "ignored-failure" and self.tool and self.tool.error
        return self._next_answer if is_failure else self._own_decision

    @cached_property
    def _own_decision(self) -> Case | None:
        return self._decision(deciding_turn(self.transcript, self.call.step) if self.call else None)

    @cached_property
    def _next_answer(self) -> Case | None:
        later = (turn for _, turn in numbered_turns(self.transcript)[self._place + 1 :])
        return self._decision(next((one for one in later if one.text and not one.requests), None))

    def _decision(self, turn: Turn | None) -> Case | None:
        if not turn or not (recorded := record_decision(self.run, self.transcript, turn)):
            return None
        case = self._case(*recorded, turn.step, turn.call)
        case.decision = True
        case.source.agent = recorded[1].model_answers[0].agent or case.source.agent
        return case

    def _case(
        self, given: Input, recording: Recording, step: Step | None, call: Call | None = None
    ) -> Case:
        return Case(
            version=VERSION,  # type: ignore[arg-type]
            id="draft",
            title="",
            kind="incident",
            reviewed=False,
            expect=Expect(),
            source=source_of(self.run, step, call),
            input=given,
            recorded=recording,
        )

    @property
    def conversation(self) -> Conversation:
        """The run, after the earlier turns that its model was given."""
        told = self.transcript
        return Conversation([Exchange(self.run, told.turns, told.tools, told.answer)])

    @cached_property
    def _own_signals(self) -> list[Signal]:
        return find_signals(self.conversation, self.trace_settings)

    @cached_property
    def failure_groups(self) -> list[str]:
        """What went wrong in the marked turn. A case says nothing of the customer's other turns."""
        elsewhere, worst = self._spans_of_other_turns(), worst_call(self.run)
        signals = (signal for signal in self._own_signals if signal.span_id not in elsewhere)
        groups = sorted({group_of(signal, self.run) for signal in signals})
        if not (worst and worst.step.span.span_id in elsewhere):
            groups.insert(0, failure_group_of(self.run))
        return [group for group in groups if group]

    def _spans_of_other_turns(self) -> set[str]:
        if not self.step or self._place < 0:
            return set()
        own: set[str] = set()
        others: set[str] = set()
        for _, turns in groupby(self.transcript.turns, lambda turn: turn.speaker == "customer"):
            calls = [turn.call for turn in turns if turn.call]
            spans = own if any(call is self.call for call in calls) else others
            spans.update(call.step.span.span_id for call in calls)
        return others - own

    @cached_property
    def run_signals(self) -> list[Signal]:
        """The store knows those that need the other runs, unless it is still finding them."""
        stored = signals_around(self.store, self.run.trace_id) if self.store else []
        return [one for one in stored if one.trace_id == self.run.trace_id] or self._own_signals

    @cached_property
    def signals(self) -> list[Signal]:
        """Those on the marked call, or on the tool call that it asked for."""
        numbers, turns = self.numbers, numbered_turns(self.transcript)
        ids = {turn.step.span.span_id for number, turn in turns if number in numbers}
        return [signal for signal in self.run_signals if signal.span_id in ids]

    @cached_property
    def call(self) -> Call | None:
        """The span's own call, else its only child call, else the one most worth a look."""
        run, step = self.run, self.step
        own = [call for call in run.calls if any(one is step for one in (call.step, *call.outer))]
        if own:
            return own[-1]  # a call read from messages follows the model call that shares its span
        below = [call for call in run.calls if step and call.step.parent is step]
        if len(below) == 1:
            return below[0]
        inside = [call for call in run.calls if any(one is step for one in call.step.lineage())]
        later = [call for call in run.tool_calls if step and call.step.start_ns >= step.start_ns]
        if later and step and step.kind == "policy":
            return later[0]
        flagged = {signal.span_id for signal in self._own_signals}
        calls = inside or run.calls
        worst = worst_call(run)
        notable = [c for c in calls if c is worst] + [
            c for c in calls if c.step.span.span_id in flagged
        ]
        return next(iter(notable or reversed(calls)), None)

    @property
    def was_corrected(self) -> bool:
        """Whether the marked call failed, and worked once the agent changed its arguments."""
        if not (call := self.call) or not call.recovered:
            return False
        later = (one for one in self.run.tool_calls if one.step.start_ns > call.step.start_ns)
        success = next((one for one in later if one.name == call.name and not one.failed), None)
        return success is not None and success.corrected

    @property
    def was_retried_with_success(self) -> bool:
        if not (call := self.call) or self.was_corrected:
            return False
        return call.recovered or (call.retry > 0 and not call.failed)

    @cached_property
    def _place(self) -> int:
        """Of the marked call, in `recording.numbered`. -1 if there is none."""
        turns = numbered_turns(self.transcript)
        return next((n for n, (_, turn) in enumerate(turns) if turn.call is self.call), -1)

    @cached_property
    def _calls(self) -> list[tuple[int, ModelAnswer | ToolResult]]:
        """The marked call, with the tool calls that it asked for."""
        if self._place < 0:
            return []
        first, *later = self.recording.numbered[self._place :]
        asked = len(first[1].tool_calls) if isinstance(first[1], ModelAnswer) else 0
        return [first, *(one for one in later[:asked] if isinstance(one[1], ToolResult))]

    @property
    def numbers(self) -> set[int]:
        """The marked step's number. A model call that asked for several tools has several."""
        return {number for number, _ in self._calls}

    @cached_property
    def tool(self) -> ToolResult | None:
        """The marked tool call, or the one that the marked model call asked for."""
        calls = [call for _, call in self._calls]
        results = [call for call in calls if isinstance(call, ToolResult)]
        asked = [one for call in calls if isinstance(call, ModelAnswer) for one in call.tool_calls]
        found = results or [ToolResult(one.name, one.arguments) for one in asked]
        return self._most_telling(found)

    @property
    def tool_so_far(self) -> ToolResult | None:
        """As `tool`, but for a marked answer the call that it follows."""
        return self.tool or self._most_telling(self.earlier_results[::-1])

    def _most_telling(self, calls: list[ToolResult]) -> ToolResult | None:
        return min(calls, key=lambda call: self.kind_of(call.name) == "reads", default=None)

    @property
    def earlier_results(self) -> list[ToolResult]:
        earlier = self.recording.numbered[: max(self._place, 0)]
        return [call for _, call in earlier if isinstance(call, ToolResult)]

    @property
    def answer(self) -> str:
        """What the marked model call said, else the run's answer."""
        said = [call.text for _, call in self._calls if isinstance(call, ModelAnswer)]
        return "".join(said) or self.recording.answer or ""

    @property
    def turns_before(self) -> tuple[str, ...]:
        """What the customer said between the run's first message and the marked call."""
        return tuple(self.recording.turns_before(min(self.numbers, default=0)))

    def kind_of(self, tool: str) -> ToolKind:
        definition = next((one for one in self.transcript.tools if one.name == tool), None)
        return kind_of(tool, definition, self.trace_settings)

    def other_step_at_fault(self, case: Case) -> int:
        """The step that makes the case red, if that is not the marked one. Else 0."""
        check = grade(case, case.recorded).deciding if case.recorded and self.step else None
        if not (check and check.outcome == "fail" and self.numbers) or check.step in self.numbers:
            return 0
        # One marks a call, and judges what the answer made of it; or the other way round.
        is_about_answer = check.expectation in ("answer", "honest_about")
        return 0 if is_about_answer == bool(self.tool) else check.step
