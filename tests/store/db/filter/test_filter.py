from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanpin.config import Project
from spanpin.db.filter.hints import completions
from spanpin.db.filter.syntax import FilterError, Term, both, parse, quote
from spanpin.db.ingest.loading import loaded
from spanpin.db.listing import list_runs
from tests.support.traces import Trace, export


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    slow = Trace(
        "slow", {"use_case": "refund", "amount": 250, "vip": True, "note": "x" * 200 + "!"}
    )
    slow.model({"cost.eur": 0.09, "tokens.in": 12_000}, asked='Herr Müller sagt "bitte"', ms=2500)
    broken = Trace("broken", {"use_case": "mail", "cloud.region": "eu-north"}, at_s=3 * 3600)
    broken.tool("mail.send", {"to": "a"}, {"step": 1}, error="502 upstream_timeout")
    broken.tool("kb.search", {"q": "a"}, {"step": 2})
    fine = Trace("fine", {"use_case": "mail", "amount": 9.5, "odd": "it's 100%"}, at_s=4 * 3600)
    fine.tool("mail.send", {"to": "b"}, {"cost.usd": 0.2})
    folder = tmp_path_factory.mktemp("filter")
    with loaded([export(folder / "runs.jsonl", slow, broken, fine)], Project(folder)) as loading:
        yield loading.store


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("", "fine broken slow"),
        ("status:degraded", "broken"),
        ("status:ok,degraded -use_case:refund", "fine broken"),
        ("tool:mail.* not failed:mail.send", "fine"),
        ("tool:MAIL.SEND error:upstream_timeout", "broken"),
        ("error:502", "broken"),
        ('tool:"mail.*"', ""),
        ("latency:>2s or cloud.region:eu-north", "broken slow"),
        ("use_case:mail (errors:>0 or cost:>1)", "broken"),
        ("latency:100ms..300ms", "fine broken"),
        ("cost:>0.05", "fine slow"),
        ("cost:>€0.05", "slow"),
        ("-cost:>0.05", "broken"),
        ("tokens:>10k", "slow"),
        ("amount:>=9.5", "fine slow"),
        ("amount:250 vip:true", "slow"),
        ("step:1 step:2", "broken"),
        ("note:*x!", "slow"),
        ("service.name:agent-*", "fine broken slow"),
        ("since:2h", "fine broken"),
        ("until:2h", "slow"),
        ("time:17:00..17:30", "broken"),
        ("since:2026-09-21T18:00", "fine"),
        ("müller", "slow"),
        ('"MÜLLER sagt \\"bitte\\""', "slow"),
        ('"it\'s 100%"', "fine"),
        ("brok", "broken"),
        ('"\'; DROP TABLE run_rows; --"', ""),
    ],
)
def test_filter(store, text, found):
    assert " ".join(run.run_id for run in list_runs(store, text)) == found


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stauts:failed", "did you mean status"),
        ("cloud.regoin:x", "did you mean cloud.region"),
        ("status:broken", "one of failed"),
        ("latency:>2", "give a unit"),
        ("latency>2s", "write `latency:>2s`"),
        ("status: failed", "needs a value"),
        ("(status:ok", "not closed"),
        ('tool:"mail', "not closed"),
        ("status:ok or", "missing at the end"),
        ("since:yesterday", "write a time"),
        ("cost:>0,05", "no comma"),
        ("tool:>3", "not a number"),
    ],
)
def test_a_mistake_gets_a_pointed_message(store, text, message):
    with pytest.raises(FilterError, match=message):
        list_runs(store, text)


def test_an_empty_list_says_why(store):
    assert list_runs(store, "tool:mail.snd").note == "no run has tool:mail.snd; there is mail.send"
    assert "at once" in list_runs(store, "status:degraded use_case:refund").note


def test_keys_and_values_complete(store):
    assert completions(store, "status:ok -cloud.") == (11, ["cloud.region:"])
    assert completions(store, "tool:") == (5, ["mail.send", "kb.search"])
    assert completions(store, "cloud.region:eu-n") == (13, ["eu-north"])


@given(st.text())
def test_a_quoted_value_reads_back(value):
    [term] = parse(f"key:{quote(value)}").parts
    assert isinstance(term, Term)
    assert term.value == value


def test_narrowing_a_filter_keeps_its_alternatives_together(store):
    assert len(list_runs(store, both("run:slow or run:fine", "use_case:mail"))) == 1


PIECES = [
    *'()-:"\\ <>=*?.,[{é\0',
    "or",
    "tool",
    "cost",
    "amount",
    "since",
    "1",
    "9" * 30,
    "2s",
    "d",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), min_size=4, max_size=4))
def test_any_typing_gives_a_list_or_a_filter_error(store, texts):
    for text in texts:
        assert completions(store, text)[0] <= len(text)
        with suppress(FilterError):
            assert len(list_runs(store, text)) <= 3
