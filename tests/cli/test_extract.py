import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from hsbox.formats.image import read_picture
from hsbox.physics.lettering import text_ink

NM = np.linspace(900, 1700, 228)
INK = text_ink("HI", (30, 16), 1)


@pytest.fixture
def counts():
    return 300 * (1 - 0.8 * INK[..., None]) + np.random.default_rng(0).normal(0, 20, (*INK.shape, 228))


def correlation(folder):
    return np.corrcoef(np.load(folder / "image.npy").ravel(), INK.ravel())[0, 1]


def test_every_output_states_the_verdict_and_the_simulation(hsbox, tmp_path, counts):
    source, out = tmp_path / "<scan>.npz", tmp_path / "new/out"
    np.savez(source, cube=counts, wavelengths_nm=NM, step_mm=2, simulated=True)
    result = hsbox.json("extract", source, "--out", out, "--method", "paper")
    assert (result["method"], result["content_found"], result["simulated"]) == ("paper", True, True)
    assert result["selected_nm"] == NM[result["selected_bands"]].tolist()
    assert correlation(out) > 0.95
    headline = result["verdict"]["headline"]
    for name in ("image", "picture", "histogram", "selection"):
        assert Image.open(out / f"{name}.png").info["Description"] == f"SIMULATED. {headline}"
    for picture in map(read_picture, out.glob("image.*")):
        assert (picture.simulated, picture.step_mm, picture.content_found) == (True, 2, True)
    html = (out / "report.html").read_text()
    assert all(part in html for part in ("SIMULATED", headline, "&lt;scan&gt;.npz"))


def test_extracting_loads_no_heavy_library(tmp_path, counts):
    np.save(tmp_path / "scan.npy", counts)
    command = [sys.executable, "-X", "importtime", "-m", "hsbox", "extract", "scan.npy", "--out", "out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"scipy", "matplotlib", "h5py", "tifffile", "reportlab", "onnxruntime"}
    assert "@@" in done.stdout


def test_absorbance_is_never_taken_for_light(hsbox, tmp_path, counts):
    np.savez(tmp_path / "scan.npz", cube=np.log10(1e6 / np.maximum(counts, 1)), wavelengths_nm=NM)
    command = ("extract", tmp_path / "scan.npz", "--out", tmp_path)
    assert "--values absorbance" in hsbox(*command, code=2).stderr
    hsbox(*command, "--values", "absorbance")
    assert correlation(tmp_path) > 0.9


def test_a_camera_frame_is_cropped_and_never_overwritten(hsbox, tmp_path, counts):
    Image.fromarray(np.pad(counts[..., 0].clip(0) * 50, 4).astype(np.uint16)).save(tmp_path / "image.png")
    assert "overwrite the input" in hsbox("extract", tmp_path / "image.png", "--out", tmp_path, code=2).stderr
    hsbox("extract", tmp_path / "image.png", "--out", tmp_path / "out", "--crop", "4,4,30,16")
    assert correlation(tmp_path / "out") > 0.85
