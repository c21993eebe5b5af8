import pytest

from spanpin.config.traces import Price, TraceSettings
from tests.support.traces import Trace


def usage(read, written, **more):
    return {"tokens.in": read, "tokens.out": written} | {
        key.replace("_", "."): value for key, value in more.items()
    }


def test_only_the_innermost_figures_count():
    trace = Trace(attributes=usage(999, 99))
    outer = trace.model(usage(500, 50))
    trace.model(usage(100, 10), parent=trace.span("POST /chat", parent=outer))
    trace.tool("search", attributes=usage(20, 2))
    trace.span("agent.finish", usage(777, 77))
    run = trace.run()
    assert (run.totals.tokens_in, run.totals.tokens_out, len(run.model_calls)) == (120, 12, 1)


def test_the_finish_span_counts_when_nothing_else_reports():
    trace = Trace()
    trace.model()
    trace.span("agent.finish", usage(7, 3, cost_eur=0.5))
    totals = trace.run().totals
    assert (totals.tokens, totals.cost, totals.tokens_partial) == (10, {"EUR": 0.5}, False)


def test_a_wrapper_never_counts():
    totals = Trace(root="ai.generateText", attributes={"ai.usage.inputTokens": 9}).run().totals
    assert totals.tokens_in is None


def test_unknown_is_not_zero_and_a_partial_total_is_marked():
    trace = Trace()
    trace.model()
    assert (trace.run().totals.tokens, trace.run().totals.cost) == (None, {})
    trace.model(usage("10", "5", cost_eur="0.25"))
    totals = trace.run().totals
    assert (totals.tokens, totals.tokens_cached) == (15, None)
    assert totals.tokens_partial
    assert totals.cost_partial


def test_cached_tokens_beside_the_input_are_added_to_it():
    trace = Trace()
    trace.model(usage(4, 1) | {"gen_ai.usage.cache_read.input_tokens": 900})
    assert (trace.run().totals.tokens_in, trace.run().totals.tokens_cached) == (904, 900)


@pytest.mark.parametrize("model", ["gpt-4o-mini", "openai/gpt-4o-mini", "gpt-4o-mini-2024-07-18"])
def test_cost_is_estimated_with_the_cache_rate(model):
    trace = Trace()
    trace.model(usage(867, 30, model=model) | {"gen_ai.usage.cache_read.input_tokens": 384})
    totals = trace.run().totals
    assert totals.cost == {"USD": pytest.approx(0.00011925)}
    assert totals.cost_estimated


def test_a_long_prompt_pays_its_tier():
    costs = []
    for tokens in (100_000, 300_000):
        trace = Trace()
        trace.model(usage(tokens, 0, model="claude-sonnet-4-5"))
        costs.append(trace.run().totals.cost["USD"] / tokens)
    assert costs[1] == pytest.approx(2 * costs[0])


def test_a_recorded_cost_wins_even_from_above():
    trace = Trace(attributes={"cost.eur": 2.0})
    trace.model(usage(1000, 10, model="gpt-4o-mini"))
    totals = trace.run().totals
    assert (totals.cost, totals.cost_estimated) == ({"EUR": 2.0}, False)


def test_currencies_are_added_only_with_a_rate():
    trace = Trace()
    trace.model(usage(1_000_000, 0))
    trace.model(usage(1, 1, cost_eur=1.0))
    prices = {"test-model": Price(input=2, output=8)}
    assert trace.run(TraceSettings(prices=prices)).totals.cost == {"EUR": 1.0, "USD": 2.0}
    converting = TraceSettings(prices=prices, currency="EUR", rates={"USD": 0.5})
    assert trace.run(converting).totals.cost == {"EUR": 2.0}


def test_a_teams_own_attribute_names_are_mapped():
    trace = Trace(attributes={"acme.task": "refund"})
    trace.model({"acme.prompt_tokens": 12})
    names = {"acme.prompt_tokens": "tokens.in", "acme.task": "use_case"}
    run = trace.run(TraceSettings(attributes=names))
    assert (run.totals.tokens_in, run.use_case) == (12, "refund")


