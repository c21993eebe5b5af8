"""Which steps of a run are on show, given what is folded and hidden."""

from bisect import bisect_right

from spanpin.runs.run import Run, Step


class Outline:
    """Steps are named by their index in the run, and rows by their position on show."""

    def __init__(self, run: Run) -> None:
        self.steps = run.steps
        self.folded: set[int] = set()
        self.hide_plain(False)

    def hide_plain(self, hidden: bool) -> None:
        """Hide HTTP, queue and database spans that did not fail. Their children move up."""
        steps = self.steps
        self.plain_hidden = hidden and any(step.kind not in ("plain", "gap") for step in steps)
        self.parent: list[int] = [-1] * len(steps)
        self.depth: list[int] = [0] * len(steps)
        self.last_child: dict[int, int] = {}
        self._kept: list[int] = []
        nearest = self.parent[:]
        for index, step in enumerate(steps):
            above = nearest[step.parent.index] if step.parent else -1
            if self.plain_hidden and step.kind in ("plain", "gap") and not step.is_error:
                nearest[index] = above
                continue
            nearest[index], self.parent[index] = index, above
            self.depth[index] = self.depth[above] + 1 if above >= 0 else 0
            self.last_child[above] = index
            self._kept.append(index)
        self._refold()

    def _refold(self) -> None:
        self.rows: list[int] = []
        start = 0
        for index in sorted(self.folded & self.last_child.keys()):
            if (after := bisect_right(self._kept, index, start)) > start:
                self.rows += self._kept[start:after]
                while index in self.last_child:
                    index = self.last_child[index]
                start = bisect_right(self._kept, index, after)
        self.rows += self._kept[start:]

    def step_at(self, row: int) -> Step:
        return self.steps[self.rows[row]]

    def row_of(self, index: int) -> int:
        """Of the step, or of the nearest one before it that is on show."""
        return max(bisect_right(self.rows, index) - 1, 0)

    def fold(self, index: int, folded: bool) -> None:
        if folded and index in self.last_child:
            self.folded.add(index)
        else:
            self.folded.discard(index)
        self._refold()

    def fold_all(self) -> None:
        """Fold all below the roots, or open everything again."""
        inner = {index for index in self.last_child if index >= 0 and self.depth[index]}
        self.folded = set() if self.folded else inner
        self._refold()

    def reveal(self, index: int) -> int:
        if self._kept[max(bisect_right(self._kept, index) - 1, 0)] != index:
            self.hide_plain(False)
        above = index
        while (above := self.parent[above]) >= 0:
            self.folded.discard(above)
        self._refold()
        return self.row_of(index)
