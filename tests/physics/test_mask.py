import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from hsbox.physics import mask, sensor


@pytest.mark.parametrize("drop_px", [2, 4, 6.5, 12])
def test_any_drop_size_covers_the_same_share_of_film(drop_px):
    amounts = mask.print_amounts((200, 160), 7, np.random.default_rng(0), drop_px=drop_px)
    per_layer = 1 - np.exp(-0.01 * np.pi * 2**2)
    assert amounts.sum(-1).mean() == pytest.approx(38 * per_layer, rel=0.05)


def test_the_edges_get_as_much_ink_as_the_middle():
    amounts = mask.print_amounts((2, 8000), 1, np.random.default_rng(0), drop_px=8)
    assert amounts.mean() == pytest.approx(4.49, rel=0.05)


def test_stacked_drops_multiply():
    inks = mask.cmy_inks()
    cyan, magenta, both = mask.transmittance(np.array([[1, 0, 0], [0, 1, 0], [1, 2, 0]], np.float32), inks)
    np.testing.assert_allclose(cyan, 10 ** -inks[0], rtol=1e-5)
    np.testing.assert_allclose(both, cyan * magenta**2, rtol=1e-5)


def test_blur_is_gaussian_and_leaves_bands_apart():
    cube = np.random.default_rng(0).random((20, 30, 3), np.float32)
    np.testing.assert_allclose(mask.blur(cube, 1.0), gaussian_filter(cube, (1, 1, 0), truncate=3), atol=1e-5)


@pytest.mark.parametrize("pattern", sensor.BAYER_PATTERNS)
def test_each_bayer_site_takes_its_colour(pattern):
    response = sensor.apply_sensor(np.ones((3, 5, 31), np.float32), sensor.bayer_curves(), pattern)
    peaks = mask.WAVELENGTHS_NM[response[:2, :2].argmax(-1).ravel()]
    assert "".join("B" if nm < 490 else "G" if nm < 570 else "R" for nm in peaks) == pattern


def test_noise_has_shot_and_read_parts():
    frame = np.full((300, 300), 0.25, np.float32)
    noisy = sensor.add_noise(frame, np.random.default_rng(0), full_well=2500, read_sigma=0.01)
    assert noisy.std() == pytest.approx(np.hypot(0.01, 0.01), rel=0.02)
