from pathlib import Path

import numpy as np

from hsbox.formats.cubes import read_cube
from hsbox.physics.mask import WAVELENGTHS_NM


def test_snap_needs_no_preparation_on_the_virtual_rig(hsbox):
    result = hsbox.json("snap", "--sim", "--frames", 1, "--point", "100,380")
    run = Path(result["run_dir"])
    cube, truth = read_cube(run / "cube.hdr"), np.load(run / "truth.npy")
    assert result["simulated"]
    assert cube.simulated
    assert np.sqrt(np.mean((cube.values - truth) ** 2)) < 0.05
    assert result["spectra"][0][25] > 3 * result["spectra"][0][12]  # a red ball
    assert "SIMULATED" in (run / "report.html").read_text()


def test_another_scene_and_the_same_cube_again_from_the_runs_frame(hsbox, tmp_path):
    np.savez(
        tmp_path / "scene.npz", cube=np.broadcast_to(np.linspace(0.2, 1, 31), (9, 9, 31)), wavelengths_nm=WAVELENGTHS_NM
    )
    calibration = hsbox.json("mask", "calibrate", "--sim", "--mode", "128x128", "--frames", 2)["calibration"]
    result = hsbox.json("snap", "--sim", "--sim-scene", tmp_path / "scene.npz")
    np.testing.assert_allclose(result["spectra"][2][2:-2], np.linspace(0.2, 1, 31)[2:-2], atol=0.12)
    hsbox("reconstruct", result["run_dir"], "--calibration", calibration, "--out", tmp_path)
    np.testing.assert_array_equal(
        np.load(tmp_path / "cube.npy"), read_cube(Path(result["run_dir"]) / "cube.hdr").values
    )
