import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanpin.redaction.detect.names.scoring import scored
from spanpin.redaction.detect.names.tokens import is_plain, tokens_of

WORDS = "the order is for my wife rose mark will b. hello frau name und danke koch status ._ 7"


@pytest.mark.parametrize("text", ["order shipped", "payment_method", "die rechnung ist offen"])
def test_keys_and_states_are_plain(text):
    assert is_plain(text)


@pytest.mark.parametrize("text", ["ask Rose", "my name is short", "frau koch", "for ottokar"])
def test_what_may_hold_a_name_is_not(text):
    assert not is_plain(text)


@settings(deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join))
def test_reading_a_plain_text_would_find_nobody(text):
    assert not (is_plain(text) and scored(tokens_of(text), by_machine=True))
