"""Read a conversation's model inputs, of which most are the one before with messages appended."""

from collections.abc import Iterable

from msgspec import structs

from spanpin.conventions.content import inputs_of
from spanpin.conventions.facts import Facts
from spanpin.conventions.layout import Layout
from spanpin.runs.run import Run


def read_appended_inputs(runs: Iterable[Run]) -> None:
    """Fill in `Step.inputs` where only the end of a JSON list is new. `inputs_of` does the rest."""
    before = None
    for run in runs:
        for call in run.model_calls:
            if before and call.step.inputs is None:
                _continue(before, call.step)
            before = call.step


def _continue(before: Facts, step: Facts) -> None:
    key, prompt_keys = _keys(step.layout)
    old, new = before.mapped.attributes, step.mapped.attributes
    history, text = old.get(key), new.get(key)
    if (
        type(history) is not str
        or type(text) is not str
        or _keys(before.layout) != (key, prompt_keys)
    ):
        return
    end = len(history) - 1
    is_appended = history.endswith("}]") and text.startswith(",", end) and text.endswith("}]")
    if not (is_appended and text.startswith(history[:end])):
        return
    if any(old[one] != new[one] for one in prompt_keys):
        return
    rest = dict.fromkeys(prompt_keys) | {key: "[" + text[end + 1 :].lstrip()}
    added = inputs_of(structs.replace(step, mapped=structs.replace(step.mapped, attributes=rest)))
    known = inputs_of(before)
    # Only the model's answer after something else is read the same without what precedes it.
    is_answer = added and known and added[0].role == "assistant" and known[-1].role != "assistant"
    if is_answer and all(message.role != "system" for message in added):
        step.inputs = known + added


def _keys(layout: Layout) -> tuple[str, list[str]]:
    """The attribute with the inputs, and those with the prompt. Empty unless all are plain."""
    inputs, prompts = layout.content.get("inputs", ()), layout.content.get("system", ())
    if len(inputs) != 1 or any(derive for _, _, derive in (*inputs, *prompts)):
        return "", []
    return inputs[0][1], [key for _, key, _ in prompts]
