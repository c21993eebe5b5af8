"""Choosing a part of the suite by its tags."""

from collections.abc import Iterable, Sequence

from spanpin.cases.case import Case
from spanpin.errors import SpanpinError


def has_tag(case: Case, wanted: str) -> bool:
    """`failure-mode:routing` also selects `failure-mode:routing/wrong-tool`."""
    return any(tag == wanted or tag.startswith((f"{wanted}:", f"{wanted}/")) for tag in case.tags)


def select(cases: Iterable[Case], tags: Sequence[str]) -> list[Case]:
    """The cases in service that have any of the tags. A gate must not pass on a mistyped one."""
    live = [case for case in cases if not case.retired]
    if not live:
        raise SpanpinError("no cases in service; write one with `spanpin case new`")
    for tag in tags:
        if not any(has_tag(case, tag) for case in live):
            raise SpanpinError(f"no case in service has the tag {tag}; see `spanpin suite list`")
    return [case for case in live if not tags or any(has_tag(case, tag) for tag in tags)]
