import numpy as np

from hsbox.physics.mask import WAVELENGTHS_NM, synthetic_inks


def test_design_hands_its_inks_to_print(hsbox, tmp_path):
    table = np.column_stack([WAVELENGTHS_NM, 10 ** -synthetic_inks(8, np.random.default_rng(0)).T])
    np.savetxt(tmp_path / "transmittance.csv", table, "%.4f", ",", header="nm,a,b,c,d,e,f,g,h", comments="")
    design = hsbox.json("mask", "design", "--inks", tmp_path / "transmittance.csv", "--count", 4, "--out", tmp_path)
    assert 10 < design["rank"] < 31
    assert (tmp_path / "rank-maximum.png").exists()
    printed = hsbox.json("mask", "print", "--inks", tmp_path / "inks.csv", "--size", "8x8", "--out", tmp_path / "m.pdf")
    assert sorted({ink for step in printed["passes"] for ink in step.values()}) == design["inks"]


def test_a_calibration_from_a_folder_is_stored_as_the_real_cameras(hsbox, home, tmp_path):
    for nm in WAVELENGTHS_NM:
        np.save(tmp_path / f"{nm:g}.npy", np.full((4, 4), nm))
    (tmp_path / "lamp.csv").write_text("nm;power\n400;200,0\n700;350,0\n")
    assert "--power" in hsbox("mask", "calibrate", "--folder", tmp_path, code=2).stderr
    hsbox("mask", "calibrate", "--folder", tmp_path, "--power", tmp_path / "lamp.csv")
    np.testing.assert_allclose(np.load(home / "calibrations/0001.npz")["cube"], 2)
