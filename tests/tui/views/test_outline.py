import json

from spanpin_tui.views.outline import Outline
from tests.support.traces import Trace, text_message


def test_a_later_turn_of_the_customer_has_a_row_but_a_retry_or_another_prompt_has_none():
    trace, history = Trace(), []
    for asked in ("Hello.", "Cancel it.", "Yes."):
        history.append(text_message("user", asked))
        for _ in range(2):
            trace.model({"gen_ai.input.messages": json.dumps(history)}, says="Sure?")
        history.append(text_message("assistant", "Sure?"))
    trace.model(asked="Summarise the conversation. " * 50, says="A cancellation.")

    assert [node.step.index for node in Outline(trace.run()).nodes if node.is_customer] == [3, 5]
