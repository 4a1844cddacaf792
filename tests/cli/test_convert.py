import pickle

import numpy as np

from hsbox.formats.cubes import read_cube


def test_converting_keeps_the_values_and_other_peoples_files(hsbox, tmp_path):
    values = np.arange(24, dtype=np.uint16).reshape(2, 3, 4)
    np.save(tmp_path / "in.npy", values.transpose(2, 0, 1))
    (tmp_path / "out.img").write_text("precious")
    command = ("convert", tmp_path / "in.npy", tmp_path / "out.hdr", "--axes", "brc", "--wavelengths", "400:700")
    assert "--overwrite" in hsbox(*command, code=2).stderr
    assert (tmp_path / "out.img").read_text() == "precious"
    assert hsbox.json(*command, "--overwrite")["shape"] == [2, 3, 4]
    refusal = hsbox("convert", tmp_path / "out.hdr", tmp_path / "out.img", "--overwrite", code=2)
    assert "overwrite the input" in refusal.stderr
    cube = read_cube(tmp_path / "out.hdr")
    np.testing.assert_array_equal(cube.values, values)
    assert cube.wavelengths_nm.tolist() == [400, 500, 600, 700]


def test_a_pickle_is_not_taken_for_the_data_of_the_header_made_from_it(hsbox, tmp_path):
    values = np.random.default_rng(0).random((40, 3, 228))
    (tmp_path / "scan").write_bytes(pickle.dumps({"cube": values}))
    hsbox("convert", tmp_path / "scan", tmp_path / "scan.hdr")
    np.testing.assert_array_equal(read_cube(tmp_path / "scan").values, values)
    np.testing.assert_array_equal(read_cube(tmp_path / "scan.img").values, values)
