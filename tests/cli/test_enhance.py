import numpy as np
import pytest
from PIL import Image

from hsbox.formats.image import read_picture
from hsbox.layers.enhance.sharpen import enhance
from tests.layers.enhance.scans import page, scan


@pytest.fixture
def picture():
    return np.round(255 * scan([page("HOUSE")], snr=10)) / 255


def test_a_simulated_run_says_so(hsbox, tmp_path):
    run = hsbox.json("scan", "--sim", "--size", "28x14", "--sim-text", "EU", "--sim-pages", 10)["run_dir"]
    result = hsbox.json("enhance", "last", "--out", tmp_path)
    assert result | {"simulated": True, "inferred": True, "layers_found": 1, "step_mm": 1} == result
    enhanced = read_picture(tmp_path / "enhanced.npy")
    assert (enhanced.simulated, enhanced.step_mm) == (True, 0.25)
    coverage = enhanced.values.reshape(14, 4, 28, 4).mean((1, 3))
    assert np.corrcoef(coverage.ravel(), np.load(f"{run}/truth.npy").ravel())[0, 1] > 0.97


def test_a_spreadsheet_gives_what_the_function_gives(hsbox, picture, tmp_path):
    rows = (";".join(f"{value:.6f}".replace(".", ",") for value in row) for row in picture)
    (tmp_path / "scan.csv").write_text("My scan\n\n" + "\n".join(rows))
    assert "Inferred" in hsbox("enhance", tmp_path / "scan.csv", "--out", tmp_path / "out", "--step", 1).stdout
    np.testing.assert_allclose(np.load(tmp_path / "out/enhanced.npy"), enhance(picture, 1.0), atol=1e-3)
    report = (tmp_path / "out/enhanced.html").read_text()
    assert "Inferred" in report
    assert "data:image/png" in report


def test_dark_ink_on_white_is_not_guessed(hsbox, picture, tmp_path):
    Image.fromarray(np.round(255 * (1 - picture)).astype(np.uint8)).save(tmp_path / "dark.png")
    arguments = "enhance", tmp_path / "dark.png", "--out", tmp_path / "out", "--separate"
    assert "--ink dark" in hsbox(*arguments, code=2).stderr
    assert hsbox.json(*arguments, "--ink", "dark")["layers_found"] == 1
    np.testing.assert_allclose(np.load(tmp_path / "out/layer1.npy"), enhance(picture), atol=1e-3)
    assert not np.load(tmp_path / "out/layer2.npy").any()


def test_the_input_is_never_overwritten(hsbox, picture, tmp_path):
    np.save(tmp_path / "enhanced.npy", picture)
    hsbox("enhance", tmp_path / "enhanced.npy", "--out", tmp_path, code=2)
    np.testing.assert_array_equal(np.load(tmp_path / "enhanced.npy"), picture)


def test_a_users_own_file_is_never_overwritten(hsbox, picture, tmp_path):
    np.save(tmp_path / "scan.npy", picture)
    (tmp_path / "enhanced.html").write_text("my notes")
    hsbox("enhance", tmp_path / "scan.npy", "--out", tmp_path, code=2)
    assert (tmp_path / "enhanced.html").read_text() == "my notes"
