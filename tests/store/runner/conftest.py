import pytest

from tests.support.provider import follows, serving_provider


@pytest.fixture
def provider(monkeypatch):
    """A scripted provider that spanpin's environment points to. It deletes the account."""
    with serving_provider(follows("get_profile", "delete_account")) as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        yield provider
