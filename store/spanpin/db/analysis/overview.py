"""The figures of the runs that match a filter: in total, and per use case, tool and model."""

from collections import defaultdict
from typing import Any

from msgspec import Struct

from spanpin import units
from spanpin.config.traces import ToolKind
from spanpin.db.analysis.outcomes import Outcomes, outcomes_of
from spanpin.db.filter.sql import condition
from spanpin.db.store import Cursor, Store
from spanpin.runs.run import SUCCESSES
from spanpin.units import Cost

SUCCESS_MEANS = "Success means status ok or recovered. It does not say that the agent was right."
_BUCKET_COUNTS = (60, 30, 15)
_RUNS_PER_BUCKET = 3


class KeyFigures(Struct):
    use_case: str | None
    """None for all runs together."""
    runs: int
    spans: int
    errors: int
    retries: int
    tokens_in: int | None
    tokens_out: int | None
    tokens_partial: bool
    cost_estimated: bool
    cost_partial: bool
    success_rate: float | None
    without_person_rate: float | None
    p50_latency_ms: float | None
    p95_latency_ms: float | None
    successes: int
    cost: Cost = {}
    cost_per_success: Cost = {}
    suite_pass_rate: float | None = None


class ToolFigures(Struct):
    tool: str
    runs: int
    first_attempts: int
    failed: int
    """This counts first attempts only, as do `recovered` and `errors`."""
    recovered: int
    retries: int
    retry_ms: float | None
    p50_ms: float | None
    p95_ms: float | None
    errors: dict[str, int]
    retry_cost: Cost = {}
    kind: ToolKind | None = None


class ModelFigures(Struct):
    model: str
    prompt_version: str
    calls: int
    tokens_in: int | None
    tokens_out: int | None
    cache_share: float | None
    cost: Cost = {}


class Bucket(Struct):
    start_ns: int
    end_ns: int
    runs: int = 0
    errors: int = 0
    cost: Cost = {}


class Overview(Struct):
    total: KeyFigures
    use_cases: list[KeyFigures]
    tools: list[ToolFigures]
    models: list[ModelFigures]
    timeline: list[Bucket]
    outcomes: Outcomes


_CHOOSE = """
CREATE TEMP TABLE chosen AS SELECT * EXCLUDE (facets, first_words, tool_calls, cost)
FROM run_rows WHERE {matching}"""
_BUCKET = "CASE WHEN chosen.start_ns > 0 THEN (chosen.start_ns - $first) // $width END"
_KEY_FIGURES = f"""
SELECT use_case, count(*), coalesce(sum(spans), 0), coalesce(sum(errors), 0),
    coalesce(sum(retries), 0), sum(tokens_in), sum(tokens_out),
    count(*) FILTER (tokens_partial OR model_calls > 0 AND tokens_in IS NULL) > 0,
    count(*) FILTER (cost_estimated) > 0,
    count(*) FILTER (cost_partial OR model_calls > 0 AND largest_cost IS NULL) > 0,
    avg((status IN {SUCCESSES})::INT), avg((NOT needed_person AND status <> 'failed')::INT),
    quantile_cont(duration_ms, 0.5), quantile_cont(duration_ms, 0.95),
    count(*) FILTER (status IN {SUCCESSES})
FROM chosen GROUP BY ROLLUP (use_case) ORDER BY use_case IS NULL DESC, count(*) DESC, use_case"""
_TOOLS = """
SELECT call, count(DISTINCT trace_id), count(*) FILTER (retry = 0),
    count(*) FILTER (retry = 0 AND failed) AS first_failed,
    count(*) FILTER (retry = 0 AND recovered), count(*) FILTER (retry > 0),
    sum(duration_ms) FILTER (retry > 0), quantile_cont(duration_ms, 0.5),
    quantile_cont(duration_ms, 0.95), histogram(error_type) FILTER (retry = 0 AND failed)
FROM step_rows WHERE kind = 'tool' AND call IS NOT NULL AND {among}
GROUP BY call ORDER BY first_failed DESC, count(*) DESC, call"""
_MODEL = "coalesce(model, CASE WHEN kind = 'model' THEN call END, '')"
_MODELS = f"""
SELECT {_MODEL} AS used, prompt_version, count(*) FILTER (kind = 'model' AND call IS NOT NULL),
    sum(s.tokens_in), sum(s.tokens_out),
    sum(s.tokens_cached) / nullif(sum(s.tokens_in), 0)
FROM step_rows s JOIN chosen USING (trace_id)
WHERE kind = 'model' AND call IS NOT NULL OR coalesce(s.tokens_in, s.tokens_out, cost) IS NOT NULL
GROUP BY ALL ORDER BY 3 DESC, 1, 2"""
_COSTS = f"""
SELECT use_case, {_MODEL} AS used, prompt_version,
    CASE WHEN kind = 'tool' AND retry > 0 THEN call END AS retried,
    {_BUCKET}, currency, fsum(cost)
FROM step_rows JOIN chosen USING (trace_id) WHERE cost IS NOT NULL GROUP BY ALL"""


