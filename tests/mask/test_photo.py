import csv

import numpy as np
import pytest
from PIL import Image

from hsbox.errors import InputError
from hsbox.formats.cubes import read_cube
from hsbox.formats.frames import array_frame
from hsbox.job import Job
from hsbox.mask import photo
from hsbox.mask.alignment import Alignment
from hsbox.mask.calibration import Calibration
from hsbox.mask.photo import Recipe, develop
from hsbox.mask.shot import prepare
from hsbox.physics.cube import Cube
from hsbox.physics.mask import WAVELENGTHS_NM, coded_frame
from hsbox.report.mask_photo import write_photo
from hsbox.sim.camera.bench import VirtualBench

SHAPE = (330, 70)  # two strips
RESPONSE = VirtualBench(shape=SHAPE, infrared_cut=True).response(np.s_[:, :])
CALIBRATION = Calibration(Cube(RESPONSE, WAVELENGTHS_NM))
LAMP = np.linspace(1, 3, 31, dtype=np.float32)
GREYS = np.where(np.arange(SHAPE[0]) < 100, 1, 0.4).astype(np.float32)[:, None, None] * np.ones_like(RESPONSE)


def shot(scene):
    return prepare(array_frame(coded_frame(RESPONSE, scene)), CALIBRATION)


def developed(folder, taken, **recipe):
    files = [folder / "cube.npy", folder / "cube.hdr"]
    return develop(taken, CALIBRATION, Alignment("aligned", (0, 0)), files, Recipe("linear", **recipe), Job())


def test_samples_agree_with_the_cube_across_strips(tmp_path, monkeypatch):
    monkeypatch.setattr(photo, "OVERVIEW_PX", 110)
    kept = developed(tmp_path, shot(GREYS * LAMP), points=((0, 0), (30, 144), (30, 160), (69, 329)))
    cube = np.load(tmp_path / "cube.npy")
    np.testing.assert_array_equal(read_cube(tmp_path / "cube.hdr").values, cube)
    np.testing.assert_array_equal(kept.overview, np.moveaxis(cube[::3, ::3], -1, 0))
    for (x, y), spectrum in zip(kept.points, kept.spectra, strict=True):
        np.testing.assert_allclose(spectrum, cube[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3].mean((0, 1)), rtol=1e-5)


def test_a_white_rectangle_takes_out_the_lamp(tmp_path):
    kept = developed(tmp_path, shot(GREYS * LAMP), white=(10, 40, 40, 30), points=((30, 250),))
    np.testing.assert_allclose(kept.spectra[0, 2:26], 0.4, atol=0.04)


def test_a_white_frame_takes_out_uneven_light_too(tmp_path):
    light = np.linspace(1, 2, SHAPE[0], dtype=np.float32)[:, None, None] * LAMP * np.ones_like(RESPONSE)
    kept = developed(tmp_path, shot(GREYS * light), white=shot(light), points=((30, 140), (30, 300)))
    np.testing.assert_allclose(kept.spectra[:, 2:26], 0.4, atol=0.04)


def test_unsupported_bands_are_marked_in_every_output(tmp_path):
    result = write_photo(developed(tmp_path, shot(GREYS)), tmp_path, "<b>leaf</b>", {})
    assert 700 in result["unsupported_nm"]
    assert 650 not in result["unsupported_nm"]
    for name in ("cube.npy", "cube.hdr"):
        assert WAVELENGTHS_NM[~read_cube(tmp_path / name).good_bands].tolist() == result["unsupported_nm"]
    assert {"650nm.png", "700nm-unsupported.png"} < {path.name for path in (tmp_path / "bands").iterdir()}
    with (tmp_path / "spectra.csv").open() as file:
        assert [row["supported"] for row in csv.DictReader(file)][25::5] == ["1", "0"]
    for name in ("preview.png", "spectra.png"):
        with Image.open(tmp_path / name) as image:
            assert "700 nm" in image.info["Description"]
    report = (tmp_path / "report.html").read_text()
    assert "Unsupported bands" in report
    assert "<b>leaf" not in report


@pytest.mark.parametrize("recipe", [{"points": ((70, 0),)}, {"white": (60, 0, 20, 5)}, {"white": (0, 0, 0, 5)}])
def test_places_outside_the_frame_are_refused_before_any_file_is_made(tmp_path, recipe):
    with pytest.raises(InputError, match="not inside"):
        developed(tmp_path, shot(GREYS), **recipe)
    assert not list(tmp_path.iterdir())
