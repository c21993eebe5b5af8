"""What all screens share."""

from dataclasses import dataclass, field

from spanpin.cases.notes import Notes
from spanpin.config import Project
from spanpin.db.listing import Counts
from spanpin.db.loading import Loading, Progress


@dataclass
class Session:
    loading: Loading
    project: Project
    private: bool = False
    guided: bool = False
    """This is the demo, where each screen says what to press."""
    notes: Notes = field(default_factory=Notes)
    counts: Counts = field(default_factory=Counts)
    progress: Progress = field(default_factory=Progress)
    """As it was when the counts were taken."""
