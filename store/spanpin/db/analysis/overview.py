"""The figures of the runs that match a filter: in total, and per use case, tool and model."""

from collections import defaultdict
from typing import Any

from msgspec import Struct

from spanpin import units
from spanpin.config.traces import ToolKind
from spanpin.db.analysis.outcomes import IS_FAILING, Outcomes, outcomes_of
from spanpin.db.analysis.time_scale import TimeScale, time_scale
from spanpin.db.filter.sql import condition
from spanpin.db.store import Cursor, Store
from spanpin.runs.run import SUCCESSES
from spanpin.units import Cost

SUCCESS_MEANS = "Success means status ok or recovered. It does not say that the agent was right."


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
    failing_runs: int = 0
    """Those with an error or a failed call."""
    runs_with_signal: int = 0
    cost: Cost = {}
    failed: dict[str, int] = {}
    """Tool → its failed first attempts."""
    signals: dict[str, int] = {}
    """Signal → the runs that have it."""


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
    {{bucket}}, currency, fsum(cost)
FROM step_rows JOIN chosen USING (trace_id) WHERE cost IS NOT NULL GROUP BY ALL"""
_BUCKETS = f"""
SELECT {{bucket}}, count(*), sum(errors), count(*) FILTER ({IS_FAILING}),
    count(*) FILTER (trace_id IN (SELECT trace_id FROM signal_rows))
FROM chosen GROUP BY ALL"""
_FAILED_BY_BUCKET = """
SELECT {bucket}, histogram(call) FROM step_rows JOIN chosen USING (trace_id)
WHERE kind = 'tool' AND call IS NOT NULL AND failed AND retry = 0 GROUP BY ALL"""
_SIGNALS_BY_BUCKET = """
SELECT {bucket}, histogram(signal)
FROM (SELECT DISTINCT trace_id, signal FROM signal_rows) JOIN chosen USING (trace_id)
GROUP BY ALL"""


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
        scale, outcomes = time_scale(cursor, "chosen"), outcomes_of(store, cursor)
        overview = Overview(total, use_cases, tools, models, _timeline(cursor, scale), outcomes)
        costs = cursor.execute(_COSTS.format(bucket=scale.bucket_of("chosen.start_ns")))
        _add_costs(overview, costs.fetchall())
    return overview


def tool_figures(store: Store, tool: str) -> ToolFigures | None:
    return next(map(_tool_figures, store.rows(_TOOLS.format(among="call = ?"), [tool])), None)


def _tool_figures(row: tuple[Any, ...]) -> ToolFigures:
    figures = ToolFigures(*row)
    figures.errors = dict(sorted((figures.errors or {}).items(), key=lambda pair: -pair[1]))
    return figures


def _timeline(cursor: Cursor, scale: TimeScale) -> list[Bucket]:
    def by_bucket(query: str) -> dict[int, list[Any]]:
        rows = cursor.execute(query.format(bucket=scale.bucket_of("chosen.start_ns"))).fetchall()
        return {number: values for number, *values in rows}

    counts, failed, signals = map(by_bucket, (_BUCKETS, _FAILED_BY_BUCKET, _SIGNALS_BY_BUCKET))
    timeline = []
    for number in range(scale.buckets):
        start = scale.first_ns + number * scale.width_ns
        bucket = Bucket(start, start + scale.width_ns, *counts.get(number, ()))
        [bucket.failed], [bucket.signals] = failed.get(number, [{}]), signals.get(number, [{}])
        timeline.append(bucket)
    return timeline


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
