"""Spot, lettering, materials and detector."""

import numpy as np
import pytest

from hsbox.errors import InputError
from hsbox.physics.detector import sample_noise, stack_spectrum
from hsbox.physics.lettering import text_ink
from hsbox.physics.materials import MATERIALS, material
from hsbox.physics.spot import cell_centres, cell_means, through_spot


def test_a_thin_line_is_seen_as_wide_as_the_spot():
    line = np.zeros((100, 101))
    line[:, 50] = 1
    peak, *sides = through_spot(line, 0.1, [5.05, 5.05 - 0.85, 5.05 + 0.85], [5])[0]
    assert sides == pytest.approx([peak / 2] * 2, rel=1e-3)
    assert through_spot(np.ones((100, 100)), 0.1, [5], [5]) == pytest.approx(1, abs=1e-5)


def test_cell_means_share_out_pixels_that_straddle_cells():
    means = cell_means([[1, 0, 1]] * 2, 1.0, cell_centres(3, 1.5), [1], 1.5)
    assert means[0] == pytest.approx([2 / 3, 2 / 3, 0])


@pytest.mark.parametrize(("text", "font"), [("EUREKA", None), ("g", "dejavuserif-bold"), ("TWO\nLINES", None)])
def test_text_is_centred_and_fills_the_region(text, font):
    ink = text_ink(text, (78, 18), font=font)
    first, last = np.argwhere(ink > 0.5).min(axis=0), np.argwhere(ink > 0.5).max(axis=0)
    assert ((last - first) / ink.shape).max() == pytest.approx(0.92, abs=0.03)
    assert (first + last) / 2 / ink.shape == pytest.approx([0.5, 0.5], abs=0.02)


def test_blank_text_has_no_ink_and_bad_fonts_are_named(tmp_path):
    assert not text_ink(" ", (10, 10)).any()
    (tmp_path / "junk.ttf").write_bytes(b"junk")
    for font in (tmp_path / "junk.ttf", "Missing"):
        with pytest.raises(InputError, match=str(font)):
            text_ink("A", (10, 10), font=font)


@pytest.mark.parametrize("row", [row for row in MATERIALS.values() if not row.opaque], ids=lambda row: row.name)
def test_absorbance_follows_the_table(row):
    layers = row.penetrable_mm / row.layer_mm
    limit, thinner = (row.absorbance(row.characteristic_nm, n) for n in (layers, layers - 1))
    assert (limit, (limit - thinner) / row.layer_mm) == pytest.approx((5, row.absorbance_per_mm))


def test_twelve_pages_give_the_paper_s_counts_and_copper_none():
    nm = np.linspace(900, 1700, 228)
    assert stack_spectrum(nm, material("Paper"), 12).mean() == pytest.approx(57.68)
    assert stack_spectrum(nm, material("copper"), 1).max() < 1e-3
    with pytest.raises(InputError, match="paper-black"):
        material("cardboard")


def test_noise_falls_with_exposure_and_repeats():
    assert sample_noise(635, 4) == pytest.approx(250, rel=0.01)
    assert sample_noise(15240) == pytest.approx(91, rel=0.01)
