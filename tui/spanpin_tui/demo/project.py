"""The example project, with its scripted model, as the demo and the tutorial get it."""

import runpy
import shutil
from pathlib import Path

import msgspec

from spanpin.config import FILE_NAME
from spanpin.errors import SpanpinError
from spanpin.http_server import LoopbackServer, json_reply

TRACES = "traces"
_LEFT_OUT = ("incidents", "__pycache__", "node_modules")
_MODEL_URL = "http://127.0.0.1:8377"
_MAX_REQUEST_BYTES = 2**26


def _shipped(path: str) -> Path:
    """A folder of the checkout. A wheel has it inside the package."""
    package = Path(__file__).parents[1]
    inside = package / Path(path).name
    return inside if inside.is_dir() else package.parents[1] / path


def sample_folder() -> Path:
    return _shipped("sample_traces")


def copy_project(folder: Path) -> None:
    """The example as it is before the incident has a case, with the sample traces."""
    try:
        if folder.exists() and any(folder.iterdir()):
            raise SpanpinError(f"{folder} is not empty; name a new folder")
        _copy(_shipped("docs/example"), folder)
        _copy(sample_folder(), folder / TRACES)
    except OSError as error:
        raise SpanpinError(f"cannot write {folder}: {error.strerror}") from None


def _copy(source: Path, target: Path) -> None:
    """`copytree` would pass on the modes of a read-only installation."""
    if source.is_file():
        shutil.copyfile(source, target)
    elif source.name not in _LEFT_OUT:
        target.mkdir(parents=True, exist_ok=True)
        for entry in source.iterdir():
            _copy(entry, target / entry.name)


def scripted_model(folder: Path) -> LoopbackServer:
    """A server for the project's model on a free port. The project's settings are pointed at it."""
    complete = runpy.run_path(str(folder / "model.py"))["complete"]
    server = LoopbackServer(
        lambda http: json_reply(complete(msgspec.json.decode(http.read_body(_MAX_REQUEST_BYTES))))
    )
    settings = folder / FILE_NAME
    settings.write_text(settings.read_text().replace(_MODEL_URL, server.url))
    return server
