"""An agent that is a command or a Python function. It is started anew for each turn."""

import re
import sys
from collections.abc import Callable
from pathlib import Path

import msgspec

from spanpin.cases.case import Input
from spanpin.runner.errors import AttemptError
from spanpin.runner.proxy.server import ProxyServer
from spanpin.runner.targets.agent_input import input_json, input_variables
from spanpin.runner.targets.agent_output import AgentOutput, read_result
from spanpin.runner.targets.process import AgentProcess
from spanpin.runner.targets.target import AttemptState
from spanpin.values import as_text

EnvironmentFor = Callable[[ProxyServer], dict[str, str]]

_FUNCTION = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_MAX_VARIABLE_BYTES = 120_000  # Linux refuses to start a program with one above 128 KiB


class CommandAgent:
    def __init__(self, command: str, folder: Path, environment_for: EnvironmentFor) -> None:
        self.command = command
        self._folder = folder
        self._environment_for = environment_for

    async def ask(self, state: AttemptState, conversation: Input, output: AgentOutput) -> None:
        """Each start has a proxy address of its own, which keeps parallel attempts apart."""
        variables = self._variables(state, conversation)
        stdin = msgspec.json.encode(input_json(state.case, conversation)) + b"\n"
        with ProxyServer() as proxy:
            environment = self._environment_for(proxy) | variables
            process = AgentProcess(self._arguments(), self._folder, environment, stdin)
            output.spans, output.unreadable_spans = process.spans, process.unreadable_spans
            async with proxy.serving(state.session):
                with process:
                    try:
                        async with state.time_limit():
                            await process.wait()
                    except AttemptError as error:
                        output.crash = str(error)
                    process.kill()
                    output.printed = process.stdout()
        exchanges = state.session.log.exchanges
        try:
            output.result = read_result(
                output.printed, [e.answer.text for e in exchanges if e.answer]
            )
        except AttemptError as error:
            output.crash = output.crash or str(error)

    def close(self) -> None:
        """Nothing runs between turns."""

    def _arguments(self) -> list[str]:
        if _FUNCTION.fullmatch(self.command):
            return [sys.executable, "-m", "spanpin.runner.targets.function_host", self.command]
        return ["/bin/sh", "-c", self.command]

    def _variables(self, state: AttemptState, conversation: Input) -> dict[str, str]:
        variables = {}
        for name, value in input_variables(state.case, conversation, state.id).items():
            text = as_text(value)
            if "\0" not in text and len(text.encode()) <= _MAX_VARIABLE_BYTES:
                variables[name] = text
            elif name in self.command:
                raise AttemptError(
                    f"${name} holds a NUL or more than {_MAX_VARIABLE_BYTES:,} bytes, which no "
                    "variable can; read the case from standard input"
                )
        return variables
