"""Redact data outside a case: any JSON-like value, or the texts of a summary."""

import secrets
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any

from spanpin.config import Project
from spanpin.config.redaction import RedactionSettings
from spanpin.errors import SpanpinError
from spanpin.redaction.blobs import with_placeholders
from spanpin.redaction.leaves import Leaf, leaves_of, map_leaves
from spanpin.redaction.redactor import Redactor

_PROCESS_KEY = secrets.token_bytes(32)
"""A hook sees a span's input and output in separate calls, and their fakes should agree."""


@cache
def _project_settings() -> RedactionSettings:
    return Project.find().settings.redaction


def redact(value: Any = None, /, *, data: Any = None, params: Any = None, **_: Any) -> Any:
    """A copy of any JSON-like value, with believable fakes in place of personal data.

    It fits Weave's `postprocess_inputs`, Langfuse's `mask`, which passes `data=`, and its
    `mask_otel_spans`, which passes `params=`.
    """
    if params is not None:
        langfuse = import_module("langfuse.types")
        batch = redact([span.attributes for span in params.spans.values()])
        patches = (langfuse.OtelSpanPatch(set_attributes=attributes) for attributes in batch)
        return langfuse.MaskOtelSpansResult(
            span_patches=dict(zip(params.spans, patches, strict=True))
        )
    redactor = Redactor(_project_settings(), key=_PROCESS_KEY)
    try:
        value = data if value is None else value
        value = map_leaves(value, lambda leaf, _: with_placeholders(leaf.text))
        redactor.learn(leaf for leaf, _ in leaves_of(value))
        return map_leaves(value, lambda leaf, _: redactor.redact(leaf)[0])
    except RecursionError:
        raise SpanpinError(
            "cannot redact a value that is nested this deeply or contains itself"
        ) from None


def redact_texts(
    texts: list[str],
    evidence: object,
    settings: RedactionSettings,
    *,
    protected: Iterable[str] = (),
) -> list[str]:
    """Redact the pieces of one document alike. Values found in `evidence` are found in them too."""
    redactor = Redactor(settings, protected=protected)
    texts = list(map(with_placeholders, texts))
    redactor.learn(map(Leaf, texts))
    redactor.learn_evidence(evidence)
    return [redactor.redact(Leaf(text))[0] for text in texts]


def warm_up() -> None:
    """Load the lexicon and the libraries, so that the first real call is quick."""
    redact_texts(["Frau Erika Mustermann, DE02 1203 0000 0000 2020 51"], None, RedactionSettings())
