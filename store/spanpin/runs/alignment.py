"""Align two sequences by a longest common subsequence.

difflib takes seconds on a thousand repetitive items, or else gives up on the commonest ones. This
is the bit-parallel algorithm: a row of the usual table is one integer.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate

_ROWS_PER_BLOCK = 512  # only each block's first row is kept, which bounds the memory


def matches(a: Sequence[Hashable], b: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """The positions in `a` and `b` of the items that are paired, in order."""
    # The table is filled from the sequences' ends, so that walking it back goes forward.
    in_a, masks = set(a), defaultdict[Hashable, int](int)
    for bit, item in enumerate(reversed(b)):
        if item in in_a:
            masks[item] |= 1 << bit
    ones = (1 << len(b)) - 1

    def next_row(row: int, item: Hashable) -> int:
        """A bit is 0 where the subsequence gets longer with that item of `b`."""
        matched = row & masks[item]
        return ((row + matched) | (row - matched)) & ones

    def rows_of(block: range, first_row: int) -> list[int]:
        return list(accumulate((a[i] for i in reversed(block)), next_row, initial=first_row))

    blocks = [range(len(a))[i : i + _ROWS_PER_BLOCK] for i in range(0, len(a), _ROWS_PER_BLOCK)]
    first_rows = [ones]
    for block in reversed(blocks[1:]):
        first_rows.append(rows_of(block, first_rows[-1])[-1])
    j = 0
    for block in blocks:
        for i, row in zip(block, reversed(rows_of(block, first_rows.pop())), strict=False):
            while j < len(b) and a[i] != b[j] and row >> (len(b) - 1 - j) & 1:
                j += 1
            if j < len(b) and a[i] == b[j]:
                yield i, j
                j += 1


def stretches(a: Sequence[Hashable], b: Sequence[Hashable]) -> Iterator[tuple[slice, slice, bool]]:
    """Both sequences from start to end, in pairs of stretches, and whether those are equal."""
    next_a = next_b = 0
    for i, j in [*matches(a, b), (len(a), len(b))]:
        if (i, j) != (next_a, next_b):
            yield slice(next_a, i), slice(next_b, j), False
        if i < len(a):
            yield slice(i, i + 1), slice(j, j + 1), True
        next_a, next_b = i + 1, j + 1
