from hsbox.formats.table import read_table


def test_undefined_absorbance_is_null(hsbox, tmp_path):
    (tmp_path / "in.csv").write_text("Wavelength;Intensity;Reference\n900,5;10;1000\n910;-3;1000\n")
    result = hsbox.json("spectrum", tmp_path / "in.csv", "--csv", tmp_path / "out.csv", "--plot", tmp_path / "out.png")
    assert (result["wavelengths_nm"], result["intensity"], result["absorbance"]) == ([900.5, 910], [10, -3], [2, None])
    assert read_table(tmp_path / "out.csv").column("intensity").tolist() == [10, -3]
    assert (tmp_path / "out.png").exists()
