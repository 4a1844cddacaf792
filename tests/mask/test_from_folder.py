import numpy as np
import pytest
from PIL import Image

from hsbox.errors import InputError
from hsbox.formats.frames import read_frame
from hsbox.mask.from_folder import calibrate_from_folder
from hsbox.mask.shot import prepare
from hsbox.physics.light import Datasheets
from hsbox.physics.mask import WAVELENGTHS_NM
from tests.mask.rig import CameraRig, rescaled

RESPONSE = np.random.default_rng(0).uniform(0.05, 0.3, (8, 10, 31)).astype(np.float32)
POWER = np.linspace(1, 2, 31, dtype=np.float32)
SHEETS = Datasheets(POWER)


def save(path, values):
    Image.fromarray(np.rint(values * 65536 + 4000).clip(0, 65535).astype(np.uint16)).save(path)


@pytest.fixture
def sweep(tmp_path):
    for band, nm in enumerate(WAVELENGTHS_NM):
        save(tmp_path / f"IMG_{band:04d}_{nm:g} NM.png", RESPONSE[..., band] * POWER[band])
    save(tmp_path / "Dark.png", np.zeros((8, 10)))
    (tmp_path / "._400nm.png").write_text("what a Mac leaves on a stick")
    return tmp_path


def test_darks_and_power_are_taken_off_and_the_dark_serves_later_frames(sweep):
    calibration = calibrate_from_folder(sweep, "sweep", SHEETS)
    np.testing.assert_allclose(calibration.cube.values, RESPONSE, atol=1e-4)
    shot = prepare(read_frame(sweep / "IMG_0000_400 NM.png"), calibration)
    np.testing.assert_allclose(shot.values, RESPONSE[..., 0], atol=1e-4)


def test_repeats_are_averaged_and_exposures_and_own_darks_used(tmp_path):
    for band, nm in enumerate(WAVELENGTHS_NM):
        seconds = 0.5 + band / 40
        np.save(tmp_path / f"dark_{nm:g}.npy", np.full((8, 10), band))
        for repeat, slip in enumerate((-0.01, 0.01)):
            values = RESPONSE[..., band] * POWER[band] * seconds + band + slip
            np.save(tmp_path / f"{nm:g}_{1000 * seconds:g}ms_{repeat}.npy", values)
    np.testing.assert_allclose(calibrate_from_folder(tmp_path, "sweep", SHEETS).cube.values, RESPONSE, atol=1e-4)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "Dark.png").unlink(), "no dark frame"),
        (lambda folder: (folder / "IMG_0015_550 NM.png").unlink(), "no frame for 550 nm"),
        (lambda folder: save(folder / "550.png", np.ones((8, 10))), "saturated"),
        (lambda folder: save(folder / "550.png", np.zeros((8, 12))), "width 12, not 10"),
        (lambda folder: save(folder / "550_560.png", np.zeros((8, 10))), "more than one wavelength"),
        (lambda folder: (folder / "IMG_0015_550 NM.png").rename(folder / "550_20ms.png"), "Only some frames"),
    ],
)
def test_a_faulty_folder_is_refused(sweep, spoil, cause):
    spoil(sweep)
    with pytest.raises(InputError, match=cause):
        calibrate_from_folder(sweep, "sweep", SHEETS)


def test_leds_from_files_that_do_not_state_their_bayer_order(tmp_path):
    rig = CameraRig(shape=(255, 257), pattern="GBRG")
    sheets = rig.bench.datasheets()
    for led in sheets.leds:
        np.save(tmp_path / f"{led.peak_nm:g}.npy", rig.shoot(led).values)
    np.save(tmp_path / "dark.npy", np.full(rig.bench.shape, 0.001))
    truth = rig.true_response()
    found = rescaled(calibrate_from_folder(tmp_path, "leds", sheets).cube.values, truth)
    assert np.linalg.norm(found - truth) < 0.06 * np.linalg.norm(truth)
