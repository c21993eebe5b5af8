"""Find runs by id or by likeness, and read them back whole."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from spanpin.db.fetching import TraceGroup, fetch
from spanpin.db.filter.condition import Condition
from spanpin.db.store import Store
from spanpin.errors import SpanpinError
from spanpin.runs.building import build_runs
from spanpin.runs.conversation import STRETCH_BYTES, Conversation, as_conversation, with_whole_loops
from spanpin.runs.request import first_words
from spanpin.runs.rootless import lone_call, whole_loop
from spanpin.runs.run import Run

_CANDIDATES = """
WITH ids AS (
    SELECT trace_id, unnest([run_id, trace_id, conversation]) AS id,
           unnest([false, false, true]) AS shared FROM run_rows
    WHERE contains(lower(run_id), $low) OR contains(lower(trace_id), $low)
       OR contains(lower(conversation), $low)
    UNION ALL
    SELECT trace_id, span_id, false FROM step_rows WHERE $spans AND starts_with(span_id, $low)
)
SELECT trace_id, run_id, id, shared, lower(id) = $low AS exact
FROM ids JOIN run_rows USING (trace_id) WHERE starts_with(lower(id), $low)
ORDER BY exact DESC, shared, start_ns DESC LIMIT 1000
"""
_STEM_LENGTH = 6
_MAX_STEMS = 60
_MAX_EXAMPLES = 4
_MAX_LOOP = 1000


class NoSuchRun(SpanpinError):
    pass


class _Candidate(NamedTuple):
    """A run that has an id which starts with the wanted text."""

    trace_id: str
    run_id: str
    matched_id: str
    is_conversation: bool
    is_exact: bool


def read_runs(store: Store, trace_ids: Sequence[str]) -> list[Run]:
    """Like `read_traces`, but one call of a tool loop without a root span gives the whole loop."""
    return [_with_rest_of_loop(store, run) for run in read_traces(store, trace_ids)]


def _with_rest_of_loop(store: Store, run: Run) -> Run:
    if not (run.conversation and lone_call(run.steps, run.calls)):
        return run
    query = """
        SELECT trace_id, start_ns FROM run_rows WHERE conversation = ? AND model_calls = 1
        ORDER BY abs(start_ns - ?) LIMIT ?"""
    nearest = store.rows(query, [run.conversation, run.start_ns, _MAX_LOOP])
    in_order = [trace_id for trace_id, _ in sorted(nearest, key=lambda row: row[1])]
    if not (spans := whole_loop(run, read_traces(store, in_order))):
        return run
    [whole] = build_runs(spans, store.trace_settings)
    whole.run_id, whole.conversation = run.run_id, run.conversation
    return whole


def read_traces(store: Store, trace_ids: Sequence[str]) -> list[Run]:
    """Rebuild runs from their stored spans, in the order asked for."""
    if not trace_ids:
        return []
    traces = fetch(store, TraceGroup(list(trace_ids))).traces(trace_ids)
    return [run for spans, _ in traces for run in build_runs(spans, store.trace_settings)]


def resolve(store: Store, wanted: str, *, exactly: bool = False) -> str:
    """The trace id for a run, trace, span or conversation id, or for a unique prefix of one.

    A conversation stands for its latest run.
    """
    text = wanted.strip().lower()
    bare_hex = re.sub(r"^(0x|tr-)|-", "", text)
    for prefix in dict.fromkeys(filter(None, (text, bare_hex))):
        if candidates := _candidates(store, prefix, exactly=exactly):
            return _choose(candidates, wanted)
    raise NoSuchRun(f"no run, trace, span or conversation has the id {wanted}")


def _candidates(store: Store, prefix: str, *, exactly: bool) -> list[_Candidate]:
    """The exact matches if there are any, else the matches by prefix."""
    for with_spans in (False, True):  # searching the span ids is slower, and seldom needed
        rows = store.rows(_CANDIDATES, {"low": prefix, "spans": with_spans})
        found = [_Candidate(*row) for row in rows]
        if exact := [candidate for candidate in found if candidate.is_exact]:
            return exact
    return [] if exactly else found


def _choose(candidates: list[_Candidate], wanted: str) -> str:
    best = candidates[0]
    if all(one.is_conversation and one.matched_id == best.matched_id for one in candidates):
        return best.trace_id
    # A run's own exact id wins over a conversation that has the same one.
    rivals = [one for one in candidates if not (best.is_exact and one.is_conversation)]
    if len({one.trace_id for one in rivals}) == 1:
        return best.trace_id
    examples = [one.trace_id if one.is_exact else one.run_id for one in candidates[:_MAX_EXAMPLES]]
    raise SpanpinError(f"{wanted} fits several runs, such as {', '.join(dict.fromkeys(examples))}")


def find_run(store: Store, wanted: str, *, exactly: bool = False) -> Run:
    return read_runs(store, [resolve(store, wanted, exactly=exactly)])[0]


def only_run(store: Store) -> str | None:
    found = store.rows("SELECT trace_id FROM run_rows LIMIT 2")
    return found[0][0] if len(found) == 1 else None


def span_count(store: Store, trace_id: str) -> int:
    found = store.rows("SELECT spans FROM run_rows WHERE trace_id = ?", [trace_id])
    return sum(spans for (spans,) in found)


def loaded_among(store: Store, trace_ids: list[str]) -> list[str]:
    query = "SELECT trace_id FROM run_rows WHERE trace_id IN (SELECT unnest(?::VARCHAR[]))"
    found = {trace_id for (trace_id,) in store.rows(query, [trace_ids])} if trace_ids else set()
    return [trace_id for trace_id in trace_ids if trace_id in found]


def runs_of(store: Store, key: str) -> list[str]:
    """The trace ids of a conversation's runs, oldest first."""
    query = "SELECT trace_id FROM run_rows WHERE thread = ? ORDER BY start_ns, trace_id"
    return [trace_id for (trace_id,) in store.rows(query, [key])]


