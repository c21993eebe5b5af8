"""Which steps of a run are visible in the tree, given what is folded and hidden."""

from bisect import bisect_right

from spanpin.runs.run import Run, Step


class Outline:
    """An `index` is a step's position in the run, and a `row` its position among the visible.

    Steps are in depth-first order, so a subtree is a range of indexes. -1 is the roots' parent.
    """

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
        self._unhidden: list[int] = []
        nearest = [-1] * len(steps)  # each step itself, or its nearest ancestor that is not hidden
        for index, step in enumerate(steps):
            ancestor = nearest[step.parent.index] if step.parent else -1
            if self.plain_hidden and step.kind in ("plain", "gap") and not step.is_error:
                nearest[index] = ancestor
                continue
            nearest[index], self.parent[index] = index, ancestor
            self.depth[index] = self.depth[ancestor] + 1 if ancestor >= 0 else 0
            self.last_child[ancestor] = index
            self._unhidden.append(index)
        self._refold()

    def _refold(self) -> None:
        """Compute `rows`: the steps that are neither hidden nor inside a folded subtree."""
        self.rows: list[int] = []
        start = 0
        for index in sorted(self.folded & self.last_child.keys()):
            after = bisect_right(self._unhidden, index, start)
            if after > start:  # otherwise it lies in a subtree that is folded already
                self.rows += self._unhidden[start:after]
                while index in self.last_child:
                    index = self.last_child[index]
                start = bisect_right(self._unhidden, index, after)
        self.rows += self._unhidden[start:]

    def step_at(self, row: int) -> Step:
        return self.steps[self.rows[row]]

    def row_of(self, index: int) -> int:
        """The row of the step, or of the nearest visible step before it."""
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
        """Unhide and unfold whatever it takes to show the step, and return its row."""
        if self._unhidden[max(bisect_right(self._unhidden, index) - 1, 0)] != index:
            self.hide_plain(False)
        ancestor = index
        while self.folded and (ancestor := self.parent[ancestor]) >= 0:
            self.folded.discard(ancestor)
        self._refold()
        return self.row_of(index)
