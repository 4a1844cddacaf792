import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from hsbox.layers.swir import extract_frame, homogenise
from hsbox.physics.lettering import text_ink

INK = np.pad(text_ink("EUREKA", (20, 6)), 15)


def frame(ink, noise=0.03):
    """A lamp's patch, four times as bright at its centre as in the far corner, with noise and hot pixels."""
    rng = np.random.default_rng(0)
    y, x = np.indices(ink.shape) / ink.shape[1]
    light = (0.1 + np.exp(-((x - 0.35) ** 2 + (y - 0.1) ** 2) / 0.25)) * (1 - 0.35 * gaussian_filter(ink, 1))
    return light + rng.normal(0, noise, ink.shape) + 2 * (rng.random(ink.shape) < 0.001)


def test_writing_comes_out_evenly_and_better_than_by_the_papers_method():
    results = {method: extract_frame(frame(INK), method) for method in ("best", "paper", "raw")}
    scores = {method: np.corrcoef(one.image.ravel(), INK.ravel())[0, 1] for method, one in results.items()}
    assert scores["best"] > 0.9
    assert scores["best"] > max(scores["paper"], scores["raw"]) + 0.2
    assert all(result.content_found for result in results.values())


@pytest.mark.parametrize(("method", "noise"), [("best", 0.1), ("raw", 0.01)])
def test_neither_the_lamps_patch_nor_a_dim_corners_noise_is_content(method, noise):
    assert not extract_frame(frame(np.zeros((60, 160)), noise), method).content_found


def test_homogenising_follows_the_appendix():
    values = frame(INK)
    low, high = np.percentile(values, [2, 98])
    light = np.clip((values - low) / (high - low), 0, 1)
    blurred = gaussian_filter(light, 5)
    np.testing.assert_allclose(homogenise(values), (light + 1 - blurred) / 2, atol=1e-6)
