import zipfile

import h5py
import numpy as np
import pytest
import scipy.io
import spectral
import tifffile

from hsbox.errors import InputError
from hsbox.formats import blocks, hdf5, matlab, numpy_files
from hsbox.formats.cube_options import CubeOptions
from hsbox.formats.cubes import create_cube, read_cube, write_cube
from hsbox.physics.cube import Cube

ENDINGS = [".hdr", ".npz", ".npy", ".mat", ".h5", ".tif"]
VALUES = np.arange(6 * 7 * 5, dtype=np.float32).reshape(6, 7, 5)
NM = np.array([900.125, 1000, 1100, 1200, 1301.7123456789])
CUBE = Cube(VALUES, NM, 0.5, VALUES[..., 0] % 35 < 10, np.array([1, 1, 0, 1, 1], bool), simulated=True)


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """With "large", a tiny cube takes the paths of a huge one."""
    if request.param == "large":
        for module in (blocks, numpy_files, hdf5, matlab):
            for name in ("BLOCK_BYTES", "IN_MEMORY_BYTES"):
                monkeypatch.setattr(module, name, 300, raising=False)
    return request.param


@pytest.mark.parametrize("ending", ENDINGS)
def test_what_is_written_reads_back(tmp_path, ending, size):
    files = write_cube(tmp_path / f"cube{ending}", CUBE)
    assert sorted(tmp_path.iterdir()) == sorted(files)
    cube = read_cube(tmp_path / f"cube{ending}")
    for name in ("values", "wavelengths_nm", "saturated", "good_bands", "step_mm", "simulated"):
        np.testing.assert_array_equal(getattr(cube, name), getattr(CUBE, name))
    assert size == "small" or isinstance(cube.values, np.memmap)
    write_cube(tmp_path / "again.npz", cube)
    np.testing.assert_array_equal(np.load(tmp_path / "again.npz")["cube"], VALUES)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    ("shape", "dtype"), [((1, 1, 3), ">u2"), ((4, 3, 1), "f2"), ((1, 5, 4), "i1"), ((3, 1, 2), "?")]
)
def test_odd_shapes_and_types_survive(tmp_path, ending, shape, dtype):
    values = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
    write_cube(tmp_path / f"cube{ending}", Cube(values))
    cube = read_cube(tmp_path / f"cube{ending}")
    assert cube.values.shape == shape
    np.testing.assert_array_equal(cube.values, values)
    assert (cube.wavelengths_nm, cube.step_mm, cube.simulated) == (None, None, False)


def test_other_software_opens_our_files(tmp_path):
    for ending in ENDINGS:
        write_cube(tmp_path / f"cube{ending}", CUBE)
    envi = spectral.open_image(str(tmp_path / "cube.hdr"))
    assert envi.bands.centers == NM.tolist()
    with h5py.File(tmp_path / "cube.h5") as file:
        others = [file["cube"][()], envi.open_memmap(), scipy.io.loadmat(tmp_path / "cube.mat")["cube"]]
    others += [np.load(tmp_path / "cube.npy"), tifffile.imread(tmp_path / "cube.tif").transpose(1, 2, 0)]
    for values in others:
        np.testing.assert_array_equal(values, VALUES)


@pytest.mark.parametrize("ending", [".hdr", ".npy"])
def test_a_cube_is_filled_tile_by_tile_and_appears_only_when_whole(tmp_path, ending, size):
    path = tmp_path / f"cube{ending}"
    with pytest.raises(KeyError), create_cube(path, VALUES.shape, NM):
        raise KeyError
    assert not list(tmp_path.iterdir())
    with create_cube(path, VALUES.shape, NM, simulated=True) as out:
        out[:, 4:] = VALUES[:, 4:]
        out[:, :4] = VALUES[:, :4]
        assert not path.exists()
    np.testing.assert_array_equal(read_cube(path).values, VALUES)
    assert read_cube(path).simulated


