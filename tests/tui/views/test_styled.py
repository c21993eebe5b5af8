from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from spanpin.text import visible, without_blobs
from spanpin_tui.views.glyphs import as_ascii
from spanpin_tui.views.outline import Outline
from spanpin_tui.views.styled import fit, masked, sensitive, styled, text_of, width_of, wrapped
from tests.support.traces import Trace

TEXT = st.text(st.sampled_from("ab ü漢🙂\x1b✓"), max_size=60)


@given(TEXT, st.integers(0, 30))
def test_a_cell_is_exactly_as_wide_as_its_column(text, width):
    cell = fit(styled("x") + sensitive(text), width)
    assert width_of(cell) == width_of(masked(cell)) == len(as_ascii(text_of(cell))) == width


@given(TEXT, st.integers(4, 30))
def test_wrapping_loses_nothing(text, width):
    lines = list(wrapped(text, width, hanging=False))
    assert "".join(lines) == visible(text)
    assert max(map(cell_len, lines)) <= width


def test_an_image_is_summarised():
    assert without_blobs(f"data:image/png;base64,{'QUJD' * 1000}") == (
        "data:image/png;base64,<base64, 3,000 bytes>"
    )


def test_folding_and_hiding_keep_the_right_rows():
    trace = Trace()
    request = trace.span("POST /")
    plan = trace.span("planner.plan", parent=request)
    trace.model(parent=plan)
    trace.tool("mail")
    outline = Outline(trace.run())
    outline.fold(2, True)
    outline.fold(1, True)
    assert outline.rows == [0, 1, 4]
    outline.hide_plain(True)
    assert (outline.rows, outline.depth[2]) == ([0, 2, 4], 1)
    assert (outline.reveal(3), outline.rows) == (2, [0, 2, 3, 4])
