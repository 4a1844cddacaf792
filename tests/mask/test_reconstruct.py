import functools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsbox.errors import InputError
from hsbox.inference import model_path, open_model
from hsbox.mask.reconstruct import MAX_COLUMNS, reconstruct, reconstruct_strips, supported_bands
from hsbox.mask.reconstruct_model import FORMAT_KEY
from hsbox.mask.reconstruct_tiles import ALIGNMENT, TILE, blend_strips, side_by_side, spans
from hsbox.mask.reconstruct_units import measure_units, sample_patches
from hsbox.physics import sensor
from hsbox.physics.cube import Cube
from tests.mask.shots import calibration_of, patchwork, psnr, shoot

SHAPE = (96, 112)
SCENE = patchwork(SHAPE)
CALIBRATION = calibration_of(SHAPE)
FRAME = shoot(CALIBRATION, SCENE)


@pytest.fixture(scope="module", autouse=True)
def _models_load_once():
    with mock.patch("hsbox.mask.reconstruct_model.open_model", functools.cache(open_model)):
        yield


@pytest.fixture(scope="module")
def plain():
    return reconstruct(FRAME, CALIBRATION).values


@pytest.mark.parametrize(
    ("pattern", "drop_px", "blur_px", "least_db"),
    [("RGGB", 4, 0, 33), ("BGGR", 2, 0, 33), ("GRBG", 12, 1.5, 29), ("GBRG", 4, 0.8, 32), ("mono", 4, 0, 31)],
)
def test_one_model_serves_any_camera_and_beats_least_squares(pattern, drop_px, blur_px, least_db):
    calibration = calibration_of(SHAPE, pattern, drop_px, blur_px, seed=1)
    frame = shoot(calibration, SCENE)
    best, linear = (psnr(reconstruct(frame, calibration, method=each).values, SCENE) for each in ("best", "linear"))
    assert best > max(least_db, linear + 3)
    assert linear > 20


@pytest.mark.parametrize(("exposure", "gain"), [(1e-4, 1), (1e6, 1), (1, 1e-5), (1e-3, 3e4)])
def test_the_cube_scales_with_exposure_and_not_with_the_calibrations_units(plain, exposure, gain):
    cube = reconstruct(FRAME * exposure * gain, Cube(CALIBRATION.values * np.float32(gain))).values
    np.testing.assert_allclose(cube / exposure, plain, atol=3e-3)


def test_saturated_and_missing_pixels_are_left_out(plain):
    saturated = np.quantile(FRAME, 0.95) < FRAME
    cube = reconstruct(np.where(saturated, 1e3, FRAME), CALIBRATION, saturated=saturated)
    np.testing.assert_array_equal(cube.values, reconstruct(np.where(saturated, np.nan, FRAME), CALIBRATION).values)
    assert psnr(cube.values, SCENE) > psnr(plain, SCENE) - 2.5
    assert cube.saturated is saturated


def test_a_lamp_in_a_dark_frame_keeps_its_spectrum():
    scene = np.zeros_like(SCENE)
    scene[45:55, 45:55] = SCENE[0, 0]
    cube = reconstruct(shoot(CALIBRATION, scene), CALIBRATION).values
    assert np.abs(cube[47:53, 47:53].mean((0, 1)) - SCENE[0, 0]).mean() < 0.2 * SCENE[0, 0].mean()
    assert cube[:32].max() < 0.02


@pytest.mark.parametrize("method", ["best", "linear"])
@pytest.mark.parametrize("shape", [(1, 1), (2, 37), (17, 9), (51, 33)])
def test_any_size_gives_a_cube_that_explains_the_frame(shape, method):
    part = np.s_[: shape[0], : shape[1]]
    cube = reconstruct(FRAME[part], Cube(CALIBRATION.values[part]), method=method).values
    assert (cube.shape, cube.dtype) == ((*shape, 31), np.float32)
    assert np.abs((cube * CALIBRATION.values[part]).sum(2) - FRAME[part]).mean() < 0.2 * FRAME[part].mean()


def test_a_black_frame_gives_a_black_cube():
    assert reconstruct(np.zeros(SHAPE), CALIBRATION).values.max() < 1e-15


