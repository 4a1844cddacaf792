import numpy as np
import pytest
from scipy.ndimage import rotate

from hsbox.mask.alignment import check_alignment
from hsbox.physics import mask, sensor
from hsbox.sim.camera.scene import still_life

SHAPE = (192, 224)
SCENE = still_life(SHAPE, np.random.default_rng(0))
NONE_SATURATED = np.zeros(SHAPE, bool)


def film(seed=0, drop_px=4):
    rng = np.random.default_rng(seed)
    return mask.transmittance(mask.print_amounts(SHAPE, 7, rng, drop_px=drop_px), mask.synthetic_inks(7, rng), 0.6)


def check(calibrated, present, pattern="RGGB", scene=SCENE):
    curves = sensor.mono_curve() if pattern == "mono" else sensor.bayer_curves()
    frame = mask.coded_frame(sensor.apply_sensor(present, curves, pattern), scene)
    frame = sensor.add_noise(frame / (frame.max() or 1), np.random.default_rng(1), read_sigma=5 / 255)
    return check_alignment(frame, NONE_SATURATED, sensor.apply_sensor(calibrated, curves, pattern))


@pytest.mark.parametrize(("pattern", "drop_px"), [("RGGB", 4), ("mono", 4), ("GBRG", 2), ("BGGR", 10)])
def test_shifts_of_one_and_three_pixels_are_found_and_measured(pattern, drop_px):
    calibrated = film(drop_px=drop_px)
    for right, down in [(0, 0), (1, 0), (0, -1), (-3, 3)]:
        found = check(calibrated, np.roll(calibrated, (down, right), (0, 1)), pattern)
        assert found.verdict == ("moved" if right or down else "aligned")
        assert found.shift_px == pytest.approx((right, down), abs=0.25)


def test_half_a_pixel_and_a_turn_about_the_centre_count_as_moved():
    calibrated = film()
    assert check(calibrated, (calibrated + np.roll(calibrated, 1, 0)) / 2).verdict == "moved"
    assert check(calibrated, rotate(calibrated, 0.5, reshape=False, order=1, mode="nearest")).verdict == "moved"


def test_a_far_shift_or_another_mask_is_different():
    assert check(film(), np.roll(film(), 25, 1)).verdict == "different"
    assert check(film(), film(seed=1)).verdict == "different"


@pytest.mark.parametrize("period", [2, 4, 9])
def test_a_harshly_striped_scene_raises_no_alarm(period):
    stripes = (np.arange(SHAPE[1]) % period < period / 2)[:, None] * np.ones((*SHAPE, 31), np.float32)
    assert check(film(), film(), scene=stripes).verdict == "aligned"


def test_saturated_pixels_raise_no_alarm():
    response = sensor.apply_sensor(film(), sensor.bayer_curves(), "RGGB")
    frame = mask.coded_frame(response, SCENE)
    saturated = frame > np.quantile(frame, 0.8)
    assert check_alignment(frame * ~saturated, saturated, response).verdict == "aligned"


def test_no_light_and_no_mask_are_told_apart_from_a_move():
    assert check(film(), film(), scene=0 * SCENE).verdict == "too dark"
    assert check(np.ones_like(SCENE), np.ones_like(SCENE)).verdict == "no pattern"