def totals_of(counts, **more):
    trace = Trace()
    trace.model({f"gen_ai.usage.{name}": count for name, count in counts.items()} | more)
    return trace.run().totals


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"total_tokens": 3100}, (1000, 2100)),
        ({"total_tokens": 3100, "cached_tokens": 800}, (1000, 2100)),
        ({"total_tokens": 1900, "cache_read_tokens": 800}, (1800, 100)),
        ({"total_tokens": 1900, "cacheReadInputTokens": 500, "cache_write": 300}, (1800, 100)),
        ({"total_tokens": 1950, "cache_read_tokens": 800, "reasoning_tokens": 50}, (1800, 150)),
        ({"total_tokens": 1100, "cache_read_tokens": 800, "reasoning_tokens": 50}, (1000, 100)),
        ({"total_tokens": 1500, "tool_use_prompt_token_count": 400}, (1400, 100)),
        ({"thoughts_token_count": 900}, (1000, 1000)),
        ({"total_tokens": 5, "cache_read_cost": 9000}, (1000, 100)),
    ],
)
def test_the_total_tells_what_lies_beside_input_and_output(counts, expected):
    totals = totals_of({"input_tokens": 1000, "output_tokens": 100} | counts)
    assert (totals.tokens_in, totals.tokens_out) == expected


def test_botocore_leaves_the_cache_out_of_the_input():
    counts = {"input_tokens": 5000, "cache_read.input_tokens": 4000}
    assert totals_of(counts, **{"rpc.service": "Bedrock Runtime"}).tokens_in == 9000
    assert totals_of(counts).tokens_in == 5000


def dollars(model, counts=None, **more):
    counts = {"input_tokens": 10_000, "output_tokens": 1000} | (counts or {})
    return totals_of(counts, model=model, **more).cost.get("USD")


def test_the_host_sets_the_price():
    provider, model = "gen_ai.provider.name", "openai/gpt-oss-120b"
    together = dollars(model, **{provider: "together"})
    assert together == pytest.approx(0.0021)
    assert dollars(f"together_ai/{model}", **{provider: "openai"}) == together
    assert dollars(model, **{provider: "openai", "server.address": "api.together.xyz"}) == together
    assert dollars("sonar", **{provider: "perplexity"}) > 0.011  # the fee for a request
    assert dollars("claude-sonnet-4-5", **{provider: "databricks"}) == pytest.approx(0.045)
    assert dollars("deepseek/deepseek-chat", **{provider: "groq"}) is None
    assert dollars("deepseek/deepseek-chat", **{provider: "deepinfra"}) is None
    assert dollars("ollama_chat/deepseek-r1") is None
    assert dollars("deepseek-r1", **{provider: "vllm"}) is None


@pytest.mark.parametrize(
    ("attributes", "factor"),
    [
        ({"openai.response.service_tier": "priority"}, 2),
        ({"openai.request.service_tier": "priority", "openai.response.service_tier": "default"}, 1),
        ({"llm.invocation_parameters": '{"service_tier": "flex"}'}, 0.5),
        ({"output.value": '{"service_tier":"flex"}'}, 0.5),
        ({"gen_ai.request.service_tier": "auto"}, 1),
    ],
)
def test_service_tiers(attributes, factor):
    assert dollars("gpt-5", **attributes) == pytest.approx(factor * dollars("gpt-5"))


def test_a_cache_write_for_an_hour_costs_more():
    counts = {"cache_creation.ephemeral_5m_input_tokens": 2000, "cache_write_1h_tokens": 8000}
    assert dollars("claude-sonnet-4-5", counts) == pytest.approx(0.0075 + 0.048 + 0.015)


def test_a_total_beside_its_calls_is_not_counted_but_its_cost_is():
    trace = Trace(root="POST /chat")
    total = trace.span("invoke_agent shop", usage(250, 6, cost_eur=0.5), ms=0)
    trace.model(usage(100, 2, model="gpt-4o"))
    total.end_ns = trace.model(usage(150, 4, model="gpt-4o")).end_ns
    trace.span("summary", usage(250, 6))
    totals = trace.run().totals
    assert (totals.tokens_in, totals.cost) == (250, {"EUR": 0.5})


def test_a_remote_agent_that_runs_beside_a_call_counts():
    trace = Trace()
    remote = trace.span("invoke_agent research", usage(900, 9), ms=0)
    remote.end_ns = trace.model(usage(100, 2)).end_ns
    assert trace.run().totals.tokens_in == 1000


@pytest.mark.parametrize(
    ("name", "ids", "calls"),
    [
        ("openai.chat", ("", ""), 1),
        ("model.call", ("a", "a"), 1),
        ("model.call", ("", ""), 2),
        ("openai.chat", ("a", "b"), 2),
    ],
)
def test_one_call_recorded_twice_and_two_alike_in_parallel(name, ids, calls):
    trace = Trace()
    first = trace.model(usage(800, 25) | {"gen_ai.response.id": ids[0]})
    trace.now = first.start_ns
    trace.span(name, usage(800, 25, model="m", cost_eur=1) | {"gen_ai.response.id": ids[1]}, ms=90)
    run = trace.run()
    assert (len(run.model_calls), run.totals.tokens_in) == (calls, 800 * calls)
    assert run.totals.cost == {"EUR": 1}


