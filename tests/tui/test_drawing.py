"""Pictures as cells: they must stay readable, and the cursor must point at what it says."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.segment import Segment

from hsbox.physics.lettering import text_ink
from hsbox.tui.glyphs import CONSOLE_GLYPHS, drawable
from hsbox.tui.widgets.cells import CONSOLE_COLOURS, to_cells
from hsbox.tui.widgets.painting import paint
from hsbox.tui.widgets.viewport import Viewport
from tests.tui.user import KERNEL_FONT

GAP = Segment("·")
COVER = {" ": (0, 0), "█": (1, 1), "▀": (1, 0), "▄": (0, 1), "░": (0.25, 0.25), "▒": (0.5, 0.5), "▓": (0.75, 0.75)}


def brightness(cells):
    """What the eye gets from these cells, two pixels to each."""

    def level(colour):
        return sum(colour.triplet or CONSOLE_COLOURS[colour.number]) / 3

    def pixel(cell, half):
        share = COVER[cell.text][half]
        return share * level(cell.style.color) + (1 - share) * level(cell.style.bgcolor)

    return np.array([[pixel(cell, half) for cell in row] for row in cells for half in (0, 1)])


@pytest.mark.parametrize("console", [True, False])
def test_noisy_writing_keeps_every_point_on_an_80_column_screen(console):
    ink = text_ink("EUREKA", (78, 18), px_mm=1.0)
    noisy = (0.2 + 0.6 * ink + np.random.default_rng(0).normal(0, 0.12, ink.shape)).clip(0, 1)
    seen = brightness(paint(noisy, Viewport(), 80, 9, console, GAP).cells)
    assert np.corrcoef(seen.ravel(), noisy.ravel())[0, 1] > 0.95


def test_the_console_gets_no_bright_background_from_any_colour():
    pixels = np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)
    cells = [cell for row in to_cells(pixels, console=True) for cell in row]
    assert all(cell.style.bgcolor.number < 8 and cell.text in KERNEL_FONT for cell in cells)


def test_what_is_not_scanned_does_not_look_like_paper():
    values = np.zeros((8, 8))
    values[4:] = np.nan
    assert [row[0] == GAP for row in paint(values, Viewport(), 8, 4, True, GAP).cells] == [False, False, True, True]


@given(
    st.lists(st.sampled_from(["flipped", "rotated"]), max_size=5),
    st.integers(0, 5),
    st.integers(0, 9),
    st.integers(0, 2),
)
def test_the_cursor_stays_on_its_point_however_the_picture_is_turned(turns, row, column, zooms):
    values = np.zeros((6, 10))
    values[row, column] = 1
    view = Viewport(x=(column + 0.5) / 10, y=(row + 0.5) / 6, zoom=2**zooms)
    for turn in turns:
        view = getattr(view, turn)()
    cells, (x, y), _ = paint(values, view, 40, 20, False, GAP)
    assert view.pixel(values.shape) == (row, column)
    seen = brightness(cells)
    assert seen[y, x] > 0.6 * seen.max()


@given(
    st.integers(1, 300), st.integers(1, 300), st.integers(1, 50), st.integers(1, 20), st.integers(0, 6), st.floats(0, 1)
)
def test_any_picture_fits_any_space(rows, columns, width, height, zooms, place):
    view = Viewport(zoom=2**zooms, x=place, y=1 - place)
    cells, (x, y), _ = paint(np.ones((rows, columns)), view, width, height, True, GAP)
    assert 0 <= y // 2 < len(cells) <= height
    assert 0 <= x < len(cells[0]) <= width


@given(st.text(), st.booleans())
@example("#\N{VARIATION SELECTOR-16}", True)
def test_any_text_becomes_drawable(text, console):
    shown = drawable(text, console)
    assert set(shown) <= CONSOLE_GLYPHS <= KERNEL_FONT if console else shown.replace("\xa0", " ").isprintable()
    assert cell_len(shown) == cell_len(text) or not text.isprintable() or not console
