"""Find the real providers in spanpin's environment, and hide them from the agent's."""

import os
import re
from collections.abc import Collection, Mapping

from msgspec import Struct

from spanpin.config.runner import Endpoint, Provider, ProviderSettings, RunnerSettings
from spanpin.errors import SpanpinError
from spanpin.runner.api_keys import is_secret
from spanpin.runner.proxy.apis import APIS, api_at
from spanpin.runner.proxy.apis.api import Api
from spanpin.runner.proxy.endpoint import Address, parse_url

PLACEHOLDER_KEY = "spanpin-placeholder"


class _Variables(Struct):
    """The environment variables that a provider's clients read, the usual one first."""

    urls: tuple[str, ...]
    keys: tuple[str, ...]
    default_url: str
    url_suffix: str


_PROVIDERS: dict[Provider, _Variables] = {
    "openai": _Variables(
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        ("OPENAI_API_KEY",),
        "https://api.openai.com/v1",
        "/v1",
    ),
    "anthropic": _Variables(
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"),
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        "https://api.anthropic.com",
        "",
    ),
}
_OTHER_MODEL_KEY = re.compile(
    r"(?:AZURE_OPENAI|AZURE|AZURE_AI|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|MISTRAL|GROQ|XAI|DEEPSEEK"
    r"|OPENROUTER|TOGETHER|TOGETHER_AI|FIREWORKS|CEREBRAS|COHERE|CO|PERPLEXITY|AI_GATEWAY|LITELLM"
    r"|LITELLM_PROXY)_API_KEY|AZURE_OPENAI_AD_TOKEN|AWS_BEARER_TOKEN_BEDROCK"
)
"""Keys with which an agent could reach a model that the proxy does not stand in front of."""


def provider_addresses(settings: RunnerSettings) -> dict[Provider, Address]:
    """The providers that the settings or the environment give an address or a key for."""
    addresses = {}
    for provider, variables in _PROVIDERS.items():
        given = settings.providers.get(provider, ProviderSettings())
        url = given.url or next(filter(None, map(os.environ.get, variables.urls)), "")
        key_env = next(filter(os.environ.get, variables.keys), "")
        if url or key_env or given.key_env:
            default_key_env = key_env or variables.keys[0]
            addresses[provider] = Address(
                url or variables.default_url, given.key_env, default_key_env
            )
    return addresses


def address_of(endpoint: Endpoint, default_key_env: str) -> Address:
    address = Address(endpoint.url, endpoint.key_env, default_key_env)
    if not endpoint.name:
        raise SpanpinError(f"no model is named for {address.place}; give --model or `name`")
    return address


def api_of(endpoint: Endpoint) -> Api:
    """The API that `api` names, else the one that the URL points to, else chat completions."""
    if endpoint.api:
        return APIS[endpoint.api]
    url = parse_url(endpoint.url, "a model's URL")
    return api_at(url.path) or APIS["anthropic" if url.host == "api.anthropic.com" else "chat"]


def proxied_environment(
    proxy_url: str, providers: Collection[Provider], settings: RunnerSettings, *, hide_keys: bool
) -> dict[str, str]:
    """spanpin's environment, with these providers pointed at the proxy."""
    environment = dict(os.environ)
    if hide_keys:
        environment = _without_model_keys(environment, settings)
    for provider in providers:
        variables = _PROVIDERS[provider]
        url = f"{proxy_url}/{provider}{variables.url_suffix}"
        environment |= dict.fromkeys(variables.urls, url)
        if not any(map(environment.get, variables.keys)):
            environment[variables.keys[0]] = PLACEHOLDER_KEY
    return environment


def _without_model_keys(environment: Mapping[str, str], settings: RunnerSettings) -> dict[str, str]:
    names = {name for variables in _PROVIDERS.values() for name in variables.keys}
    names |= {given.key_env for given in settings.providers.values()}
    copies: set[str] = set()
    if settings.tools is None:  # a team that has declared its tools may use any other provider
        names |= set(filter(_OTHER_MODEL_KEY.fullmatch, environment))
        copies = {environment[name] for name in names if is_secret(environment.get(name, ""))}
    return {
        name: PLACEHOLDER_KEY if name in names or value in copies else value
        for name, value in environment.items()
    }


def all_providers() -> list[Provider]:
    return list(_PROVIDERS)
