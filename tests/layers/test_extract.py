import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from hsbox.errors import InputError
from hsbox.layers.extract import METHODS, extract
from hsbox.physics.cube import Cube
from tests.layers import oracle
from tests.layers.scenes import Scene, correlation


@pytest.fixture(scope="module")
def cube():
    return Scene(1).write().scan(8)


def test_paper_is_the_mean_of_the_selected_smoothed_bands(cube):
    result, smoothed = extract(cube, "paper"), oracle.smooth(cube.values)
    order, curve = oracle.select_vectorised(smoothed)
    bands = order[: np.argmax(curve) + 1]
    assert result.summary()["selected_bands"] == bands
    assert result.summary()["selected_nm"] == list(cube.wavelengths_nm[bands])
    assert result.mean_difference == pytest.approx(max(curve))
    np.testing.assert_allclose(result.image, oracle.normalise(smoothed[..., bands].mean(axis=2)), atol=1e-9)
    assert np.flatnonzero(result.band_weights).tolist() == sorted(bands)


@pytest.mark.parametrize(("band_nm", "band"), [(None, 12), (1010, 2)])
def test_the_baselines_use_one_band(cube, band_nm, band):
    for method, values in (("raw", cube.values.astype(float)), ("smoothed", oracle.smooth(cube.values))):
        result = extract(cube, method, band_nm=band_nm)
        assert result.selected_bands == (band,)
        np.testing.assert_allclose(result.image, oracle.normalise(values[..., band]), atol=1e-9)


def test_without_wavelengths_the_brightest_band_is_used_and_said(cube):
    result = extract(Cube(cube.values), "raw")
    assert result.selected_bands == (cube.values.mean(axis=(0, 1)).argmax(),)
    assert result.summary()["selected_nm"] is None
    assert "brightest" in result.notes[0]


def test_few_bands_are_not_smoothed_and_that_is_said():
    assert "not smoothed" in extract(Scene().write().scan(8, bands=10), "paper").notes[0]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"method": "magic"}, "Choose one of"),
        ({}, {"band_nm": 1300}, "chooses its own bands"),
        ({}, {"method": "raw", "band_nm": 500}, "no band near 500"),
        ({"wavelengths_nm": None}, {"method": "raw", "band_nm": 1300}, "no wavelengths"),
        ({"good_bands": np.zeros(24, bool)}, {}, "no usable band"),
        ({"values": np.full((18, 78, 24), np.nan)}, {}, "no measured point"),
    ],
)
def test_bad_input_is_named(cube, change, options, message):
    with pytest.raises(InputError, match=message):
        extract(replace(cube, **change), **options)


@pytest.mark.parametrize("method", METHODS)
def test_saturated_and_unscanned_points_do_not_touch_the_rest(cube, method):
    values, saturated = cube.values.copy(), cube.saturated.copy()
    values[15:], values[3, 4], saturated[3, 4] = np.nan, 1e7, True
    result = extract(replace(cube, values=values, saturated=saturated), method)
    values[3, 4] = -1e7
    np.testing.assert_array_equal(
        result.image, extract(replace(cube, values=values, saturated=saturated), method).image
    )
    assert result.measured.sum() == 15 * 78
    assert not result.image[15:].any()
    assert result.image[3, 4] == 0
    assert result.content_found


def test_bad_and_missing_bands_are_left_out_and_keep_their_numbers(cube):
    values = cube.values.copy()
    values[..., 0], values[..., 1] = np.nan, 1e9 * values[::-1, :, 1]
    result = extract(replace(cube, values=values, good_bands=np.arange(24) != 1), "paper")
    wanted = extract(Cube(cube.values[..., 2:]), "paper")
    assert result.selected_bands == tuple(band + 2 for band in wanted.selected_bands)


def test_a_live_preview_works_at_every_stage_and_ends_readable():
    scene = Scene(2).write()
    whole = scene.scan(8)
    for count in (1, 2, 23, 78, 100, 160, 500, 1000):
        values = whole.values.copy()
        values.reshape(-1, 24)[count:] = np.nan
        result = extract(replace(whole, values=values))
        assert result.content_found == (count >= 500)
    assert correlation(result.image[:12], scene.truth[:12]) > 0.85


NUMBERS = st.floats(-1e30, 1e30) | st.sampled_from([0, 1, np.nan, np.inf])
SHAPES = array_shapes(min_dims=3, max_dims=3, max_side=14)


@given(arrays(float, SHAPES, elements=NUMBERS), st.sampled_from(METHODS), st.none() | st.floats(1e-3, 1e3))
def test_any_cube_gives_a_sound_result(values, method, step_mm):
    values[0, 0] = 1
    result = extract(Cube(values, step_mm=step_mm), method)
    for image in (result.image, result.linear):
        assert image.shape == values.shape[:2]
        assert ((image >= 0) & (image <= 1)).all()
    assert np.isfinite(result.band_weights).all()
    json.dumps(result.summary(), allow_nan=False)


def test_extraction_loads_no_heavy_library():
    code = "import sys, hsbox.layers.extract; print({'scipy', 'matplotlib', 'PIL'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
