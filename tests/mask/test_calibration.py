from dataclasses import replace

import msgspec
import numpy as np
import pytest

from hsbox.errors import InputError, SafetyError
from hsbox.formats.frames import array_frame
from hsbox.mask.calibration import (
    Calibration,
    CalibrationInfo,
    CalibrationStore,
    Dark,
    load_calibration,
    save_calibration,
)
from hsbox.mask.shot import prepare
from hsbox.physics.cube import Cube
from hsbox.physics.frame import CameraMode
from hsbox.physics.mask import WAVELENGTHS_NM

MODE = CameraMode(6, 4, "BGGR", "imx477", 12, "none")
ONES = np.ones((4, 6), np.float32)


def made(shape=(4, 6), simulated=False, **info):
    cube = Cube(np.ones((*shape, 31), np.float32), WAVELENGTHS_NM, simulated=simulated)
    return Calibration(
        cube, CalibrationInfo(route="sweep", mode=MODE, frame_kind="raw", **info), Dark(0.1 * ONES, 0.2 * ONES)
    )


def test_a_large_calibration_comes_back_memory_mapped_and_opens_in_numpy(tmp_path):
    stored = save_calibration(tmp_path / "a.npz", made((400, 400)))
    assert isinstance(stored.cube.values, np.memmap)
    assert stored.info == made().info
    assert np.load(tmp_path / "a.npz")["wavelengths_nm"][-1] == 700


def test_a_newer_version_and_other_bands_are_refused(tmp_path):
    with pytest.raises(InputError, match="newer hsbox"):
        save_calibration(tmp_path / "a.npz", made(version=2))
    np.savez(tmp_path / "b.npz", cube=np.ones((4, 6, 31)), wavelengths_nm=WAVELENGTHS_NM + 500)
    with pytest.raises(InputError, match="900 to 1200"):
        load_calibration(tmp_path / "b.npz")


def test_a_simulated_calibration_never_serves_a_real_camera(tmp_path):
    real, virtual = CalibrationStore(tmp_path, False), CalibrationStore(tmp_path, True)
    simulated = save_calibration(virtual.next_path(), made(simulated=True))
    with pytest.raises(InputError, match="not been calibrated"):
        real.open()
    with pytest.raises(SafetyError, match="virtual rig"):
        real.open(simulated.path)
    with pytest.raises(SafetyError, match="simulated"):
        prepare(replace(array_frame(ONES), kind="raw"), simulated)
    simulated.path.rename(real.next_path())
    with pytest.raises(SafetyError, match="virtual rig"):
        real.open()


@pytest.mark.parametrize(
    "change", [{"width": 8}, {"pattern": "RGGB"}, {"sensor": "imx219"}, {"bit_depth": 10}, {"flips": "hflip"}]
)
def test_any_difference_of_mode_is_refused(change):
    with pytest.raises(SafetyError, match=str(*change.values())):
        made().require_mode(msgspec.structs.replace(MODE, **change))


def test_each_kind_of_frame_gets_the_dark_that_fits_it():
    array = array_frame(ONES)
    assert prepare(array, made()).values[0, 0] == 1
    assert prepare(replace(array, kind="raw", exposure_s=2), made()).values[0, 0] == pytest.approx(0.25)
    picture = replace(array, kind="picture")
    assert prepare(picture, made(), 16384).values[0, 0] == 0.75
    with pytest.raises(InputError, match="--black-level"):
        prepare(picture, made())