def test_a_total_alone_is_neither_input_nor_output():
    assert totals_of({"input_tokens": 0, "output_tokens": 0, "total_tokens": 50}).tokens is None


@pytest.mark.parametrize("dialect", ["gen_ai", "langfuse"])
@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"input": None, "output": 15, "input_cached_tokens": 64}, (None, 15)),
        ({"output": 15, "input_cached_tokens": 64, "total": 135}, (120, 15)),
        ({"input": 0, "output": 15, "input_cached_tokens": 64, "total": 135}, (120, 15)),
        ({"input": 0, "output": 15, "input_cached_tokens": 64}, (64, 15)),
        ({"output": 15, "input_cached_tokens": 64, "total": 20}, (None, 15)),
        ({"input": 120, "output": None, "output_reasoning_tokens": 10}, (120, None)),
        ({"input": 120, "output_reasoning_tokens": 10, "total": 135}, (120, 15)),
    ],
)
def test_a_part_does_not_stand_in_for_a_missing_count(dialect, counts, expected):
    attributes = {"langfuse.observation.usage_details": counts}
    if dialect == "gen_ai":
        attributes = {f"gen_ai.usage.{name}": count for name, count in counts.items()}
    trace = Trace()
    trace.model(attributes | {"model": "gpt-4o"})
    totals = trace.run().totals
    assert (totals.tokens_in, totals.tokens_out) == expected
    assert totals.tokens_partial == totals.cost_partial == (None in expected)
    assert totals.cost["USD"] >= (totals.tokens_out or 0) * 1e-5


def span_totals(attributes):
    trace = Trace()
    trace.span("call", attributes)
    return trace.run().totals


@pytest.mark.parametrize(
    ("kind_key", "kind", "output_key"),
    [
        ("langfuse.observation.type", "generation", "langfuse.observation.output"),
        ("openinference.span.kind", "LLM", "output.value"),
        ("langsmith.span.kind", "llm", "langsmith.outputs"),
        ("mlflow.spanType", "LLM", "mlflow.spanOutputs"),
    ],
)
@pytest.mark.parametrize("usage_key", ["usage", "usage_metadata", "usageMetadata"])
def test_usage_that_only_the_raw_answer_has(kind_key, kind, output_key, usage_key):
    answer = {usage_key: {"promptTokenCount": 7, "candidatesTokenCount": 3}}
    assert span_totals({kind_key: kind, output_key: answer}).tokens == 10


def test_a_spans_own_counts_are_not_mixed_with_the_raw_answers():
    answer = {"usage": {"input_tokens": 7, "cache_read_input_tokens": 3}}
    span = {"langfuse.observation.type": "generation", "langfuse.observation.output": answer}
    assert span_totals(span | {"gen_ai.usage.input_tokens": 10}).tokens_in == 10


@pytest.mark.parametrize(
    ("recorded", "about"),
    [
        (700, {"cacheCreationInputTokens": 300}),
        (700, {"usage": {"input_tokens": 700, "cache_creation_input_tokens": 300}}),
        (1000, {"usage": {"input_tokens": 700, "cache_creation_input_tokens": 300}}),
    ],
)
def test_anthropics_cache_counts_in_vercels_metadata(recorded, about):
    span = {"ai.model.id": "claude-sonnet-4-5", "ai.usage.promptTokens": recorded}
    totals = span_totals(span | {"ai.response.providerMetadata": {"anthropic": about}})
    assert (totals.tokens_in, totals.cost) == (1000, {"USD": pytest.approx(0.003225)})


def test_the_hour_cache_as_anthropics_sdk_records_it():
    span = {"gen_ai.request.model": "claude-sonnet-4-5", "gen_ai.usage.input_tokens": 1000}
    hour = {"anthropic.usage.cache_creation.ephemeral_1h_input_tokens": 1000}
    assert span_totals(span | hour).cost == {"USD": pytest.approx(0.006)}


def test_a_model_whose_name_mlflow_left_in_quotes_has_a_price():
    assert span_totals({"model": '"gpt-4o"'} | usage(1000, 0)).cost == {
        "USD": pytest.approx(0.0025)
    }
