import pytest

from spanpin.redaction import api


@pytest.fixture(autouse=True)
def seeded_fakes(monkeypatch):
    monkeypatch.setattr(api, "_PROCESS_KEY", b"seed")
