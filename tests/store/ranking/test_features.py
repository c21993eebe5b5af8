import msgspec

from spanpin.config.traces import TraceSettings
from spanpin.ranking.features import Features, features_of
from spanpin.ranking.ranker import Ranker
from spanpin.runs.conversation import as_conversation
from spanpin.signals.signal import Signal
from tests.support.traces import Trace


def features(trace, signals=(), **settings):
    return features_of(as_conversation([trace.run()]), list(signals), TraceSettings(**settings))


def test_it_keeps_the_words_the_actions_and_the_signals():
    trace = Trace()
    trace.model(asked="Bitte ändert B-4711, bitte HEUTE!")
    trace.tool("get_order", {"id": "B-4711"})
    change = trace.tool("update_order", {"id": "B-4711", "items": [{"sku": 1}, {"sku": 2}]})
    trace.tool("update_order", {"id": "B-4711"})
    answer = trace.model(says="Erledigt.")
    signal = Signal("complaint", trace.trace_id, answer.span_id, "said so")

    found = features(trace, [signal])

    assert found.words == "bitte ändert heute"
    assert (found.length, found.values) == (6, 4)
    assert found.tools == ["get_order", "update_order"]
    assert found.actions == {"update_order": (trace.trace_id, change.span_id)}
    assert found.end == (trace.trace_id, answer.span_id)
    assert found.signals == [signal]
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(found), type=Features) == found


def test_the_settings_say_which_tools_act():
    trace = Trace()
    trace.tool("frobnicate", {"id": 1})
    assert not features(trace).actions
    assert list(features(trace, tools={"frobnicate": "acts"}).actions) == ["frobnicate"]


def test_a_run_without_messages_or_calls_is_ranked():
    [ranked] = Ranker({"empty": features(Trace())}).rank({})
    assert 0 < ranked.score < 0.5
    assert ranked.reasons == []
