from dataclasses import replace

import numpy as np
import pytest

from hsbox.errors import InputError, SafetyError, Stopped
from hsbox.job import Job
from hsbox.mask.reconstruct import supported_bands
from hsbox.physics.light import Light
from hsbox.physics.mask import cmy_inks
from hsbox.sim.camera.picamera import FULL_SCALES_PER_S
from tests.mask.rig import CameraRig, rescaled


def error(calibration, truth, fit_scale=False):
    usable = ~calibration.cube.saturated
    found, truth = calibration.cube.values[usable], truth[usable]
    return np.linalg.norm((rescaled(found, truth) if fit_scale else found) - truth) / np.linalg.norm(truth)


def stopped_at(rig, folder, nm):
    def arrange(light, _):
        if light.peak_nm == nm:
            raise Stopped("", "")
        rig.bench.show(light)

    with pytest.raises(Stopped):
        rig.calibrate(folder, frames=1, arrange=arrange)


@pytest.fixture
def rig():
    return CameraRig(shape=(96, 96))


def test_a_sweep_finds_the_response_in_the_sources_units(rig, tmp_path):
    assert error(rig.calibrate(tmp_path, frames=2), rig.true_response() * FULL_SCALES_PER_S) < 0.04
    assert [path.name for path in (tmp_path / "simulated").iterdir()] == ["0001.npz"]


def test_leds_of_unknown_power_and_inexact_peaks_find_it_too(tmp_path):
    rig = CameraRig(shape=(256, 256), pattern="mono", led_errors_nm=np.tile([6, -6, 0], 4))
    assert error(rig.calibrate(tmp_path, "leds", frames=2), rig.true_response(), fit_scale=True) < 0.055


def test_the_table_of_other_inks_is_refused(tmp_path):
    rig = CameraRig(shape=(128, 128))
    with pytest.raises(InputError, match="Check that the tables"):
        rig.calibrate(tmp_path, "leds", sheets=replace(rig.bench.datasheets(), inks=cmy_inks()), frames=1)


def test_an_infrared_cut_filter_leaves_the_last_bands_unsupported(tmp_path):
    calibration = CameraRig(shape=(96, 96), infrared_cut=True).calibrate(tmp_path, frames=1)
    assert supported_bands(calibration.cube)[[0, 25, 30]].tolist() == [True, True, False]


def test_resuming_asks_only_for_what_is_left(rig, tmp_path):
    stopped_at(rig, tmp_path, 680)
    asked = []
    calibration = rig.calibrate(
        tmp_path, frames=1, arrange=lambda light, _: (asked.append(light.peak_nm), rig.bench.show(light))
    )
    assert asked == [400, 680, 690, 700, 400]
    assert error(calibration, rig.true_response() * FULL_SCALES_PER_S) < 0.04


def test_steps_from_before_a_move_or_another_route_are_never_mixed_in(rig, tmp_path):
    stopped_at(rig, tmp_path, 450)
    with pytest.raises(InputError, match="--restart"):
        rig.calibrate(tmp_path, "leds")
    rig.bench.shift_px = (0, 1)
    with pytest.raises(SafetyError, match="moved"):
        rig.calibrate(tmp_path, frames=1)
    assert not list(tmp_path.glob("**/*.npz"))
    assert error(rig.calibrate(tmp_path, frames=1, restart=True), rig.true_response() * FULL_SCALES_PER_S) < 0.04


def test_a_forgotten_cap_or_lamp_is_asked_about(rig, tmp_path):
    wanted, complaints = [], []

    def arrange(light, _):
        wanted.append(light)
        forgotten = {Light("dark"): Light("white"), Light("line", 500): Light("dark")}
        rig.bench.show(forgotten.get(light, light))

    def put_right(question):
        complaints.append(question.text)
        rig.bench.show(wanted[-1])
        return question.choices[0]

    calibration = rig.calibrate(tmp_path, frames=1, arrange=arrange, job=Job(put_right))
    assert ["Light still gets in" in complaints[0], "no light at 500 nm" in complaints[1]] == [True, True]
    assert error(calibration, rig.true_response() * FULL_SCALES_PER_S) < 0.04
