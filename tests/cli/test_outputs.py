"""A result replaces an earlier result, and nothing else."""

import contextlib
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from hsbox.cli.main import hsbox as program
from hsbox.errors import InputError, SafetyError
from hsbox.formats.authorship import is_result
from hsbox.formats.cubes import read_cube
from hsbox.formats.numpy_files import write_array
from hsbox.mask.calibration import Calibration, CalibrationInfo, save_calibration
from hsbox.physics.frame import CameraMode
from hsbox.physics.mask import WAVELENGTHS_NM
from hsbox.report.page import Page
from hsbox.runs.folder import RunStore

RECONSTRUCT = "reconstruct frame.npy --calibration cube.npz --method linear --out out"
COMMANDS = [
    "extract cube.npz --out out",
    "convert cube.npz out/cube.hdr",
    "spectrum 1.csv --csv out/one.csv --plot out/one.png",
    RECONSTRUCT,
    "mask design --inks cmy --out out",
    "mask print --size 5x5 --out out/mask.pdf",
    "embed text HI --pages 2 --out out/pages.pdf",
    "material fit --reference 0.csv 1=1.csv 2=2.csv 3=3.csv --out out",
    "spot print --out out/bars.pdf",
]
OUT = Path("out")


def run(command):
    program.main(command.split(), standalone_mode=False)


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    with contextlib.chdir(tmp_path):
        cube = np.random.default_rng(0).random((12, 12, 31), np.float32)
        np.savez("cube.npz", cube=cube, wavelengths_nm=WAVELENGTHS_NM)
        np.save("frame.npy", cube.sum(axis=2))
        for mm, counts in enumerate((1e8, 1e6, 1e5, 1e4)):
            rows = (f"{nm},{counts + nm % 7}" for nm in range(900, 1700, 40))
            Path(f"{mm}.csv").write_text("\n".join(["wavelength,intensity", *rows]))
        yield


@pytest.mark.parametrize("command", COMMANDS)
def test_results_may_be_replaced_but_not_the_users_files_or_a_runs(command):
    run(command)
    files = [file for file in OUT.rglob("*") if file.is_file()]
    assert files
    assert [file for file in files if not is_result(file)] == []
    for file in files:
        result = file.read_bytes()
        if file.suffix != ".img":  # its header speaks for it
            file.write_text("mine")
            with pytest.raises(InputError, match="not an earlier result"):
                run(command)
            assert file.read_text() == "mine"
            file.write_bytes(result)
    shutil.rmtree(OUT)
    RunStore(Path("runs")).create("scan", simulated=True, settings={}).path.rename(OUT)
    with pytest.raises(InputError, match="is a run"):
        run(command)
    assert [file.name for file in OUT.iterdir()] == ["run.json"]


def test_other_programs_arrays_and_pictures_are_no_results():
    Image.new("L", (4, 4)).save("image.png")
    assert not any(is_result(Path(name)) for name in ("image.png", "frame.npy", "cube.npz", "1.csv"))


def test_convert_keeps_a_calibration():
    info = CalibrationInfo(route="sweep", mode=CameraMode(12, 12), frame_kind="array")
    save_calibration(Path("mask.npz"), Calibration(read_cube("cube.npz"), info))
    with pytest.raises(InputError, match="--overwrite"):
        run("convert cube.npz mask.npz")


def test_a_new_extraction_removes_what_was_enhanced_from_the_old_one():
    run(COMMANDS[0])
    Page("Enhanced picture").write(OUT / "enhanced.html")
    write_array(OUT / "enhanced.npy", np.ones((4, 4)), {"inferred": True})
    (OUT / "layer1.png").write_text("mine")
    run(COMMANDS[0])
    assert not list(OUT.glob("enhanced.*"))
    assert (OUT / "layer1.png").read_text() == "mine"


def test_a_plot_cannot_take_the_tables_name():
    with pytest.raises(InputError, match=r"does not end in \.png"):
        run("spectrum 1.csv --csv both.csv --plot both.csv")


def test_a_black_frame_is_no_white_reference():
    np.save("black.npy", np.zeros((12, 12)))
    with pytest.raises(SafetyError, match="no light"):
        run(f"{RECONSTRUCT} --white-frame black.npy")
