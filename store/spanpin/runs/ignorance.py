"""Find what a run's spans say about usage, failures or messages that no dialect understood."""

from collections.abc import Iterable

from spanpin.conventions.dialect import AGENT_KINDS
from spanpin.conventions.unknown_keys import Clue, value_fits
from spanpin.runs.call_content import call_inputs
from spanpin.runs.run import Run, Step
from spanpin.runs.tree import outermost_work
from spanpin.runs.usage import Coverage
from spanpin.units import counted
from spanpin.values import as_text

_MEANINGS: dict[Clue, tuple[str, str]] = {
    "usage": ("token counts", "tokens.in or tokens.out"),
    "response": ("token counts among other data", ""),
    "cache": ("cached tokens", "gen_ai.usage.cache_read.input_tokens"),
    "status": ("a failure", "tool.status or run.status"),
    "error": ("a failure", "error.type or tool.failed"),
    "kind": ("the kind of a call", "openinference.span.kind"),
    "messages": ("messages", "gen_ai.input.messages or gen_ai.output.messages"),
    "request": ("the customer's message", "gen_ai.input.messages"),
    "shape": ("messages in an unknown shape", "gen_ai.input.messages the attribute with the text"),
}
"""What an attribute seems to hold, and the names that it could be mapped to."""
NO_ROOT = "@root"
"""Stands among the attributes of a run whose root span is missing."""
_MAX_NAMED = 3


def not_understood(run: Run, request: str) -> dict[str, Clue]:
    """The attributes that seem to hold something which the run's figures lack."""
    candidates = [(step, *unknown) for step in run.steps for unknown in step.layout.unknown]
    unreadable = {} if request else _unreadable_inputs(run)
    if _lacks_root(run):
        unreadable[NO_ROOT] = "root"
    if not candidates:
        return unreadable
    needs_usage = any(clue in ("usage", "kind") for _, _, clue in candidates)
    covered = Coverage([step for step in run.steps if needs_usage and step.counted_usage])

    def is_missing(clue: Clue, step: Step) -> bool:
        match clue:
            case "usage":
                return not step.usage and not covered.includes(step)
            case "response":
                return run.totals.tokens_in is None
            case "cache":
                return step.counted_usage is not None and step.counted_usage.tokens_cached is None
            case "status" | "error":
                return run.status == "ok" and not (step.call_failed or step.interrupt)
            case "kind":
                return step.kind == "plain" and not covered.includes(step)
        return not request

    return unreadable | {
        key: clue
        for step, key, clue in candidates
        if is_missing(clue, step) and value_fits(clue, step.mapped.attributes[key])
    }


def _lacks_root(run: Run) -> bool:
    """Whether no span tells how the run ended. An agent or a server with a remote parent does."""
    if not run.steps or run.steps[0].kind != "gap" or any(step.outcome for step in run.steps):
        return False
    outermost = [step for step in run.steps if step.parent and step.parent.kind == "gap"]
    if any(map(_serves_request, outermost)):
        return False
    return all(step.kind not in AGENT_KINDS for step in outermost_work(run.steps))


def _serves_request(step: Step) -> bool:
    found = step.span.attributes
    return (
        found.get("span.kind") in ("server", "consumer") or found.get("sentry.op") == "http.server"
    )


def rootless_note(count: int, run_id: str) -> str:
    others = f" and {counted(count - 1, 'other run')}" if count > 1 else ""
    return (
        f"not understood: run {run_id}{others} may have failed unseen, since the root span "
        "is missing; the export may be cut off"
    )


def _unreadable_inputs(run: Run) -> dict[str, Clue]:
    """The attribute of the first model call that holds its input as JSON of an unknown shape."""
    for call in run.model_calls[:1]:
        for _, key, _ in call.step.layout.content.get("inputs", ()):
            recorded = as_text(call.step.mapped.attributes.get(key))
            if recorded.startswith(('{"', "[{")) and not call_inputs(call):
                return {key: "shape"}
    return {}


def explanations(unknown: Iterable[tuple[str, Clue]]) -> list[str]:
    """One sentence for each kind of attribute, with what to do about it."""
    keys: dict[Clue, list[str]] = {}
    for key, clue in sorted(unknown):
        if clue != "root":
            keys.setdefault(clue, []).append(key)
    sentences = []
    for clue, named in keys.items():
        meaning, targets = _MEANINGS[clue]
        more = f" and {len(named) - _MAX_NAMED:,} more" if len(named) > _MAX_NAMED else ""
        mapping = f"map to {targets} under traces.attributes in spanpin.yaml"
        sentences.append(
            f"not understood: {', '.join(named[:_MAX_NAMED])}{more} may hold {meaning}; "
            + (mapping if targets else "record them as tokens.in and tokens.out")
        )
    return sentences
