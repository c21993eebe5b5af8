"""Apply the options of the command line to the `run` section of the settings."""

from pathlib import Path

from msgspec.structs import replace

from spanpin.config import Project
from spanpin.config.runner import ApiName
from spanpin.errors import SpanpinError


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
