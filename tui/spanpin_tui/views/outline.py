"""The nodes of a run's tree, and which are visible, given what is folded and hidden."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from spanpin.conventions.content import inputs_of, latest_inputs, raw_values
from spanpin.runs.gist import Origin, model_gist, origins
from spanpin.runs.numbering import step_numbers
from spanpin.runs.plumbing import plumbing_of
from spanpin.runs.request import continues_history
from spanpin.runs.run import Call, Run, Step


class TreeNode(NamedTuple):
    """A span, or something that only a model span's messages show: a call or a customer's turn."""

    step: Step
    parent: int
    call: Call | None = None
    number: int = 0
    """The call's step number."""
    origin: Origin | None = None
    is_customer: bool = False

    @property
    def is_span(self) -> bool:
        return not (self.is_customer or (self.call and self.call.from_messages))


def _nodes_of(run: Run) -> tuple[list[TreeNode], list[int]]:
    """The nodes in depth-first order, and the index of each step's own node."""
    calls: dict[int, list[tuple[Call, int, Origin | None]]] = defaultdict(list)
    numbers = step_numbers(call.kind for call in run.calls)
    for call, number, origin in zip(run.calls, numbers, origins(run.calls), strict=True):
        calls[call.step.index].append((call, number, origin))
    spoken_to = {
        call.step.index for before, call in pairwise(run.model_calls) if _is_spoken_to(before, call)
    }

    nodes: list[TreeNode] = []
    of_step: list[int] = []
    for step in run.steps:
        parent = of_step[step.parent.index] if step.parent else -1
        if step.index in spoken_to:
            nodes.append(TreeNode(step, parent, is_customer=True))
        of_step.append(len(nodes))
        if step.index in calls:
            own, *requested = calls[step.index]
            nodes.append(TreeNode(step, parent, *own))
            nodes += [TreeNode(step, of_step[-1], *one) for one in requested]
        else:
            nodes.append(TreeNode(step, parent))
    return nodes, of_step


def _is_spoken_to(before: Call, call: Call) -> bool:
    """Whether the customer spoke between two model calls. No whole history is decoded for this."""
    if continues_history(call):  # as in a chat log, where each input holds only the new
        return any(message.role == "user" for message in inputs_of(call.step))
    old, new = ("".join(raw_values(one.step, "inputs")) for one in (before, call))
    if not old or len(new) <= len(old) or not new.startswith(old[:-1]):
        return False
    latest = latest_inputs(call.step)
    return len(latest) == 1 and latest[0].role == "user" and not model_gist(before)[1]


class Outline:
    """An `index` is a node's position among all, and a `row` its position among the visible.

    Nodes are in depth-first order, so a subtree is a range of indexes. -1 is the roots' parent.
    """

    def __init__(self, run: Run) -> None:
        self.nodes, self._of_step = _nodes_of(run)
        self.plumbing = {self._of_step[index] for index in plumbing_of(run)}
        self.folded: set[int] = set()
        self.shows_all = False
        self._kept: set[int] = set()
        self._arrange()

    def index_of(self, step: Step) -> int:
        return self._of_step[step.index]

    def show_all(self, shows_all: bool) -> None:
        self.shows_all = shows_all
        self._arrange()

    def keep(self, indexes: Iterable[int]) -> None:
        """From now on, show these nodes even if they are plumbing."""
        if more := self.plumbing.intersection(indexes) - self._kept:
            self._kept |= more
            self._arrange()

    def _arrange(self) -> None:
        """Leave out the hidden nodes. Their children move up."""
        self.hidden = set() if self.shows_all else self.plumbing - self._kept
        self.parent: list[int] = [-1] * len(self.nodes)
        self.depth: list[int] = [0] * len(self.nodes)
        self.last_child: dict[int, int] = {}
        self._unhidden: list[int] = []
        nearest = [-1] * len(self.nodes)  # each node itself, or its nearest ancestor not hidden
        for index, node in enumerate(self.nodes):
            ancestor = nearest[node.parent] if node.parent >= 0 else -1
            if index in self.hidden:
                nearest[index] = ancestor
                continue
            nearest[index], self.parent[index] = index, ancestor
            self.depth[index] = self.depth[ancestor] + 1 if ancestor >= 0 else 0
            self.last_child[ancestor] = index
            self._unhidden.append(index)
        self._refold()

    def _refold(self) -> None:
        """Compute `rows`: the nodes that are neither hidden nor inside a folded subtree."""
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

    def row_of(self, index: int) -> int:
        """The row of the node, or of the nearest visible node before it."""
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
        """Unhide and unfold whatever it takes to show the node, and return its row."""
        self.keep([index])
        ancestor = index
        while self.folded and (ancestor := self.parent[ancestor]) >= 0:
            self.folded.discard(ancestor)
        self._refold()
        return self.row_of(index)
