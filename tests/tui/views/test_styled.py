from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from spanpin.text import visible, without_blobs
from spanpin_tui.views.glyphs import as_ascii
from spanpin_tui.views.styled import fit, masked, sensitive, styled, text_of, width_of, wrapped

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
