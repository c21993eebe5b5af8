from pathlib import Path

import pytest

from spanpin.ranking.features import Features
from spanpin.ranking.ranker import Ranker
from spanpin.signals.signal import Signal
from tests.benchmarks.suspects import read_features

RENEW = "please renew my library card before it expires"
FINE = "why was there fine for the atlas returned on time"
ROOM = "need study room tomorrow with our reading group"


def talk(words="", *actions, signals=(), length=6, values=0, agent="desk"):
    return Features(
        [Signal(name, "trace", "span", "evidence") for name in signals],
        agent,
        words,
        length,
        values,
        tools=list(actions),
        actions={tool: ("trace", f"span of {tool}") for tool in actions},
        end=("trace", "last span"),
    )


def library(copies=5, **others):
    kinds = {"renew": (RENEW, "renew_card"), "fine": (FINE,), "room": (ROOM, "book_room")}
    return {f"{k}-{n}": talk(*kind) for k, kind in kinds.items() for n in range(copies)} | others


def ranking(features, labels=None):
    return {one.key: one for one in Ranker(features).rank(labels or {})}


def test_an_empty_export_has_no_suspects():
    assert Ranker({}).rank({"gone": True}) == []


@pytest.mark.parametrize(
    ("odd", "reason"),
    [
        (talk(FINE, length=40), "longer than 93% of conversations"),
        (talk(ROOM, "book_room", values=30), "calls for more changes than 93% of requests"),
        (talk(RENEW, "close_account"), "other actions than the closest requests"),
    ],
)
def test_what_stands_out_leads_and_says_why(odd, reason):
    first, *_, last = ranking(library(odd=odd)).values()
    assert (first.key, first.reasons) == ("odd", [reason])
    assert last.reasons == []


def test_a_silent_failure_leads_a_loud_one_and_any_length():
    found = ranking(
        library(
            loud=talk(FINE, signals=["tool-failed", "loop", "no-answer"], length=10),
            silent=talk(FINE, signals=["false-success"]),
            endless=talk(FINE, length=100_000),
        )
    )
    assert list(found)[:3] == ["silent", "loud", "endless"]


def test_refusals_count_for_less_where_they_are_the_habit():
    def score(signal, times):
        raised = {f"odd-{n}": talk(signals=[signal]) for n in range(times)}
        return ranking(library(**raised))["odd-0"].score

    assert score("refusal", 10) < 0.5 < score("refusal", 1)
    assert score("false-success", 10) == pytest.approx(score("false-success", 1))


def test_the_silent_failures_lead_the_samples():
    features = read_features(*(Path(__file__).parents[3] / "sample_traces").iterdir())
    leading = [features[key] for key in list(ranking(features))[:3]]
    grave = ["unconfirmed-action", "false-success", "refusal"]
    raised = [signal.signal for one in leading for signal in one.signals]
    assert [name for name in raised if name in grave] == grave


def test_the_order_of_the_input_does_not_matter():
    features = library(40, odd=talk(RENEW, "close_account"), none=talk(ROOM))
    labels = {"room-1": True, "fine-2": False, "renew-3": True}
    backwards = Ranker(dict(reversed(features.items()))).rank(dict(reversed(labels.items())))
    assert Ranker(features).rank(labels) == backwards


def test_one_bad_label_raises_the_similar_ones():
    found = ranking(library(), {"fine-0": True, "unknown": False})
    assert list(found)[:5] == [f"fine-{n}" for n in range(5)]
    assert found["fine-0"].score == 1
    assert found["fine-1"].reasons == ["like 1 conversation labelled bad: said “atlas”"]
    assert found["room-0"].reasons == []


def test_a_label_that_confirms_the_top_suspect_still_teaches():
    features = library(top=talk(FINE, signals=["false-success", "refusal"], length=50))
    before, after = ranking(features), ranking(features, {"top": True})
    assert after["fine-0"].score > before["fine-0"].score + 0.05


def test_one_good_label_lowers_the_similar_ones():
    found = ranking(library(), {"fine-0": False})
    assert list(found)[-5:] == ["fine-1", "fine-2", "fine-3", "fine-4", "fine-0"]
    assert found["fine-0"].score == 0


def test_many_bad_labels_alone_do_not_condemn_the_rest():
    before = ranking(library(100))
    after = ranking(library(100), {f"fine-{n}": True for n in range(99)})
    assert after["fine-99"].score > 0.5
    assert after["room-0"].score < before["room-0"].score


def test_labels_teach_a_tool_across_wordings():
    features = library(**{name: talk(name, "waive_fee") for name in ("aa", "bb", "cc", "dd")})
    found = ranking(features, {"aa": True, "bb": True, "cc": True, "fine-0": False})
    assert list(found)[3] == "dd"
    assert found["dd"].reasons == ["like 3 conversations labelled bad: called waive_fee"]


def test_good_labels_wear_down_a_signal():
    features = library(**{f"no-{n}": talk(signals=["false-success"]) for n in range(9)})
    assert ranking(features)["no-8"].score > 0.5
    assert ranking(features, {f"no-{n}": False for n in range(8)})["no-8"].score < 0.5


def test_a_ranking_leaves_nothing_behind():
    ranker = Ranker(library())
    before = ranker.rank({})
    assert ranker.rank({"fine-0": True}) != before
    assert ranker.rank({}) == before


@pytest.mark.parametrize(
    ("odd", "span", "tool", "evidence"),
    [
        (
            talk(RENEW, "close_account"),
            "span of close_account",
            "close_account",
            "none of 5 similar requests led to close_account; all led to renew_card",
        ),
        (
            talk(FINE, "waive_fee"),
            "span of waive_fee",
            "waive_fee",
            "none of 5 similar requests led to waive_fee",
        ),
        (
            talk(RENEW),
            "last span",
            "renew_card",
            "renew_card was not called; all 5 similar requests led to it",
        ),
    ],
)
def test_a_rare_action_is_tied_to_its_span(odd, span, tool, evidence):
    expected = Signal("rare-action", "trace", span, evidence, tool)
    assert Ranker(library(odd=odd)).rare_actions == [expected]


@pytest.mark.parametrize(
    "features",
    [
        library(odd=talk("please close my account for good", "close_account")),
        library(odd=talk("", "close_account")),
        library(odd=talk(RENEW, "close_account", agent="another")),
        library(2, odd=talk(RENEW, "close_account")),
        library(odd=talk(RENEW, signals=["handoff"])),
        library(**{f"other-{n}": talk(RENEW, "replace_card") for n in range(3)}),
    ],
    ids=["asked for", "no words", "other agent", "too few", "handed over", "two usual ways"],
)
def test_no_rare_action_without_a_clear_habit(features):
    assert Ranker(features).rare_actions == []