def conversation_around(store: Store, run: Run) -> Conversation:
    """The run's conversation. Of a huge one, the stretch around the run, with its history."""
    query = f"""
        WITH others AS (
            SELECT trace_id, start_ns FROM run_rows WHERE trace_id <> $id
            AND thread IN (SELECT thread FROM run_rows WHERE trace_id = $id))
        SELECT trace_id FROM step_rows JOIN others USING (trace_id)
        GROUP BY trace_id, others.start_ns
        QUALIFY sum(sum(size)) OVER (ORDER BY abs(others.start_ns - $start)) < {STRETCH_BYTES}"""
    others = [row[0] for row in store.rows(query, {"id": run.trace_id, "start": run.start_ns})]
    own = {step.span.span_id for step in run.steps}  # a tool loop without a root has other traces
    runs = [one for one in read_traces(store, others) if one.steps[0].span.span_id not in own]
    in_order = sorted([run, *runs], key=lambda one: (one.start_ns, one.trace_id))
    return as_conversation(with_whole_loops(in_order, store.trace_settings))


def most_similar(
    store: Store, request: str, among: Condition, limit: int, tie_break: str = ""
) -> list[str]:
    """The trace ids of the runs whose request shares the most words with `request`.

    `tie_break` is an SQL expression that orders equally similar runs.
    """
    words = re.findall(r"[^\W\d_]{4,}", request.lower())
    stems = sorted({word[:_STEM_LENGTH] for word in words})[:_MAX_STEMS]
    last_order = f"{tie_break}, start_ns DESC" if tie_break else "start_ns DESC"
    query = f"""
        SELECT trace_id FROM (SELECT *, lower(first_words) AS words FROM run_rows WHERE {among.sql})
        ORDER BY len(list_filter(?::VARCHAR[], lambda stem: contains(words, stem)))
                 / sqrt(length(words) + 40) DESC, {last_order}
        LIMIT {limit}"""
    return [trace_id for (trace_id,) in store.rows(query, [*among.parameters, stems])]


def similar_healthy_run(store: Store, run: Run, without_tool: str = "") -> Run:
    """The most similar run that went well.

    If this run looks healthy too, its fault lies in what it did, so one that called other tools
    is preferred.
    """
    healthy = "status = 'ok' AND trace_id <> ?"
    same_agent = Condition(f"{healthy} AND agent = ?", [run.trace_id, run.agent])
    same_task = same_agent & Condition("use_case = ?", [run.use_case])
    choices = [same_task, same_agent, Condition(healthy, [run.trace_id])]
    if run.status == "ok":
        tools = [call.name for call in run.tool_calls]
        choices.insert(0, same_task & Condition("tool_calls::JSON::VARCHAR[] <> ?", [tools]))
    size_difference = f"abs(spans - {run.spans - run.retries})"
    if without_tool:
        lacks_tool = Condition("NOT list_contains(tool_calls::JSON::VARCHAR[], ?)", [without_tool])
        choices = [choice & lacks_tool for choice in choices]
    for choice in choices:
        found = most_similar(store, first_words(run), choice, limit=1, tie_break=size_difference)
        if found:
            return read_runs(store, found)[0]
    raise NoSuchRun("no healthy run is loaded to compare this one with")


def runs_to_grade(store: Store, sources: Sequence[str], wanted: str | None) -> list[Run]:
    """For each case: the run asked for, else its source run, else the export's only run."""
    if wanted:
        return [find_run(store, wanted)] * len(sources)
    runs = {run.trace_id: run for run in read_runs(store, sorted(set(sources)))}
    if missing := set(sources) - runs.keys():
        if not (only := only_run(store)):
            raise SpanpinError(
                "the export does not hold the case's source run; name one with --run"
            )
        runs |= dict.fromkeys(missing, read_runs(store, [only])[0])
    return [runs[source] for source in sources]
