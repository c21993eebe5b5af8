"""The `redaction` section: a team's additions to what is found."""

from spanpin.messages import Stored


class RedactionSettings(Stored):
    allow: list[str] = []
    deny: list[str] = []
    patterns: dict[str, str] = {}
