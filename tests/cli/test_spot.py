import pytest


def test_the_virtual_rig_has_the_papers_spot_and_cell(hsbox, tmp_path):
    result = hsbox.json("spot", "measure", "--sim", "--out", tmp_path)
    assert result["fwhm_mm"] == pytest.approx(1.7, abs=0.1)
    assert (result["smallest_cell_mm"], result["simulated"]) == (2, True)
    assert "SIMULATED" in (tmp_path / "report.html").read_text()
