"""The film here is drawn finer than the pixels and moved by whole dots, so no interpolation makes the truth."""

import functools

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from hsbox.mask.alignment import check_alignment
from hsbox.mask.drift import NO_DRIFT, Drift, follow
from hsbox.mask.reconstruct import reconstruct
from hsbox.physics import mask, sensor
from hsbox.physics.cube import Cube
from hsbox.sim.camera.scene import still_life

SIDE, DOTS = 144, 4
SCENE = still_life((512, 512), np.random.default_rng(0))[300 : 300 + SIDE, 40 : 40 + SIDE]
PLACES = np.tensordot([1j, 1], np.indices((SIDE, SIDE)), 1)


@functools.cache
def fine_film():
    rng = np.random.default_rng(0)
    amounts = mask.print_amounts((SIDE * DOTS,) * 2, 7, rng, drop_px=4 * DOTS)
    return gaussian_filter(mask.transmittance(amounts, mask.synthetic_inks(7, rng)), (0.7 * DOTS, 0.7 * DOTS, 0))


def response(right=0, down=0, pattern="RGGB"):
    film = np.roll(fine_film(), (down, right), (0, 1))[::DOTS, ::DOTS]
    return sensor.apply_sensor(film, sensor.mono_curve() if pattern == "mono" else sensor.bayer_curves(), pattern)


def shoot(present):
    frame = mask.coded_frame(present, SCENE)
    return sensor.add_noise(frame / frame.max(), np.random.default_rng(1), full_well=1e4) * frame.max()


def alignment(frame, calibrated):
    return check_alignment(frame, np.zeros(frame.shape, bool), calibrated)


@pytest.mark.parametrize("pattern", ["RGGB", "mono"])
def test_a_quarter_of_a_pixel_is_followed(pattern):
    calibrated = response(pattern=pattern)
    still, moved = shoot(calibrated), shoot(response(1, -1, pattern))
    found = alignment(moved, calibrated)
    assert alignment(still, calibrated).drift == NO_DRIFT
    assert found.verdict == "aligned"
    assert found.shift_px == pytest.approx((0.25, -0.25), abs=0.04)

    def error(frame, drift):
        return np.mean((reconstruct(frame, Cube(calibrated), drift=drift).values - SCENE)[4:-4, 4:-4] ** 2)

    assert error(moved, found.drift) < 1.2 * error(still, NO_DRIFT)
    assert error(moved, found.drift) < 0.5 * error(moved, NO_DRIFT)


def test_a_slight_turn_is_measured_and_a_buckle_is_refused():
    calibrated, turn = response(), Drift(-0.003j * (72 + 72j), 0.003j)
    turned = calibrated.copy()
    follow(turned[None], turn.at(PLACES)[None])
    assert np.abs(alignment(shoot(turned), calibrated).drift.at(PLACES) - turn.at(PLACES)).max() < 0.08
    buckled = calibrated.copy()
    buckled[:72, :72] = response(3, 0)[:72, :72]
    assert alignment(shoot(buckled), calibrated).verdict == "moved"


def test_a_window_of_the_frame_keeps_its_drift():
    drift = Drift(0.1 - 0.2j, 0.001 + 0.002j)
    assert drift.seen_from(30, 10).at(PLACES[:5, :5]) == pytest.approx(drift.at(PLACES[10:15, 30:35]))


def test_following_spreads_no_dead_pixel_and_takes_odd_sizes():
    pieces = response()[None, :33, :21].copy()
    pieces[0, 5, 5] = np.nan
    follow(pieces, np.full(pieces.shape[:3], 0.2 + 0.1j))
    assert np.isnan(pieces).any(axis=3).sum() == 1
