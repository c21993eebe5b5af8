"""A draft while it is edited: what was proposed, and what the user has made of it."""

from functools import cached_property
from typing import Any

from spanpin.cases.authoring.author import Author
from spanpin.cases.authoring.defaults import with_defaults
from spanpin.cases.authoring.draft import Draft, draft_of
from spanpin.cases.authoring.faults import Proposal
from spanpin.cases.authoring.proposal import propose
from spanpin.cases.authoring.quotes import Quotes
from spanpin.cases.authoring.saved_drafts import SavedDrafts

_OF_ANY_FAULT = ("incident", "owner", "severity", "title", "message", "system")
"""Edits to these stay when the user gives another answer to what went wrong."""


class Drafting:
    def __init__(self, author: Author, drafts: SavedDrafts) -> None:
        self.author, self._drafts = author, drafts
        marked, stored = author.marked, author.stored
        self.key = str(stored.path.resolve()) if stored else author.base.source.trace_id
        self._span_id = marked.step.span.span_id if marked and marked.step else ""
        self._first = self.proposal = self.propose()
        self.edits: dict[str, Any] = {}
        self._earlier_edits: dict[tuple[str, bool], dict[str, Any]] = {}
        saved = drafts.of(self.key)
        if saved.edits:
            edits = self._quotes.restored_in(saved.edits)
            fault, decision = edits.pop("fault", ""), edits.pop("decision", False)
            is_same_span = saved.draft_span == self._span_id
            self.proposal = self.propose(fault, decision if is_same_span else None)
            self.edits = self.proposal.draft.changed_by(edits).changes_from(self.proposal.draft)

    @property
    def draft(self) -> Draft:
        return self.proposal.draft.changed_by(self.edits)

    @property
    def is_edited(self) -> bool:
        return self.draft != self._first.draft

    @cached_property
    def _quotes(self) -> Quotes:
        marked = self.author.marked
        return Quotes(filter(None, (marked.whole_run, marked.decision_for(""))) if marked else ())

    def propose(self, fault: str = "", decision: bool | None = None) -> Proposal:
        """This may search the export, and changes nothing."""
        if not self.author.marked:
            return Proposal(draft_of(self.author.base), "")
        proposal = propose(self.author.marked, fault, decision)
        proposal.draft = with_defaults(proposal.draft, self.author.project)
        return proposal

    def switch_to(self, proposal: Proposal) -> None:
        """The edits made for a fault come back when the user returns to it."""
        old, new = self.proposal.draft, proposal.draft
        self._earlier_edits[old.fault, old.decision] = self.edits
        # Only the start has changed: a condition that was picked holds for either.
        carried = self.edits if old.fault == new.fault else {}
        own = self._earlier_edits.get((new.fault, new.decision), {}) | carried
        self.edits = {name: value for name, value in own.items() if name not in _OF_ANY_FAULT} | {
            name: value for name, value in self.edits.items() if name in _OF_ANY_FAULT
        }
        if new.decision:
            self.edits.pop("follow_ups", None)
        self.proposal = proposal

    def change(self, name: str, value: object) -> None:
        self.edits = self.draft.changed_by({name: value}).changes_from(self.proposal.draft)

    def start_over(self) -> None:
        self.proposal, self.edits, self._earlier_edits = self._first, {}, {}

    def warm_up(self) -> None:
        """Do ahead of time what the first key would have to wait for."""
        _ = self._quotes, self.author.damage

    def save(self) -> None:
        """Raises SpanpinError if the draft cannot be written to disk."""
        edits = {}
        if self.is_edited:
            start = {"fault": self.proposal.draft.fault, "decision": self.proposal.draft.decision}
            edits = self._quotes.hidden_in(self.edits) | start
        self._drafts.change(self.key, edits=edits, draft_span=self._span_id)
