"""The outcome of a case of one decision, whichever target made the request."""

from msgspec.structs import replace

from spanpin.cases.case import Input
from spanpin.cases.recording import ModelAnswer, Recording
from spanpin.config.traces import TraceSettings
from spanpin.runner.errors import AttemptError
from spanpin.runner.proxy.turn_log import TurnLog
from spanpin.runner.targets.target import AttemptState
from spanpin.runner.trace import Trace

_NEVER_ASKED = (
    "the agent never asked its model with the prompt and the tools of this decision; "
    "run the case against a model, or pin it again"
)


def decision_made(
    state: AttemptState, conversation: Input, settings: TraceSettings, crash: str = ""
) -> Recording:
    """Raises AttemptError if the model gave no whole answer to the pinned request."""
    session = state.session
    exchange = session.decision
    if exchange is None or exchange.answer is None or exchange.problem:
        raise AttemptError(session.log.problem or crash or _NEVER_ASKED)
    log = TurnLog([exchange], waited_ms=session.log.waited_ms)
    trace = Trace(state.case, conversation, 0)
    trace.add_log(log)
    state.traces.append(trace)
    outputs = session.policy.outputs - state.case.expected_tools
    calls = [call for call in exchange.answer.tool_calls if call.name not in outputs]
    measured = trace.recording(settings, outputs)
    return replace(
        measured,
        status=None,
        tools_unknown=False,
        answer=log.final_answer(outputs),
        first_step=state.case.recorded.first_step if state.case.recorded else 1,
        steps=[ModelAnswer(exchange.answer.text, calls)],
    )
