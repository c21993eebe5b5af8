"""pytest loads this in every project, so it imports nothing until it finds a `spanpin.yaml`."""

from __future__ import annotations

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("spanpin")
    group.addoption(
        "--spanpin-tag",
        action="append",
        default=[],
        metavar="TAG",
        help="of the spanpin cases, run only those with this tag (repeatable)",
    )
    group.addoption("--spanpin-no-judge", action="store_true", help="skip `judge` rubrics")
    group.addoption(
        "--spanpin-replay",
        action="store_true",
        help="replay the cases against their recordings, which needs no model",
    )
    group.addoption(
        "--spanpin-ignore",
        action="append",
        default=[],
        choices=("system", "tools", "results"),
        help="in a replay, accept a changed system prompt, catalogue or tool result (repeatable)",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "spanpin: a spanpin case file")
    starts = [config.invocation_params.dir / arg.partition("::")[0] for arg in config.args]
    has_options = config.getoption("spanpin_tag") or config.getoption("spanpin_replay")
    if has_options or any(map(_has_settings, {config.rootpath, *starts})):
        _activate(config)


def pytest_collect_directory(path: Path, parent: pytest.Collector) -> None:
    """In a monorepo, a project may lie further down."""
    if (path / "spanpin.yaml").is_file():
        _activate(parent.config)


def _has_settings(start: Path) -> bool:
    return any((folder / "spanpin.yaml").is_file() for folder in (start, *start.parents))


def _activate(config: pytest.Config) -> None:
    if not config.pluginmanager.has_plugin("spanpin-cases"):
        from spanpin.runner.pytest.cases import Cases

        config.pluginmanager.register(Cases(config), "spanpin-cases")
