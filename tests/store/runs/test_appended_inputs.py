import json

import pytest

from spanpin.conventions.content import inputs_of
from spanpin.runs.appended_inputs import read_appended_inputs
from tests.support.traces import Trace, text_message

ASKS, ANSWERS = text_message("user", "Hello?"), text_message("assistant", "Hi.")
CALLS = {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "look"}]}
RESULT = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": 7}]}


def runs_of(histories, prompts):
    runs = []
    for history, prompt in zip(histories, prompts, strict=True):
        trace = Trace()
        sent = {"gen_ai.input.messages": json.dumps(history), "gen_ai.system_instructions": prompt}
        trace.model(sent, says="Hi.")
        runs.append(trace.run())
    return runs


def inputs(runs):
    return [inputs_of(run.calls[0].step) for run in runs]


@pytest.mark.parametrize("prompts", [("Be kind.", "Be kind."), ("Be kind.", "Be brief.")])
@pytest.mark.parametrize(
    "histories",
    [
        ([ASKS], [ASKS, ANSWERS, ASKS]),
        ([ASKS], [ASKS, CALLS, RESULT]),
        ([ASKS], [ASKS]),
        ([ASKS], [ASKS, ASKS]),
        ([ASKS, ANSWERS], [ASKS, ANSWERS, CALLS, RESULT]),
        ([ASKS], [ASKS, ANSWERS, text_message("system", "Hurry."), ASKS]),
        ([ASKS], [text_message("user", "Hallo?"), ANSWERS, ASKS]),
    ],
)
def test_the_inputs_are_those_of_reading_each_call_alone(histories, prompts):
    read_appended_inputs(runs := runs_of(histories, prompts))
    assert inputs(runs) == inputs(runs_of(histories, prompts))


def test_a_repeated_message_is_decoded_once():
    read_appended_inputs(runs := runs_of(([ASKS], [ASKS, ANSWERS, ASKS]), ("Be kind.",) * 2))
    first, second = inputs(runs)
    assert second[1] is first[1]
