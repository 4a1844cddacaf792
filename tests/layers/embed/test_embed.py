from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from hsbox.config import Home
from hsbox.errors import InputError
from hsbox.layers.embed.cells import image_cells, qr_cells, split_cells, text_cells
from hsbox.layers.embed.decode import read_qr
from hsbox.layers.embed.sample import read_sample
from hsbox.layers.embed.sharing import measure_sharing
from hsbox.layers.embed.sheets import write_sheets
from tests.layers.embed.stacking import scan_code


def test_a_code_survives_printing_stacking_and_scanning(home, monkeypatch):
    result = scan_code(Home(home), monkeypatch, "<b>Ünder 12", offset_mm=(0.5, -1.0), seed=1)
    assert result["qr_text"] == "<b>Ünder 12"
    assert "&lt;b&gt;Ünder 12" in (Path(result["run_dir"]) / "report.html").read_text()


@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_each_page_prints_its_share_at_true_size(tmp_path, paper):
    cells = text_cells("Secret")
    shares = split_cells(cells, 3)
    np.testing.assert_array_equal(shares.sum(axis=0), cells)
    assert np.ptp(shares.sum(axis=(1, 2))) <= 1
    plan = write_sheets(tmp_path / "pages.pdf", shares, 2.5, paper)
    printed = read_sample(tmp_path / "pages.pdf")
    assert printed.size_mm == plan.size_mm == tuple(2.5 * (count + 4) for count in cells.shape[::-1])
    wanted = np.pad(shares, ((0, 0), (2, 2), (2, 2))).repeat(25, axis=1).repeat(25, axis=2)
    assert np.abs(printed.pages - wanted).mean() < 0.005
    words = pypdfium2.PdfDocument(tmp_path / "pages.pdf")[1].get_textpage().get_text_bounded()
    assert "Page 2 of 3" in words
    assert plan.scan_command in words
    assert "Secret" not in words


def test_text_has_the_asked_height_and_wraps():
    assert len(text_cells("EUREKA")) == 7
    wrapped = text_cells("EUREKA " * 3, columns=50)
    assert wrapped.shape[1] == text_cells("EUREKA").shape[1] <= 50
    assert wrapped.sum() == 3 * text_cells("EUREKA").sum()


def test_dark_is_ink_in_an_image(tmp_path):
    brightness = np.array([[200, 40], [200, 200]], np.uint8).repeat(5, axis=0).repeat(5, axis=1)
    assert image_cells(brightness / 255, 2).tolist() == [[False, True], [False, False]]
    Image.fromarray(brightness).save(tmp_path / "logo.png")
    np.testing.assert_allclose(read_sample(tmp_path / "logo.png").pages[0], 1 - brightness / 255, atol=1e-6)


def test_a_code_is_read_turned_or_mirrored_and_noise_is_not():
    code = np.pad(qr_cells("EUREKA"), 1).astype(float)
    assert {read_qr(view) for view in (code, code.T, np.rot90(code), code.repeat(9, 0).repeat(9, 1))} == {"EUREKA"}
    assert read_qr(np.random.default_rng(0).random((50, 50))) is None


def test_more_error_correction_needs_fewer_pages():
    low, high = (measure_sharing(split_cells(qr_cells("EUREKA", level), 20), "EUREKA") for level in "LH")
    assert low.decoded[0] == high.decoded[0] == 0
    assert low.decoded[-1] == high.decoded[-1] == 1
    assert high.fewest < low.fewest <= low.enough <= 20


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda _: text_cells("  "), "cannot be embedded"),
        (lambda _: text_cells("漢"), "font has no"),
        (lambda _: qr_cells("x" * 4000), "does not fit"),
        (lambda _: image_cells(np.ones((4, 4)), 4), "blank"),
        (lambda _: split_cells(qr_cells("x"), 31), "1 to 30"),
        (lambda path: write_sheets(path, qr_cells("x")[None], 10), "page has room"),
        (lambda path: write_sheets(path, qr_cells("x")[None], float("nan")), "cell cannot"),
    ],
)
def test_what_cannot_be_printed_is_refused(tmp_path, make, cause):
    with pytest.raises(InputError, match=cause):
        make(tmp_path / "pages.pdf")
    assert not list(tmp_path.iterdir())
