import numpy as np
import pytest

from hsbox.errors import InputError
from hsbox.mask.datasheets import gather_datasheets
from hsbox.mask.tables import read_inks, read_leds, read_power, read_sensor
from hsbox.sim.camera.bench import LEDS


@pytest.fixture
def table(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        "Transmittance\nnm,Teal\n400,0.1\n700,0.1\n",
        "% transmission\nWavelength (nm);Teal;Film\n700;9,0;90\n400;9,0;90\n",
        "wavelength_nm,paper,Teal\n400,0.8,0.008\n700,0.8,0.008\n",
        "wavelength,paper [-],Teal\n400,0.8,0.008\n700,0.8,0.008\n",
        "wavelength_nm (absorbance),Teal\n390,1\n550,1\n690,1\n",
        "absorbance,400,450,500,550,600,650,700\nTeal,1,1,1,1,1,1,1\n",
    ],
)
def test_one_ink_written_in_many_ways(table, text):
    inks = read_inks(table(text))
    assert inks.names == ("Teal",)
    np.testing.assert_allclose(inks.absorbance, np.ones((1, 31)), atol=1e-5)


def test_an_ink_table_must_say_what_it_holds(table):
    path = table("nm,teal\n400,0.1\n700,0.5\n")
    with pytest.raises(InputError, match="--ink-values"):
        read_inks(path)
    assert read_inks(path, "absorbance").absorbance[0, -1] == 0.5


def test_real_tables(shared):
    pens = read_inks(shared / "data/spectra/inks_fountain_pen_reflectance.csv")
    assert (len(pens.names), pens.left_out) == (147, ("PR Neon Yellow", "Noodlers Firefly"))
    curves = read_sensor(shared / "data/spectra/camera_imx477.csv")
    assert curves.shape == (3, 31)
    assert curves[:, -1].max() < 0.01


def test_a_curve_must_cover_the_range_and_power_be_positive(table):
    with pytest.raises(InputError, match=r"runs from 0\.4 to 0\.7"):
        read_power(table("wavelength,power\n0.4,1\n0.7,2\n"))
    with pytest.raises(InputError, match="above zero"):
        read_power(table("wavelength,power\n400,0\n700,2\n"))


def test_leds_are_sorted_and_must_leave_no_gap(table):
    def rows(leds):
        return table("Part,Peak (nm),FWHM\n" + "".join(f"LED,{led.peak_nm},{led.width_nm}\n" for led in leds))

    assert read_leds(rows(LEDS[::-1])) == LEDS
    with pytest.raises(InputError, match="no LED from 470 to 590"):
        read_leds(rows(LEDS[:4] + LEDS[7:]))


@pytest.mark.parametrize("route", ["sweep", "leds"])
def test_no_curve_is_guessed_unasked(route):
    with pytest.raises(InputError, match="needs the"):
        gather_datasheets(route)


def test_an_ink_is_found_without_the_unit_under_its_name(tmp_path):
    (tmp_path / "transmittance.csv").write_text("wavelength,Red,Blue\n[nm],[%],[%]\n400,10,90\n550,20,50\n700,90,10\n")
    inks = read_inks(tmp_path / "transmittance.csv")
    assert inks.only(("blue",)).names == inks.names[1:]
