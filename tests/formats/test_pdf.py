import numpy as np
import pypdfium2
import pytest

from hsbox.formats.pdf import true_size_pdf


@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_things_print_at_their_stated_place_and_size(tmp_path, paper):
    with true_size_pdf(tmp_path / "page.pdf", paper=paper) as pdf:
        pdf.bitmap(np.array([[0, 255], [255, 255]], np.uint8), 20, 30, 80, 40)
        pdf.next_page()
        pdf.boxes([(20, 30, 25, 20), (45, 30, 15, 20)])
    for page in pypdfium2.PdfDocument(tmp_path / "page.pdf"):
        dark = np.argwhere(np.asarray(page.render(scale=5 * 25.4 / 72).to_pil().convert("L")) < 128) / 5
        np.testing.assert_allclose([*dark.min(axis=0), *dark.max(axis=0) + 0.2], [30, 20, 50, 60], atol=0.3)


def test_names_beyond_western_letters_are_printed(tmp_path):
    with true_size_pdf(tmp_path / "inks.pdf") as pdf:
        pdf.text(20, 20, "Żółty, Синий", bold=True)
    assert pypdfium2.PdfDocument(tmp_path / "inks.pdf")[0].get_textpage().get_text_bounded() == "Żółty, Синий"
