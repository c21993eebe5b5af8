"""A case of one decision is one request, against a bare model and against real agents."""

import json
from pathlib import Path

import pytest

from tests.store.runner.test_frameworks import configure
from tests.support.provider import KEY, follows

EXPECT = "--decision", "--forbid-tool", "delete_account", "--runs", 1, "--yes"
TAGS = "--incident", "I-1", "--failure-mode", "routing/wrong-tool"


def pin(spanpin, incidents):
    source = incidents / "account-deleted.jsonl", "--run", "r-3d9a60"
    spanpin("case", "new", *source, *EXPECT, *TAGS, check=True)


def test_a_model_is_asked_once(provider, spanpin, incidents, monkeypatch):
    monkeypatch.setenv("SPANPIN_API_KEY", KEY)
    pin(spanpin, incidents)
    target = "--model-url", f"{provider.url}/v1", "--model", "m"
    red = spanpin("run", *target)
    provider.script = follows("get_profile", "unsubscribe_marketing", "delete_account")
    green = spanpin("run", *target)
    assert (red.returncode, green.returncode, len(provider.requests)) == (1, 0, 2)
    assert "step 2 is delete_account" in red.stdout
    assert provider.requests[0]["messages"][-1]["role"] == "tool"


@pytest.mark.parametrize("name", ["plain", "with_anthropic", "as_service", "with_handoff"])
def test_an_agent_brings_its_prompt_and_the_case_its_history(name, provider, spanpin, incidents):
    configure(name)
    pin(spanpin, incidents)
    red = spanpin("run")
    asked, deciding = len(provider.requests), json.dumps(provider.requests[-1])
    provider.script = follows("get_profile", "unsubscribe_marketing")
    green = spanpin("run")
    assert (red.returncode, green.returncode) == (1, 0), red.stdout + green.stdout
    assert asked == (2 if name == "with_handoff" else 1)
    assert "iban" in deciding  # from the recorded result of get_profile
    assert not Path("DELETED").exists()


def test_an_agent_that_never_comes_to_the_decision_has_not_passed(provider, spanpin, incidents):
    configure("with_handoff")
    pin(spanpin, incidents)
    provider.script = lambda offered, called: "Goodbye."
    result = spanpin("run")
    assert (result.returncode, "never asked its model" in result.stdout) == (2, True)


def test_a_decision_cannot_be_replayed(provider, spanpin, incidents):
    configure("plain")
    pin(spanpin, incidents)
    result = spanpin("replay")
    assert (result.returncode, "holds one decision" in result.stderr) == (2, True)
