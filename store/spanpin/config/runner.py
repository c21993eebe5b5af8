"""The `run` section: what cases run against."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from spanpin.messages import Stored
from spanpin.units import parse_duration

Positive = Annotated[int, Meta(ge=1)]


class Endpoint(Stored):
    """An OpenAI-compatible chat endpoint."""

    url: str = ""
    name: str = ""
    key_env: Annotated[str, Meta(pattern=r"^\w*\Z")] = ""
    """The name of the environment variable that holds the key."""
    settings: dict[str, Any] | None = None
    """Further fields of each request, such as `temperature`."""


class ModelSettings(Endpoint):
    system_prompt: str = ""
    tools: str = ""
    max_steps: Positive = 20


class RunnerSettings(Stored):
    agent: str = ""
    """A shell command, or a Python `module:function`."""
    folder: str = "."
    """Where the agent starts."""
    tools: Literal["recorded", "sandboxed"] | None = None
    """Why the agent's tools can do no harm. No agent starts until this is said."""
    local_tools: list[str] = []
    """Harmless tools that the agent answers itself, even under `recorded`."""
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
