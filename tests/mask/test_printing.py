import numpy as np
import pypdfium2
import pytest

from hsbox.errors import InputError
from hsbox.mask.printing import PAPER_COVER, pass_bitmap, plan_passes, write_mask_pdf


@pytest.mark.parametrize(("inks", "count"), [(("cyan", "magenta", "yellow"), 4), (tuple("abcdefg"), 6)])
def test_few_passes_lay_the_papers_cover_equally(inks, count):
    passes = plan_passes(inks)
    assert len(passes) == count
    for ink in inks:
        assert sum(step.tint for step in passes if ink in step.inks) == pytest.approx(PAPER_COVER / len(inks))


def test_dots_are_pure_inks_and_never_black():
    step = plan_passes()[0]
    pixels = pass_bitmap(step, (300, 300), 3, np.random.default_rng(0))
    assert set(np.unique(pixels)) == {0, 255}
    assert pixels.max(axis=2).min() == 255
    np.testing.assert_allclose((pixels == 0).mean(axis=(0, 1)), step.tint, atol=0.03)


def test_the_pdf_is_true_to_size_and_says_which_ink_goes_where(tmp_path):
    write_mask_pdf(tmp_path / "mask.pdf", plan_passes(("teal", "rose", "gold", "plum")), size_mm=(12, 8))
    pages = list(pypdfium2.PdfDocument(tmp_path / "mask.pdf"))
    words = [page.get_textpage().get_text_range() for page in pages]
    assert "ruler must measure" in words[0]
    assert "teal in cyan; rose in magenta; gold in yellow" in words[0]
    assert f"Pass {len(pages)} of {len(pages)}: plum in cyan" in words[-1]
    dots = [next(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])) for page in pages[:2]]
    matrix = dots[0].get_matrix()
    assert (matrix.a * 25.4 / 72, matrix.d * 25.4 / 72) == pytest.approx((12, 8), abs=0.01)
    assert bytes(dots[0].get_data()) != bytes(dots[1].get_data())


@pytest.mark.parametrize("options", [{"size_mm": (500, 10)}, {"drop_um": 0}, {"drop_um": float("nan")}])
def test_an_unprintable_mask_is_refused(tmp_path, options):
    with pytest.raises(InputError):
        write_mask_pdf(tmp_path / "mask.pdf", plan_passes(), **options)
    assert not list(tmp_path.iterdir())
