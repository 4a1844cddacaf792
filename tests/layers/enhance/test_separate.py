import numpy as np
import pytest

from hsbox.inference import model_path
from hsbox.layers.enhance.geometry import Box, resample
from hsbox.layers.enhance.separate import separate
from hsbox.layers.enhance.sharpen import enhance
from tests.benchmarks.quality_enhance import iou, recipe_case
from tests.layers.enhance.scans import page, scan

SANS = "DejaVuSans-Bold.ttf"


def test_the_papers_recipe_at_any_size_with_no_step():
    rng = np.random.default_rng(1)
    cases = [recipe_case(rng, side) for side in range(32, 129, 4)]
    assert np.mean([iou(separate(picture), pages) for picture, pages in cases]) > 0.88


@pytest.mark.parametrize("step_mm", [0.5, 1.0, 2.0])
def test_two_words_in_a_scan(step_mm):
    pages = [page(text, (80, 22), step_mm, SANS) for text in ("DOWN", "TOP")]
    layers = separate(scan(pages, step_mm), step_mm)
    assert layers.shape == (2, *pages[0].shape)
    assert iou(layers, pages) > 0.75
    assert layers[0].sum() > layers[1].sum()


def test_each_line_is_judged_and_split_where_it_lies():
    top = [np.pad(page(text, font=SANS), ((0, 0), (90, 10))) for text in ("DOWN", "TOP")]
    alone = np.pad(page("KEY", font=SANS), ((0, 0), (0, 100)))
    layers = separate(scan([np.vstack([top[0], alone]), np.vstack([top[1], 0 * alone])]), 1.0)
    assert iou(layers[:, :80], top) > iou([np.maximum(*top)] * 2, top) + 0.08
    assert not layers[1, 80:].any()


def test_a_long_line_is_split_in_windows_that_join():
    first = page("NORTHERNHARBOURLIGHTS", (280, 22), font=SANS)
    second = np.roll(page("SEVENTEENGOLDENSEALS", (280, 22), font=SANS), 7, 0)
    pages = [first, second]
    assert iou(separate(scan(pages), 1.0), pages) > iou([np.maximum(*pages)] * 2, pages) + 0.04


@pytest.mark.parametrize("text", ["ABC", "EUREKA", "1697", "Harbour", "W", "TWO\nLINES"])
@pytest.mark.parametrize("snr", [5, 60])
def test_one_layer_comes_back_as_one(text, snr):
    picture = scan([page(text, (78, 30 if "\n" in text else 18))], snr=snr)
    first, second = separate(picture, 1.0)
    assert not second.any()
    np.testing.assert_array_equal(first, enhance(picture, 1.0))


@pytest.mark.parametrize("half_width", [16, 24, 30])
@pytest.mark.parametrize("ring", [False, True])
def test_a_blot_is_not_read_as_two_letters(half_width, ring):
    y, x = np.mgrid[-40:40, -120:120]
    ink = (np.hypot(x / half_width, y / 32) < 1) | (ring & (abs(np.hypot(x + 70, y) - 12) < 4))
    first, second = separate(scan([np.float32(ink)]), 1.0)
    assert first.any()
    assert not second.any()


def test_blank_and_noise_give_two_blank_layers():
    assert not separate(np.zeros((18, 78))).any()
    assert not separate(np.random.default_rng(0).random((18, 78)), 1.0).any()


def test_resampling_sees_no_ink_outside_the_picture():
    plane = np.ones((4, 4), np.float32)
    expected = np.pad(plane, ((2, 0), (0, 1)))
    np.testing.assert_allclose(resample(plane, (6, 5), Box(0, -2, 5, 4)), expected, atol=1e-6)


@pytest.mark.parametrize("name", ["enhance", "separate"])
def test_models_are_small_and_have_cards(name):
    assert model_path(name).stat().st_size < 5_000_000
    assert model_path(name).with_suffix(".md").is_file()