def test_other_programs_layouts(tmp_path, size):
    first = VALUES.transpose(2, 0, 1)
    np.savez_compressed(tmp_path / "packed.npz", cube=np.asfortranarray(VALUES), wavelengths_nm=NM)
    np.savez(tmp_path / "first.npz", data=first, wavelength=NM)
    scipy.io.savemat(tmp_path / "struct.mat", {"scan": {"rad": VALUES, "bands": NM}}, do_compression=True)
    tifffile.imwrite(tmp_path / "imagej.tif", first, imagej=True, compression="zlib")
    tifffile.imwrite(tmp_path / "geo.tif", VALUES, planarconfig="contig", photometric="minisblack", metadata=None)
    for band in first:
        tifffile.imwrite(tmp_path / "appended.tif", band, append=True)
    with h5py.File(tmp_path / "nested.h5", "w") as file:
        dataset = file.create_dataset("entry/data", data=first, chunks=(2, 3, 7), compression="gzip")
        dataset.attrs.update(wavelength=NM / 1000, wavelength_units="Micrometers")
    for path in tmp_path.iterdir():
        cube = read_cube(path)
        np.testing.assert_array_equal(cube.values, VALUES, path.name)
        assert path.suffix == ".tif" or np.allclose(cube.wavelengths_nm, NM)


def test_what_a_file_leaves_open_needs_an_option(tmp_path):
    np.save(tmp_path / "bare.npy", VALUES.transpose(2, 0, 1))
    np.savez(tmp_path / "two.npz", dark=VALUES * 0, scan=VALUES, wavelengths=NM / 1000)
    (tmp_path / "nm.csv").write_text("Band;Wavelength (nm)\n" + "".join(f"{n};{900 + n},5\n" for n in range(5)))
    for name, options, option in [
        ("bare.npy", CubeOptions(), "--axes"),
        ("bare.npy", CubeOptions(axes="rcb", wavelengths="400,500"), "--wavelengths"),
        ("two.npz", CubeOptions(), "--variable"),
        ("two.npz", CubeOptions(variable="scan"), "--wavelength-unit"),
    ]:
        with pytest.raises(InputError, match=f"{name}.*{option}"):
            read_cube(tmp_path / name, options)
    cube = read_cube(tmp_path / "bare.npy", CubeOptions(axes="brc", wavelengths="900:1700", step_mm=2))
    np.testing.assert_array_equal(cube.values, VALUES)
    assert (cube.wavelengths_nm[1], cube.step_mm) == (1100, 2)
    assert (
        read_cube(tmp_path / "bare.npy", CubeOptions(wavelengths=str(tmp_path / "nm.csv"))).wavelengths_nm[1] == 901.5
    )
    cube = read_cube(tmp_path / "two.npz", CubeOptions(variable="scan", wavelength_unit="um", values="absorbance"))
    np.testing.assert_allclose(cube.values[0, 0], [1, 0.1, 0.01, 1e-3, 1e-4], rtol=1e-5)
    np.testing.assert_allclose(cube.wavelengths_nm, NM)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("kept", [0, 0.05, 0.5])
def test_a_file_cut_short_is_named(tmp_path, ending, kept):
    cut = write_cube(tmp_path / f"cube{ending}", CUBE)[-1]
    cut.write_bytes(cut.read_bytes()[: int(cut.stat().st_size * kept)])
    with pytest.raises(InputError, match=cut.name):
        read_cube(tmp_path / f"cube{ending}")


def test_claims_past_the_limits_are_refused(tmp_path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**5, 10**5, 228)}
    with (tmp_path / "huge.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
    with zipfile.ZipFile(tmp_path / "huge.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "huge.npy", "cube.npy")
    with h5py.File(tmp_path / "huge.h5", "w") as file:
        file.create_dataset("cube", (1000, 1000, 228), "f8", chunks=True)
    (tmp_path / "huge.hdr").write_text("ENVI\nlines=100000\nsamples=100000\nbands=228\ndata type=4\ninterleave=bip")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=r"limit|cannot hold"):
            read_cube(path)


def test_object_arrays_and_newer_versions_are_refused(tmp_path):
    np.save(tmp_path / "objects.npy", np.empty((2, 2, 2), object))
    np.savez(tmp_path / "newer.npz", cube=VALUES, hsbox_format=2)
    with pytest.raises(InputError, match="Python objects"):
        read_cube(tmp_path / "objects.npy")
    with pytest.raises(InputError, match="Update hsbox"):
        read_cube(tmp_path / "newer.npz")
