import numpy as np
import pytest

from hsbox.physics.colour import encode_srgb, linear_rgb, observer
from hsbox.physics.mask import WAVELENGTHS_NM, bell


def test_the_observer_matches_the_cie_table():
    at = np.searchsorted(WAVELENGTHS_NM, [450, 550, 600])
    table = [[0.3362, 0.4334, 1.0622], [0.0380, 0.9950, 0.6310], [1.7721, 0.0087, 0.0008]]
    np.testing.assert_allclose(observer()[:, at], table, atol=0.02)


def test_flat_spectra_are_grey():
    assert (
        encode_srgb(linear_rgb(np.outer([0, 0.18, 1, 5], np.ones(31, np.float32)))).T.tolist()
        == [[0, 118, 255, 255]] * 3
    )


@pytest.mark.parametrize(("nm", "channel"), [(630, 0), (530, 1), (450, 2)])
def test_hues(nm, channel):
    assert linear_rgb(bell([nm], 15)).argmax() == channel
