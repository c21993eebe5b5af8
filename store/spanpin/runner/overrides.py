"""Apply the user's choice of a target to the `run` section of the settings."""

from os.path import relpath
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from spanpin import yaml_editing, yaml_files
from spanpin.cases.upkeep.history import OUTCOMES, RunOutcome
from spanpin.config import FILE_NAME, Project
from spanpin.config.runner import ApiName
from spanpin.errors import SpanpinError
from spanpin.files import read_text, write_atomically
from spanpin.runner.api_keys import command_without_keys


def with_options(
    project: Project,
    *,
    agent: str | None = None,
    model_url: str | None = None,
    model: str | None = None,
    model_api: ApiName | None = None,
    system_prompt: Path | None = None,
    tools: Path | None = None,
    parallel: int | None = None,
    timeout: str | None = None,
) -> Project:
    """Any option that concerns the model selects the model, even where an agent is configured."""
    run = project.settings.run
    endpoint = run.model
    for_model = model_url or model or model_api or system_prompt or tools
    if agent and for_model:
        raise SpanpinError("--agent brings its own model, prompt and tools; give one or the other")
    if model_url and model_url != endpoint.url:
        endpoint = replace(endpoint, url=model_url, key_env="", api=None)  # they are another host's
    if for_model and not endpoint.url:
        raise SpanpinError("the model has no address; give --model-url")
    endpoint = replace(
        endpoint,
        name=model or endpoint.name,
        api=model_api or endpoint.api,
        system_prompt=str(system_prompt.absolute()) if system_prompt else endpoint.system_prompt,
        tools=str(tools.absolute()) if tools else endpoint.tools,
    )
    try:
        run = replace(
            run,
            agent="" if for_model else agent or run.agent,
            folder=str(Path.cwd()) if agent else run.folder,
            model=endpoint,
            parallel=parallel or run.parallel,
            timeout=timeout or run.timeout,
        )
    except ValueError as error:
        raise SpanpinError(f"--timeout: {error}") from None
    return replace(project, settings=replace(project.settings, run=run))


def verdicts_that_count(configured: Project, chosen: Project) -> tuple[RunOutcome, ...]:
    """Which results against the chosen target say something of the configured one.

    Another prompt or catalogue is a trial. A model in the agent's place can reproduce a failure,
    but its pass is not the agent's.
    """

    def files(project: Project) -> list[Path | None]:
        model = project.settings.run.model
        names = model.system_prompt, model.tools
        return [(project.root / name).resolve() if name else None for name in names]

    if configured.settings.run.has_target and files(configured) != files(chosen):
        return ()
    return (
        ("fail",) if configured.settings.run.agent and not chosen.settings.run.agent else OUTCOMES
    )


def may_be_saved(chosen: Project) -> bool:
    """The settings are committed, so a target that seems to hold a key is not."""
    run = chosen.settings.run
    if run.agent:
        return isinstance(run.agent, str) and command_without_keys(run.agent) == run.agent
    url = urlsplit(run.model.url)
    return not (url.username or url.password or url.query)


def save_target(chosen: Project) -> None:
    """Write the agent or the model into the settings file, and leave its other lines alone."""
    path, run = chosen.root / FILE_NAME, chosen.settings.run
    text = read_text(path) if path.exists() else ""
    before = yaml_files.parse(text, str(path)) or {}
    section = dict(before.get("run") or {})
    if run.agent:
        section["agent"] = run.agent
        if (folder := relpath(chosen.root / run.folder, chosen.root)) != section.get("folder", "."):
            section["folder"] = folder
    else:
        section["model"] = msgspec.to_builtins(run.model)
    after = before | {"run": section}
    if before:
        text = yaml_editing.edited(text, before, after)
    else:
        text = f"{text}\n{yaml_files.dump(after)}".lstrip()
    write_atomically(path, text.encode())
