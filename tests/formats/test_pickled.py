import multiprocessing
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from hsbox.errors import InputError
from hsbox.formats.cubes import read_cube

VALUES = np.arange(2 * 3 * 4).reshape(2, 3, 4)
NM = [900.5, 1000.0, 1100.0, 1200.0]


def scan(wrap=list):
    def point(counts):
        return {"wavelength": wrap([*NM, 0]), "intensity": wrap([*counts, 0]), "valid_length": np.int32(4), "pga": 64}

    return [[point(counts) for counts in row] for row in VALUES.tolist()]


def read(folder, content, protocol=3):
    (folder / "scan").write_bytes(pickle.dumps(content, protocol))
    return read_cube(folder / "scan")


@pytest.mark.parametrize("protocol", range(6))
def test_lists_and_object_arrays(tmp_path, protocol):
    rows = [np.array(row, object) for row in scan()]
    for content in (scan(), rows, np.asfortranarray(np.array(scan(np.array), object))):
        cube = read(tmp_path, content, protocol)
        np.testing.assert_array_equal(cube.values, VALUES)
        assert cube.wavelengths_nm.tolist() == NM


def test_points_are_brought_to_one_gain(tmp_path):
    content = scan()
    content[1][2]["pga"] = 32
    np.testing.assert_array_equal(read(tmp_path, content).values[1, 1:], VALUES[1, 1:] * [[1], [2]])


def test_a_pickle_cannot_call_anything(tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return Path.touch, (tmp_path / "made",)

    with pytest.raises(InputError, match="refused"):
        read(tmp_path, [[MakesAFile()]])
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(("content", "cause"), [([1, 2], "not a scan"), ([scan()[0], scan()[1][:2]], "row 2 has 2")])
def test_other_content_is_explained(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's memory")
def test_a_few_bytes_cannot_take_much_memory(tmp_path):
    far_memo_index = b"\x80\x03]r" + (2**25).to_bytes(4, "little") + b"."  # the unpickler's table grows to 512 MiB
    (tmp_path / "scan.pkl").write_bytes(far_memo_index)
    with pytest.raises(InputError, match="more memory or time"):
        read_cube(tmp_path / "scan.pkl")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_pools_worker_can_read_one(tmp_path):
    read(tmp_path, scan())
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply(read_cube, [tmp_path / "scan"]).values, VALUES)
