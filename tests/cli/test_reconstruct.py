import numpy as np
import pytest

from hsbox.physics.mask import WAVELENGTHS_NM, coded_frame
from hsbox.sim.camera.bench import VirtualBench


@pytest.fixture
def case(tmp_path):
    bench = VirtualBench(shape=(96, 112))
    response = bench.response(np.s_[:, :])
    np.savez(tmp_path / "calibration.npz", cube=response, wavelengths_nm=WAVELENGTHS_NM)
    scene = np.linspace(0.3, 0.7, 31, dtype=np.float32) * np.ones_like(response)
    np.save(tmp_path / "frame.npy", coded_frame(response, scene))
    bench.shift_px = (1, 0)
    np.save(tmp_path / "moved.npy", coded_frame(bench.response(np.s_[:, :]), scene))
    return ["--calibration", tmp_path / "calibration.npz"], scene


def test_the_promised_files(hsbox, tmp_path, case):
    options, scene = case
    result = hsbox.json("reconstruct", tmp_path / "frame.npy", *options, "--out", tmp_path / "out")
    cube = np.load(tmp_path / "out/cube.npy")
    assert (cube.dtype, result["alignment"]) == (np.float32, "aligned")
    assert np.abs(cube - scene).mean() < 0.04
    assert {"cube.hdr", "cube.img", "preview.png", "report.html"} < {path.name for path in (tmp_path / "out").iterdir()}


def test_a_moved_mask_gives_no_cube(hsbox, tmp_path, case):
    assert (
        "has moved" in hsbox("reconstruct", tmp_path / "moved.npy", *case[0], "--out", tmp_path / "out", code=4).stderr
    )
    assert not (tmp_path / "out").exists()
    assert "has moved" in hsbox("mask", "check", "--frame", tmp_path / "moved.npy", *case[0], code=4).stderr


def test_an_input_is_never_overwritten(hsbox, tmp_path, case):
    frame = (tmp_path / "frame.npy").rename(tmp_path / "cube.npy")
    assert "overwrite" in hsbox("reconstruct", frame, *case[0], "--out", tmp_path, code=2).stderr
