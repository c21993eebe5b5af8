from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanpin.runs import alignment


def longest_common_length(a, b):
    row = [0] * (len(b) + 1)
    for item in a:
        above, row = row, [0]
        for j, other in enumerate(b):
            row.append(above[j] + 1 if item == other else max(above[j + 1], row[-1]))
    return row[-1]


@given(st.text("abc", max_size=30), st.text("abcd", max_size=30))
def test_as_many_items_are_paired_as_can_be(a, b):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignment, "_ROWS_PER_BLOCK", 4)
        pairs = list(alignment.matches(a, b))
        stretches = list(alignment.stretches(a, b))
    assert len(pairs) == longest_common_length(a, b)
    assert all(a[i] == b[j] for i, j in pairs)
    assert all(i < next_i and j < next_j for (i, j), (next_i, next_j) in pairwise(pairs))
    assert "".join(a[in_a] for in_a, _, _ in stretches) == a
    assert "".join(b[in_b] for _, in_b, _ in stretches) == b
