import json
from pathlib import Path

import pytest

from spanpin.db.ingest.loading import loaded
from spanpin.db.listing import count_loaded
from tests.support.traces import Trace, export, text_message

MESSAGES = json.dumps([text_message("user", "Hi")])


@pytest.mark.parametrize(
    ("key", "value", "target", "field", "expected"),
    [
        ("acme.promptTokens", 12, "tokens.in", "tokens_in", 12),
        ("acme.outcome", "FAILED", "tool.status", "status", "degraded"),
        ("acme.status_code", 503, "tool.status", "status", "degraded"),
        ("acme.is_error", True, "tool.failed", "status", "degraded"),
        ("acme.chat.messages", MESSAGES, "gen_ai.input.messages", "first_words", "Hi"),
    ],
)
def test_the_warning_names_the_attribute_and_the_mapping_ends_it(
    spanpin, key, value, target, field, expected
):
    trace = Trace()
    trace.model({} if field == "status" else {key: value})
    trace.tool("look", attributes={key: value} if field == "status" else {})
    path = export("export.jsonl", trace)
    warning = spanpin("stats", path).stderr
    assert all(part in warning for part in ("not understood", key, target, "spanpin.yaml"))

    Path("spanpin.yaml").write_text(f"version: 1\ntraces: {{attributes: {{{key}: {target}}}}}")
    mapped = spanpin("runs", path, "--json")
    assert (json.loads(mapped.stdout)[field], mapped.stderr) == (expected, "")


def test_settings_and_copies_of_what_was_understood_raise_no_warning(spanpin):
    trace = Trace(attributes={"acme.total_tokens": 14, "acme.messages": MESSAGES})
    trace.model({"tokens.in": 12, "acme.status": "ok"}, asked="Hi")
    trace.span("plan", {"acme.max_tokens": 99, "acme.error": ""})
    assert spanpin("runs", export("export.jsonl", trace)).stderr == ""


@pytest.mark.parametrize(
    "attributes",
    [
        {"input_tokens": 82},
        {"gen_ai.usage": '{"in": 5}'},
        {"gen_ai.usage.total_tokens": 50},
        {"input.value": '{"state": [1]}'},
    ],
)
def test_a_known_key_that_gave_nothing_is_named_too(spanpin, attributes):
    trace = Trace()
    trace.model(attributes)
    warning = spanpin("runs", export("export.jsonl", trace)).stderr
    assert f"not understood: {next(iter(attributes))} may hold" in warning


@pytest.mark.parametrize(
    ("key", "value", "is_named"),
    [
        ("acme.output", '{"meta": {"usage": {"promptTokens": 9}}}', True),
        ("acme.output", '{"text": "Your input tokens are 9"}', False),
        ("otel.status_code", "ERROR", True),
        ("http.response.status_code", 503, True),
        ("http.response.status_code", 404, False),
    ],
)
def test_counts_within_an_output_and_status_codes_are_named(spanpin, key, value, is_named):
    trace = Trace()
    trace.span("work", {key: value})
    warning = spanpin("runs", export("export.jsonl", trace)).stderr
    assert (f"not understood: {key} may hold" in warning) == is_named


def test_a_run_without_its_root_is_named_once_loading_has_ended(spanpin, project):
    trace = Trace()
    trace.model({"run.id": "r-9"})
    path = export("export.jsonl", trace.spans[1:])
    assert "run r-9 may have failed unseen" in spanpin("runs", path).stderr
    with loaded([path], project) as loading:
        assert count_loaded(loading.store, has_ended=False).not_understood == []


def test_an_agent_with_a_remote_parent_needs_no_root(spanpin):
    trace = Trace(root="gateway")
    trace.model(parent=trace.span("agent.run"), asked="Hi")
    assert spanpin("runs", export("export.jsonl", trace.spans[1:])).stderr == ""
