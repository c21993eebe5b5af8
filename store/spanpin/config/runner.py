"""The `run` section: what cases run against."""

from spanpin.messages import Stored


class RunnerSettings(Stored):
    agent: str = ""
