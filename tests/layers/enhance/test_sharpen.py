import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter, label

from hsbox.errors import InputError
from hsbox.layers.enhance import sharpen
from hsbox.layers.enhance.geometry import resample
from hsbox.layers.enhance.sharpen import enhance
from tests.layers.enhance.scans import page, scan


@pytest.mark.parametrize(
    ("step_mm", "snr", "told", "share"),
    [(1.0, 60, True, 0.5), (1.0, 4, True, 0.5), (1.0, 10, False, 0.5), (0.4, 3, True, 0.5), (2.0, 30, True, 0.67)],
)
def test_has_a_share_of_the_error_of_bicubic_upscaling(step_mm, snr, told, share):
    """At 2 mm, this font's hairlines fall between the points."""
    ink = page("HOUSE", step_mm=step_mm)
    picture = scan([ink], step_mm, snr)
    bicubic = resample(picture.astype(np.float32), ink.shape).clip(0, 1)
    result = enhance(picture, step_mm if told else None)
    assert np.mean((result - ink) ** 2) < share * np.mean((bicubic - ink) ** 2)


@pytest.mark.parametrize("step_mm", [None, 1.0, 2.0])
def test_blank_and_noise_stay_blank(step_mm):
    rng = np.random.default_rng(0)
    noise = [rng.random((18, 78)), rng.normal(0.5, 0.2, (40, 40)), gaussian_filter(rng.normal(size=(18, 78)), 0.8)]
    for picture in [np.zeros((18, 78)), np.ones((18, 78)), 0.02 * noise[0], *noise]:
        assert not enhance(picture, step_mm).any()


def test_a_verdict_of_no_ink_is_final():
    assert not enhance(scan([page("HOUSE")]), 1.0, has_ink=False).any()


def test_noise_around_a_word_stays_blank():
    ink = np.pad(page("HOUSE"), 120)
    result = enhance(scan([ink], snr=5), 1.0)
    assert (result[120:-120, 120:-120] > 0.5).sum() > 0.8 * ink.sum()
    result[120:-120, 120:-120] = 0
    assert result.max() < 0.5


def test_points_not_yet_scanned_come_out_as_paper():
    ink = np.vstack([page("HOUSE"), page("RIVER")])
    picture = scan([ink])
    picture[20:] = np.nan
    result = enhance(picture, 1.0)
    assert result[84:].max() < 0.1
    assert np.corrcoef(result[:80].ravel(), ink[:80].ravel())[0, 1] > 0.9


def test_tiles_join_without_a_seam(monkeypatch):
    picture = scan([page("TWO LINES\nOF WRITING", (150, 70))], snr=6)
    whole = enhance(picture, 1.0)
    monkeypatch.setattr(sharpen, "_TILE", 52)
    np.testing.assert_allclose(enhance(picture, 1.0), whole, atol=1e-4)


@settings(max_examples=12)
@given(st.integers(4, 30), st.integers(4, 30), st.none() | st.floats(0.01, 20))
def test_any_size_and_step_gives_four_times_the_size(rows, columns, step_mm):
    result = enhance(np.random.default_rng(0).random((rows, columns)), step_mm, has_ink=True)
    assert result.shape == (4 * rows, 4 * columns)
    assert result.dtype == np.float32
    assert 0 <= result.min() <= result.max() <= 1


@pytest.mark.parametrize(
    ("image", "step_mm", "cause"),
    [
        (np.zeros((8, 8, 3)), None, "table of numbers"),
        (np.zeros((1, 80)), None, "needs 4"),
        (np.broadcast_to(0.0, (3000, 3000)), None, "limit"),
        (np.full((8, 8), np.nan), None, "no number"),
        (np.zeros((8, 8)), 0.0, "step"),
        (np.zeros((8, 8)), np.nan, "step"),
    ],
)
def test_refuses_what_is_no_picture(image, step_mm, cause):
    with pytest.raises(InputError, match=cause):
        enhance(image, step_mm)


def test_refuses_the_other_model():
    with pytest.raises(InputError, match="another job"):
        enhance(scan([page("A")]), model="separate")


def test_the_real_scan_comes_out_as_crisp_letters_without_specks(shared):
    real = np.loadtxt(shared / "data/real-scan/eureka_15_pages_selected.csv", delimiter=",")
    result = enhance(real, 1.0)
    shapes, count = label(result > 0.5)
    assert 4 <= count <= len("EUREKA")  # neighbours may touch
    assert np.bincount(shapes.ravel()).min() > 500
    assert np.corrcoef(result.reshape(18, 4, 78, 4).mean((1, 3)).ravel(), real.ravel())[0, 1] > 0.85
    assert np.mean((result > 0.2) & (result < 0.8)) < 0.2
