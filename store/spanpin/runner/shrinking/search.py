"""Hierarchical delta debugging: remove the largest group of parts, and halve it if that fails."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, groupby

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.redaction.leaves import KeyPath
from spanpin.runner.shrinking.parts import (
    CasePart,
    Need,
    bookkeeping_of,
    parts_of,
    prefixes,
    without_parts,
)

PartGroup = list[CasePart]


class SearchState(Struct):
    removed: frozenset[KeyPath] = frozenset()
    groups: list[PartGroup] = []
    """Still to be tried."""
    spoilers: frozenset[CasePart] = frozenset()
    """The failure needs these, though perhaps not all of their children."""


class PartSearch:
    def __init__(self, case: Case, needs: list[Need]) -> None:
        self._case, self._needs, self._parts = case, needs, parts_of(case)
        self._bookkeeping = bookkeeping_of(case)
        """It goes along with the first removal, since it is not worth an attempt of its own."""
        self._state = SearchState()
        self._removals: list[tuple[SearchState, PartGroup]] = []
        """Each with the state before it."""
        self._spoilt: set[frozenset[KeyPath]] = set()

    @property
    def depth(self) -> int:
        return len(self._removals)

    def case_at(self, depth: int) -> Case:
        """The case after the first so many removals."""
        state = self._state if depth == self.depth else self._removals[depth][0]
        return without_parts(self._case, state.removed)

    def next_group(self) -> PartGroup:
        """The one that saves most. Empty if nothing is left to try."""
        state = self._state
        free = list(self._free_parts())
        is_free = set(free).__contains__
        groups = [rest for group in state.groups if (rest := list(filter(is_free, group)))]
        grouped = {part for group in groups for part in group}
        new = (part for part in free if part not in grouped)
        state.groups = groups + [list(group) for _, group in groupby(new, lambda part: part.kind)]
        return max(state.groups, key=lambda group: sum(part.size for part in group), default=[])

    def try_without(self, group: PartGroup, still_fails: Callable[[Case], bool]) -> None:
        state = self._state
        removed = self._with(group)
        # When one half of a spoilt group is gone, the other is known to be at fault.
        if removed not in self._spoilt and still_fails(without_parts(self._case, removed)):
            self._removals.append((state, group))
            self._state = SearchState(removed, state.groups, state.spoilers)
        else:
            self._split(group)

    def take_back(self, depth: int) -> None:
        """Keep the first so many removals. The next one was a mistake."""
        self._state, group = self._removals[depth]
        del self._removals[depth:]
        self._split(group)

    def _with(self, group: PartGroup) -> frozenset[KeyPath]:
        return self._state.removed.union(self._bookkeeping, *(part.paths for part in group))

    def _split(self, group: PartGroup) -> None:
        state = self._state
        self._spoilt.add(self._with(group))
        state.groups = [other for other in state.groups if other is not group]
        if len(group) == 1:
            state.spoilers |= {*group}
            return
        sizes = list(accumulate(part.size for part in group))
        middle = min(range(1, len(group)), key=lambda end: abs(2 * sizes[end - 1] - sizes[-1]))
        state.groups += [group[:middle], group[middle:]]

    def _free_parts(self) -> Iterator[CasePart]:
        """The outermost parts that are neither gone nor needed."""
        state = self._state
        whole: set[KeyPath] = set()
        around: set[KeyPath] = set()
        for path, holder in self._needs:
            if state.removed.isdisjoint(prefixes(holder)):
                # A part that holds both takes the need away with it.
                around |= set(prefixes(path)) - set(prefixes(holder))
                whole.add(path)

        def free_among(parts: Iterable[CasePart]) -> Iterator[CasePart]:
            for part in parts:
                if part.paths[0] in state.removed:
                    continue
                if any(whole.isdisjoint(prefixes(path)) for path in part.paths):
                    if part in state.spoilers or not around.isdisjoint(part.paths):
                        yield from free_among(part.children)
                    else:
                        yield part

        return free_among(self._parts)