def test_tiles_leave_no_seam_and_stream_between_files(tmp_path):
    shape = (64, TILE + 160)
    calibration, scene = calibration_of(shape), patchwork(shape, patch_px=1000)
    np.save(tmp_path / "response.npy", calibration.values.astype(np.float16))
    out = np.lib.format.open_memmap(tmp_path / "cube.npy", "w+", np.float32, scene.shape)
    ticks = []
    mapped = Cube(np.load(tmp_path / "response.npy", mmap_mode="r"))
    reconstruct(shoot(calibration, scene, 0.02), mapped, out=out, progress=lambda *tick: ticks.append(tick))
    assert ticks == [(1, 2), (2, 2)]
    error = np.load(tmp_path / "cube.npy") - scene
    steps = np.abs(np.diff(error.mean(0), axis=0)).mean(1)
    left, right = spans(shape[1])
    assert steps[right.pixels.start - 2 : left.pixels.stop + 2].max() < 1.5 * steps[8:-8][::2].max()
    assert psnr(error, 0) > 32


@given(st.integers(1, 700), st.integers(1, 700))
def test_blended_tiles_give_back_every_pixel_once(rows, columns):
    picture = np.arange(rows * columns, dtype=np.float32).reshape(rows, columns, 1)
    down, across = spans(rows, 96), spans(columns)
    strips = list(blend_strips(side_by_side(lambda y, x: picture[y, x].copy(), down, across), down, across, 1))
    assert [first for first, _ in strips] == [0, *np.cumsum([len(strip) for _, strip in strips])[:-1]]
    np.testing.assert_allclose(np.concatenate([strip for _, strip in strips]), picture, rtol=1e-5)
    assert all(span.pixels.start % ALIGNMENT == 0 and len(span.share) <= TILE for span in across)


@pytest.mark.parametrize(("read_sigma", "full_well"), [(0.02, np.inf), (0.003, np.inf), (0.001, 2000)])
def test_noise_is_read_from_the_frame(read_sigma, full_well):
    calibration, scene = calibration_of((192, 192)), patchwork((192, 192))
    frame = shoot(calibration, scene, read_sigma, full_well)
    units = measure_units(sample_patches(frame), sample_patches(calibration.values))
    scale = units.gain * units.brightness
    estimated = (units.read_variance + units.shot_variance * frame.mean() / scale) * scale**2
    assert estimated == pytest.approx(np.var(frame - (calibration.values * scene).sum(2)), rel=0.25)


def test_bands_behind_an_infrared_cut_are_marked():
    cut = Cube(CALIBRATION.values * sensor.infrared_cut())
    cube = reconstruct(shoot(cut, SCENE), cut, method="linear")
    assert cube.good_bands[:27].all()
    assert not cube.good_bands[-1]
    assert supported_bands(CALIBRATION).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"frame": FRAME[:-2]}, "calibration covers"),
        ({"frame": np.full(SHAPE, np.nan)}, "all over"),
        ({"calibration": Cube(CALIBRATION.values[..., :30])}, "30 bands"),
        ({"calibration": Cube(CALIBRATION.values, CALIBRATION.wavelengths_nm + 20)}, "420 to 720"),
        ({"calibration": Cube(0 * CALIBRATION.values)}, "no response"),
        ({"calibration": Cube(np.broadcast_to(1.0, (2, MAX_COLUMNS + 1, 31)))}, "limit"),
        ({"saturated": np.zeros(3, bool)}, "saturated"),
        ({"method": "quick"}, "no method"),
        ({"method": "linear", "model": model_path("mask")}, "uses no model"),
    ],
)
def test_bad_input_is_refused_before_the_first_strip(changes, message):
    with pytest.raises(InputError, match=message):
        reconstruct_strips(**{"frame": FRAME, "calibration": CALIBRATION} | changes)


def test_the_calibration_is_never_the_output():
    with pytest.raises(InputError, match="new float array"):
        reconstruct(FRAME, CALIBRATION, out=CALIBRATION.values)


@pytest.mark.parametrize(("facts", "message"), [({}, "not a model for the mask"), ({FORMAT_KEY: "99"}, "newer")])
def test_foreign_and_newer_models_are_refused(tmp_path, facts, message):
    onnx = pytest.importorskip("onnx")
    model = onnx.load(model_path("mask"))
    onnx.helper.set_model_props(model, facts)
    onnx.save(model, tmp_path / "other.onnx")
    with pytest.raises(InputError, match=message):
        reconstruct(FRAME, CALIBRATION, model=tmp_path / "other.onnx")
