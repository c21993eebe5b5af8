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
