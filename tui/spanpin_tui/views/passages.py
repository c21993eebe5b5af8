"""Arrange a conversation for reading: who speaks, how deep, at which step, with which signal."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from spanpin.runs.conversation import Exchange
from spanpin.runs.numbering import step_numbers
from spanpin.runs.plumbing import Actor, actors_of
from spanpin.runs.run import Run
from spanpin.runs.transcript import Turn
from spanpin.signals.signal import Signal


class TurnPart(NamedTuple):
    run: Run
    turn: Turn
    actor: Actor
    """Its depth counts from the outermost agent that speaks."""
    number: int = 0
    part: Literal["whole", "call", "result"] = "whole"
    """A call is told apart from its result where an agent worked in between."""
    spans: tuple[str, ...] = ()
    """The spans whose mark it shows: its own, and that of a model that asked without a word."""
    signals: tuple[Signal, ...] = ()

    @property
    def is_agents(self) -> bool:
        return self.turn.speaker not in ("system", "customer", "prompt")


def passages_of(exchange: Exchange, turns: list[Turn], signals: Sequence[Signal]) -> list[TurnPart]:
    run = exchange.run
    passages = list(_with_late_results(list(_numbered(run, turns))))
    span_ids = {step.span.span_id for step in run.steps} if signals else ()
    for signal in signals:
        if signal.span_id in span_ids:
            passages = passages or [TurnPart(run, Turn("assistant", run.steps[0]), Actor())]
            index = _place_of(signal, passages)
            passages[index] = passages[index]._replace(signals=(*passages[index].signals, signal))
    return passages


def _numbered(run: Run, turns: list[Turn]) -> Iterator[TurnPart]:
    kinds = (call.kind for call in run.calls)
    numbers = dict(zip(map(id, run.calls), step_numbers(kinds), strict=True))
    actors = actors_of(run)
    top = min((actors[call.step.index].depth for call in run.calls), default=0)
    silent: tuple[str, ...] = ()
    for turn in turns:
        call, span_id = turn.call, turn.step.span.span_id
        is_notable = call and (call.failed or call.retry)
        if turn.speaker == "assistant" and not (turn.text or is_notable):
            silent += (span_id,)
            continue
        actor = actors[turn.step.index]
        depth = 0 if turn.speaker == "customer" or turn.earlier else max(actor.depth - top, 0)
        passage = TurnPart(run, turn, Actor(actor.step, depth), numbers.get(id(call), 0))
        if passage.is_agents and not turn.earlier:
            passage, silent = passage._replace(spans=(span_id, *silent)), ()
        yield passage


def _with_late_results(passages: list[TurnPart]) -> Iterator[TurnPart]:
    waiting: list[TurnPart] = []
    for passage, following in zip(passages, [*passages[1:], None], strict=False):
        while waiting and passage.actor.depth <= waiting[-1].actor.depth:
            yield waiting.pop()
        if following and _is_within(following, passage) and passage.turn.content.result is not None:
            waiting.append(passage._replace(part="result", spans=()))
            passage = passage._replace(part="call")
        yield passage
    yield from reversed(waiting)


def _is_within(inner: TurnPart, call: TurnPart) -> bool:
    is_deeper = call.turn.speaker == "tool" and inner.actor.depth > call.actor.depth
    return is_deeper and any(step is call.turn.step for step in inner.turn.step.lineage())


def _place_of(signal: Signal, passages: list[TurnPart]) -> int:
    """The passage that it follows. A model's span holds the customer's words as well as its own."""

    def fits(passage: TurnPart) -> bool:
        turn = passage.turn
        if signal.signal == "complaint":
            return turn.speaker == "customer" and turn.step.span.span_id == signal.span_id
        return signal.span_id in passage.spans

    fitting = [index for index, passage in enumerate(passages) if fits(passage)]
    of_its_tool = [index for index in fitting if passages[index].turn.name == signal.tool]
    return (of_its_tool or fitting or [len(passages) - 1])[-1]
