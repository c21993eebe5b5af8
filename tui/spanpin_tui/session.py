"""What all screens share."""

from dataclasses import dataclass, field

from spanpin.cases.authoring.saved_drafts import SavedDraft, SavedDrafts
from spanpin.config import Project
from spanpin.db.ingest.loading import Loading, LoadProgress
from spanpin.db.listing import LoadedCounts


@dataclass
class Session:
    loading: Loading
    project: Project
    private: bool = False
    guided: bool = False
    """Each screen says what to press next, as in `spanpin demo`."""
    by_conversation: bool = True
    """Whether the list has one row for the runs that belong together."""
    drafts: SavedDrafts = field(default_factory=SavedDrafts)
    unfinished: SavedDraft | None = None
    """The draft that the run list offers to resume."""
    counts: LoadedCounts = field(default_factory=LoadedCounts)
    progress: LoadProgress = field(default_factory=LoadProgress)
    """The progress of loading at the time when `counts` was taken."""
    chosen_target: Project | None = None
    """The project with the agent or model that the user has picked here."""

    @property
    def target(self) -> Project:
        """The project to run cases with."""
        return self.chosen_target or self.project
