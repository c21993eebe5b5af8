"""Choosing a part of the suite by its tags."""

from collections.abc import Iterable, Sequence

from spanpin.cases.case import Case
from spanpin.cases.suite import StoredCase
from spanpin.errors import SpanpinError


def has_tag(case: Case, wanted: str) -> bool:
    """`failure-mode:routing` also selects `failure-mode:routing/wrong-tool`."""
    return any(tag == wanted or tag.startswith((f"{wanted}:", f"{wanted}/")) for tag in case.tags)


def matches_tags(case: Case, tags: Sequence[str]) -> bool:
    """Whether the case has any of the tags. With no tags, every case matches."""
    return not tags or any(has_tag(case, tag) for tag in tags)


def distinct(stored: Iterable[StoredCase]) -> list[Case]:
    """Each case once. Two files with one id are an error, since results are kept by id."""
    by_id: dict[str, StoredCase] = {}
    for each in stored:
        first = by_id.setdefault(each.case.id, each)
        if first is not each and not first.path.samefile(each.path):
            raise SpanpinError(f"{first.path} and {each.path} have the same id; change one")
    return [each.case for each in by_id.values()]


def select(cases: Iterable[Case], tags: Sequence[str]) -> list[Case]:
    """The cases that match the tags and are not retired.

    A tag that matches nothing is an error, so that CI cannot pass on a typo.
    """
    active = [case for case in cases if not case.retired]
    if not active:
        raise SpanpinError("no active cases; write one with `spanpin case new`")
    for tag in tags:
        if not any(has_tag(case, tag) for case in active):
            raise SpanpinError(f"no active case has the tag {tag}; see `spanpin suite list`")
    return [case for case in active if matches_tags(case, tags)]
