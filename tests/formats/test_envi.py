import itertools

import numpy as np
import pytest
from spectral.io import envi

from hsbox.errors import InputError
from hsbox.formats.cubes import read_cube

HEADER = "ENVI\nsamples = 3\nlines = 2\nbands = 2\ndata type = 2\ninterleave = bip\nwavelength = {400.5, 410}\n"
VALUES = np.arange(12, dtype="<i2").reshape(2, 3, 2)


@pytest.fixture
def read(tmp_path):
    def read(header):
        (tmp_path / "Cube.HDR").write_bytes(header.encode())
        VALUES.tofile(tmp_path / "cube.RAW")
        return read_cube(tmp_path / "Cube.HDR")

    return read


@pytest.mark.parametrize(
    ("name", "shape", "where", "check", "first_nm"),
    [
        ("corn_kernel.hdr", (31, 43, 580), (10, 14, 193), 1045, 366.551),
        ("headwall_mvx_dark.bin", (1, 1020, 301), (0, 340, 100), 27, 400),
        ("specim_fenix_calibration.dat", (1, 384, 363), (0, 128, 121), 0.00372629, 379.87),
        ("resonon_pika_mean.spec", (1, 1, 240), (0, 0, 80), 0.0598788, 394.6),
        ("resonon_pika_mean.spec.hdr", (1, 1, 240), (0, 0, 80), 0.0598788, 394.6),
        ("aviris_ng", (10, 10, 425), (3, 3, 141), 5.18223, 376.86),
        ("emit.hdr", (10, 10, 285), (3, 3, 95), 0.275746, 381.0056),
        ("enmap_micrometres.hdr", (7, 10, 177), (2, 3, 59), 1793, 460),
        ("airborne_4band.hdr", (167, 150, 4), (55, 50, 1), 1955, 422.16),
        ("gdal_uint16_bigendian.hdr", (20, 20, 1), (6, 6, 0), 99, None),
    ],
)
def test_real_pairs(shared, name, shape, where, check, first_nm):
    cube = read_cube(shared / "data/envi/pairs" / name)
    assert cube.values.shape == shape
    assert cube.values[where] == pytest.approx(check, rel=1e-5)
    assert cube.wavelengths_nm is None if first_nm is None else cube.wavelengths_nm[0] == pytest.approx(first_nm)


def test_real_files_that_are_no_cubes(shared):
    for name, cause in [
        ("pairs/spectral_library.hdr", "spectral library"),
        ("headers/not_envi_esri_style.hdr", "not an ENVI header"),
        ("headers/hyspex_nir.hdr", "no data file"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_cube(shared / "data/envi" / name)


def test_wavenumbers_become_wavelengths(shared, tmp_path):
    (tmp_path / "ftir.hdr").write_bytes((shared / "data/envi/headers/ftir_wavenumbers.hdr").read_bytes())
    (tmp_path / "ftir.dat").write_bytes(bytes(14 * 30 * 1738 * 4))
    assert read_cube(tmp_path / "ftir.hdr").wavelengths_nm[0] == pytest.approx(1e7 / 649.9)


def test_every_interleave_type_and_byte_order(tmp_path):
    for interleave, dtype, order in itertools.product(("bsq", "bil", "bip"), ("u1", "i4", "f8"), (0, 1)):
        envi.save_image(
            str(tmp_path / "c.hdr"), VALUES, dtype=dtype, interleave=interleave, byteorder=order, force=True
        )
        np.testing.assert_array_equal(read_cube(tmp_path / "c.hdr").values, VALUES)


@pytest.mark.parametrize(
    "header",
    [
        "\ufeff\n" + HEADER.upper().replace("\n", "\r\n\r\n"),
        HEADER.replace("400.5", "400,5"),
        HEADER.replace("400.5,", "400,5;"),
        HEADER.replace("400.5, ", "\n400.5\n; a comment\n,"),
        HEADER.replace("400.5, 410", "0.4005, 0.41") + "Wavelength Units = µm\n",
    ],
)
def test_headers_as_people_save_them(read, header):
    cube = read(header)
    np.testing.assert_array_equal(cube.values, VALUES)
    np.testing.assert_allclose(cube.wavelengths_nm, [400.5, 410])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("samples = 3", "samples = 2", "too many"),
        ("samples = 3", "samples = 4", "cut short"),
        ("samples = 3", "samples = -3", "line 2"),
        ("interleave = bip\n", "", "no `interleave`"),
        ("data type = 2", "data type = 6", "line 5"),
        ("410}", "410, 420}", "line 7.*2 numbers"),
        ("410}", "410", "never closed"),
        ("lines = 2", "lines = 2\nlines = 1", "second time"),
    ],
)
def test_a_wrong_header_is_explained(read, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(HEADER.replace(old, new))


def test_the_marker_for_no_data_becomes_nan(read):
    values = read(HEADER + "data ignore value = 3").values
    np.testing.assert_array_equal(values, np.where(VALUES == 3, np.nan, VALUES))
