"""What all screens share."""

from dataclasses import dataclass, field

from spanpin.cases.authoring.saved_drafts import SavedDrafts
from spanpin.config import Project
from spanpin.db.ingest.loading import Loading, LoadProgress
from spanpin.db.listing import LoadedCounts


@dataclass
class Session:
    loading: Loading
    project: Project
    private: bool = False
    guided: bool = False
    """This is the demo, where each screen says what to press."""
    notes: SavedDrafts = field(default_factory=SavedDrafts)
    counts: LoadedCounts = field(default_factory=LoadedCounts)
    progress: LoadProgress = field(default_factory=LoadProgress)
    """As it was when the counts were taken."""
