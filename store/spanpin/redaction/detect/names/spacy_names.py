"""Names from spaCy models that the user has installed. Nothing is downloaded."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

from spanpin.errors import SpanpinError
from spanpin.redaction.findings import PERSON, TextRange

_PIECE = 100_000
"""spaCy's memory grows with the text."""


@cache
def _pipeline(model: str) -> Any:
    try:
        return import_module("spacy").load(model)
    except (ImportError, OSError):
        raise SpanpinError(
            f"spaCy with the model {model} is not installed beside spanpin; "
            "install it, or take it out of redaction.spacy_models"
        ) from None


def spacy_names_in(text: str, model: str) -> Iterator[TextRange]:
    for at in range(0, len(text), _PIECE):
        for entity in _pipeline(model)(text[at : at + _PIECE]).ents:
            if entity.label_ in ("PER", "PERSON") and not entity.text.islower():
                yield TextRange(
                    at + entity.start_char, at + entity.end_char, PERSON, uncertain=True
                )
