import numpy as np
import pytest


def test_measuring_on_the_virtual_rig(hsbox, tmp_path):
    result = hsbox.json("material", "measure", "--sim", "--sim-material", "pla-black", "--out", tmp_path)
    assert result["absorbance_per_mm"] == pytest.approx(2.14, rel=0.05)
    assert result["penetrable_layers"] == 2
    assert "SIMULATED" in (tmp_path / "report.html").read_text()


def test_fitting_spectra_that_hold_their_own_reference(hsbox, tmp_path):
    stacks = []
    for mm, gain in ((1, 1), (2, 8), (3, 64)):
        rows = [(nm, gain * 1e6 * 10 ** -(2 + 0.7 * mm), gain * 1e6) for nm in range(900, 1700, 20)]
        np.savetxt(tmp_path / f"{mm}.csv", rows, delimiter=",", header="wavelength,intensity,reference")
        stacks.append(f"{mm},0mm={tmp_path / f'{mm}.csv'}")
    result = hsbox.json("material", "fit", *stacks, "--out", tmp_path / "out")
    assert (result["absorbance_per_mm"], result["simulated"]) == (pytest.approx(0.7), False)


def test_the_table(hsbox):
    assert "1.86 ± 0.07 at 1311 nm" in hsbox("material", "list").stdout
    assert hsbox.json("material", "check", "12xpaper")["answer"] == "yes"
