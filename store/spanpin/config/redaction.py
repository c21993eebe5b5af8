"""The `redaction` section: a team's additions to what is found."""

import re

from spanpin.messages import Stored


class RedactionSettings(Stored):
    allow: list[str] = []
    """Values that are never replaced, such as product names and the support address."""
    vocabulary: list[str] = []
    """Words that are never guessed to be personal. The preview adds to them."""
    deny: list[str] = []
    """Phrases that are always replaced."""
    patterns: dict[str, str] = {}
    """Label → regular expression. If it has a group, the first group is the value."""
    spacy_models: list[str] = []
    """Installed spaCy models that add to the name detection."""

    def __post_init__(self) -> None:
        for label, pattern in self.patterns.items():
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(
                    f"pattern `{label}` is not a regular expression: {error}"
                ) from None
