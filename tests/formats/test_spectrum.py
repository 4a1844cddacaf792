import numpy as np
import pytest

from hsbox.errors import InputError
from hsbox.formats.spectrum import read_spectrum

NAN = np.nan


@pytest.mark.parametrize(
    ("name", "points", "first"),
    [
        ("csv/innospectra_1600_2400nm.csv", 228, (1600.7819, 115938, 1.356532)),
        ("csv/innospectra_nir_s_g1_leaf.csv", 228, (901.7011, 25747, 0.548143)),
        ("csv/kst_android_aspirin.csv", 85, (850.805, NAN, 0.082647)),
        ("csv/kst_ios_srm2036.csv", 106, (852.1598, NAN, 0.38946)),
        ("csv/ti_gui_old_hadamard_gain16.csv", 228, (900.3979, 11386, -0.02468)),
        ("csv/ti_gui_old_lactose.csv", 228, (901.4848, 66770, 0.135447)),
        ("csv/ti_gui_polyester.csv", 228, (901.5098, 109319, -0.003326)),
        ("csv/ubinirs_banana.csv", 228, (901.63, 6451, np.log10(33639 / 6451))),
        ("csv/wrapper_pga0_negative.csv", 220, (900.394, 7, NAN)),
        ("dat/slew_raisin_1_a.csv", 228, (901.663, NAN, 1.032978)),
        ("dat/slew_raisin_1_i.csv", 228, (901.663, 10153, NAN)),
        ("dat/slew_raisin_1_r.csv", 228, (901.663, NAN, 1.032978)),
        ("materials/paper_nano.csv", 228, (901.741, 55297, 0.02225)),
        ("materials/pla_avantes.txt", 223, (1014.48, 6776, -np.log10(1.0198807))),
    ],
)
def test_real_tables(shared, name, points, first):
    spectrum = read_spectrum(shared / "data/nirscan" / name)
    assert len(spectrum.wavelengths_nm) == points
    np.testing.assert_allclose([spectrum.wavelengths_nm[0], spectrum.intensity[0], spectrum.absorbance[0]], first, 1e-5)


def test_a_dat_file_agrees_with_its_export(shared):
    dat, table = (read_spectrum(shared / f"data/nirscan/dat/hadamard_juice_1.{ending}") for ending in ("dat", "csv"))
    np.testing.assert_allclose(dat.intensity, table.intensity, atol=1)  # the exporter rounds a count differently
    np.testing.assert_allclose(dat.absorbance, table.absorbance, atol=1e-4)


@pytest.mark.parametrize("ending", ["dat", "csv"])
def test_a_file_cut_short_is_named(shared, tmp_path, ending):
    whole = (shared / f"data/nirscan/dat/hadamard_juice_1.{ending}").read_bytes()
    (tmp_path / f"cut.{ending}").write_bytes(whole[: whole.index(b"\n", 5000) if ending == "csv" else 5000])
    with pytest.raises(InputError, match=rf"cut\.{ending}.*cut short"):
        read_spectrum(tmp_path / f"cut.{ending}")


def test_unnamed_columns_are_not_guessed(tmp_path):
    (tmp_path / "s.csv").write_text("900,0.5,0.7\n910,0.4,0.9\n")
    with pytest.raises(InputError, match="Add a header"):
        read_spectrum(tmp_path / "s.csv")
