"""The model APIs that spanpin speaks, one module each."""

from spanpin.runner.proxy.apis.anthropic import AnthropicMessages
from spanpin.runner.proxy.apis.api import Api
from spanpin.runner.proxy.apis.chat import ChatCompletions
from spanpin.runner.proxy.apis.responses import Responses

APIS: dict[str, Api] = {
    "chat": ChatCompletions(),
    "responses": Responses(),
    "anthropic": AnthropicMessages(),
}


def api_at(path: str) -> Api | None:
    """Only the end of the path counts, as clients disagree on whether a base URL has `/v1`."""
    return next((api for api in APIS.values() if path.rstrip("/").endswith(api.path)), None)
