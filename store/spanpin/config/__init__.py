"""`spanpin.yaml`: a team's settings, found in the working folder or one above it."""

from pathlib import Path

from msgspec import Struct, field

from spanpin.config.redaction import RedactionSettings
from spanpin.config.runner import RunnerSettings
from spanpin.config.suite import SuiteSettings
from spanpin.config.traces import TraceSettings
from spanpin.files import read_text
from spanpin.messages import Stored

FILE_NAME = "spanpin.yaml"
VERSION = 1


class Settings(Stored):
    version: int = VERSION
    traces: TraceSettings = field(default_factory=TraceSettings)
    redaction: RedactionSettings = field(default_factory=RedactionSettings)
    run: RunnerSettings = field(default_factory=RunnerSettings)
    suite: SuiteSettings = field(default_factory=SuiteSettings)


class Project(Struct):
    """The settings, and the folder that their paths are relative to."""

    root: Path
    settings: Settings = field(default_factory=Settings)

    @classmethod
    def find(cls, start: Path | None = None) -> "Project":
        start = start or Path.cwd()
        for folder in (start, *start.parents):
            if (path := folder / FILE_NAME).is_file():
                from spanpin import yaml_files  # most starts need no YAML parser

                settings = yaml_files.load(read_text(path), str(path), Settings, version=VERSION)
                return cls(folder, settings)
            if (folder / ".git").exists():
                break
        return cls(start)

    @property
    def cases(self) -> Path:
        return self.root / self.settings.suite.cases
