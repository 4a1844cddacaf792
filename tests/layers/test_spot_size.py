import numpy as np
import pytest

from hsbox.errors import InputError
from hsbox.layers.embed.sample import read_sample
from hsbox.layers.spot_size import measure_spot
from hsbox.layers.spot_target import LENGTH_MM, STEP_MM, write_target
from hsbox.physics.cube import Cube
from hsbox.physics.spot import cell_centres, through_spot


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    path = tmp_path_factory.mktemp("spot") / "bars.pdf"
    write_target(path)
    ink = read_sample(path).pages[0]

    def scan(fwhm_mm, shift_mm=0.0, scale=1.0):
        xs = cell_centres(round(LENGTH_MM / STEP_MM), STEP_MM) * scale + shift_mm
        light = 1 - 0.8 * through_spot(ink, 0.1, xs, [6], fwhm_mm)
        return Cube((light + np.random.default_rng(0).normal(0, 0.005, light.shape))[..., None], step_mm=STEP_MM)

    return scan


@pytest.mark.parametrize(("fwhm_mm", "cell_mm"), [(0.9, 1.0), (1.7, 2.0), (2.6, 3.0)])
def test_the_spot_and_the_cell_follow_the_optics(scan, fwhm_mm, cell_mm):
    spot = measure_spot(scan(fwhm_mm))
    assert spot.fwhm_mm == pytest.approx(fwhm_mm, rel=0.03)
    assert spot.smallest_cell_mm == cell_mm


def test_a_sheet_that_is_shifted_shrunk_and_turned_round(scan):
    spot = measure_spot(Cube(scan(1.7, -3.3, 1.03).values[:, ::-1], step_mm=STEP_MM))
    assert spot.fwhm_mm == pytest.approx(1.7, rel=0.05)
    assert spot.scale == pytest.approx(1.03, abs=0.002)


def test_other_scans_are_refused():
    noise = np.random.default_rng(0).random((1, 840, 1))
    with pytest.raises(InputError, match="does not show"):
        measure_spot(Cube(noise, step_mm=STEP_MM))
    with pytest.raises(InputError, match="--step"):
        measure_spot(Cube(noise))
