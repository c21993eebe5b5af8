"""The `run` section: what cases run against."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from spanpin.messages import Stored
from spanpin.units import parse_duration

Positive = Annotated[int, Meta(ge=1)]
VariableName = Annotated[str, Meta(pattern=r"^\w*\Z")]
Provider = Literal["openai", "anthropic"]
ApiName = Literal["chat", "responses", "anthropic"]


class ProviderSettings(Stored):
    """Where the proxy forwards to. What is left out comes from the provider's usual variables."""

    url: str = ""
    key_env: VariableName = ""
    """The name of the environment variable that holds the key."""


class Endpoint(ProviderSettings):
    """A model that spanpin itself asks."""

    name: str = ""
    api: ApiName | None = None
    settings: dict[str, Any] | None = None
    """Further fields of each request, such as `temperature`."""


class ModelSettings(Endpoint):
    system_prompt: str = ""
    tools: str = ""
    max_steps: Positive = 20


class ServiceSettings(Stored):
    """An agent that is an HTTP service. Its texts may hold variables such as `$SPANPIN_TEXT`."""

    start: str
    """The shell command that runs the service."""
    url: str
    """Where each message of the customer is posted."""
    body: Any
    headers: dict[str, str] = {}
    ready: str = ""
    """A URL that answers once the service is up. By default, an open port will do."""
    answer: str = ""
    """Where the answer is in the JSON response, as in `choices.0.message.content`."""


class RunnerSettings(Stored):
    agent: str | ServiceSettings = ""
    """A shell command, a Python `module:function`, or a service."""
    folder: str = "."
    """Where the agent starts."""
    tools: Literal["recorded", "sandboxed"] | None = None
    """Why the agent's tools can do no harm even without the proxy."""
    local_tools: list[str] = []
    """Harmless tools that the agent runs itself."""
    providers: dict[Provider, ProviderSettings] = {}
    model: ModelSettings = field(default_factory=ModelSettings)
    judge: Endpoint | None = None
    parallel: Positive = 4
    timeout: str = "2m"

    def __post_init__(self) -> None:
        if self.timeout_seconds <= 0:
            raise ValueError("`timeout` must be more than 0")

    @property
    def timeout_seconds(self) -> float:
        return parse_duration(self.timeout) / 1000

    @property
    def has_target(self) -> bool:
        return bool(self.agent or self.model.url)