def overview_of(store: Store, filter_: str = "") -> Overview:
    store.analysis.settle(is_needed=False)
    matching = condition(store, filter_)
    with store.cursor() as cursor:
        cursor.begin()  # one snapshot, though loading may go on
        cursor.execute(_CHOOSE.format(matching=matching.sql), matching.parameters)
        total, *use_cases = (KeyFigures(*row) for row in cursor.execute(_KEY_FIGURES).fetchall())
        among = "trace_id IN (SELECT trace_id FROM chosen)" if filter_ else "true"
        tools = list(map(_tool_figures, cursor.execute(_TOOLS.format(among=among)).fetchall()))
        models = [ModelFigures(*row) for row in cursor.execute(_MODELS).fetchall()]
        kinds = dict(cursor.execute("SELECT tool, mode(kind) FROM tool_rows GROUP BY 1").fetchall())
        for tool in tools:
            tool.kind = kinds.get(tool.tool)
        scale, outcomes = _time_scale(cursor), outcomes_of(store, cursor)
        overview = Overview(total, use_cases, tools, models, _timeline(cursor, scale), outcomes)
        _add_costs(overview, cursor.execute(_COSTS, scale).fetchall())
    return overview


def tool_figures(store: Store, tool: str) -> ToolFigures | None:
    return next(map(_tool_figures, store.rows(_TOOLS.format(among="call = ?"), [tool])), None)


def _tool_figures(row: tuple[Any, ...]) -> ToolFigures:
    figures = ToolFigures(*row)
    figures.errors = dict(sorted((figures.errors or {}).items(), key=lambda pair: -pair[1]))
    return figures


def _time_scale(cursor: Cursor) -> dict[str, int]:
    """The start of the timeline's first bucket, and the width of each, in nanoseconds."""
    query = "SELECT min(start_ns), max(start_ns), count(*) FROM chosen WHERE start_ns > 0"
    [(first, last, runs)] = cursor.execute(query).fetchall()
    count = next((n for n in _BUCKET_COUNTS if runs >= n * _RUNS_PER_BUCKET), _BUCKET_COUNTS[-1])
    return {"first": first or 0, "width": (last - first) // count + 1 if runs else 1}


def _timeline(cursor: Cursor, scale: dict[str, int]) -> list[Bucket]:
    query = f"SELECT {_BUCKET}, count(*), sum(errors) FROM chosen WHERE start_ns > 0 GROUP BY ALL"
    counts = {row[0]: row[1:] for row in cursor.execute(query, scale).fetchall()}
    first, width = scale["first"], scale["width"]
    return [
        Bucket(first + number * width, first + (number + 1) * width, *counts.get(number, ()))
        for number in range(max(counts, default=-1) + 1)
    ]


def _add_costs(overview: Overview, rows: list[tuple[Any, ...]]) -> None:
    costs: dict[tuple[object, ...], Cost] = defaultdict(lambda: defaultdict(float))
    for use_case, model, prompt, retried, bucket, currency, amount in rows:
        for key in (("use", None), ("use", use_case), ("model", model, prompt), ("retry", retried)):
            costs[key][currency] += amount
        costs["bucket", bucket][currency] += amount

    def cost(*key: object) -> Cost:
        return {currency: round(amount, 10) for currency, amount in costs[key].items()}

    for figures in (overview.total, *overview.use_cases):
        figures.cost = cost("use", figures.use_case)
        figures.cost_per_success = units.divided(figures.cost, figures.successes)
    for tool in overview.tools:
        tool.retry_cost = cost("retry", tool.tool)
    for model in overview.models:
        model.cost = cost("model", model.model, model.prompt_version)
    for number, bucket in enumerate(overview.timeline):
        bucket.cost = cost("bucket", number)


def agents_of(store: Store, filter_: str) -> set[str]:
    matching = condition(store, filter_)
    query = f"SELECT DISTINCT agent FROM run_rows WHERE {matching.sql}"
    return {agent for (agent,) in store.rows(query, matching.parameters)}
