"""The quality of `best`. Its figures over many seeds come from tests/benchmarks/quality_extraction.py."""

from dataclasses import replace

import numpy as np
import pytest

from hsbox.layers.extract import extract
from hsbox.physics.cube import Cube
from tests.layers.scenes import Scene, correlation


def quality(draw, snr, *, step_mm=1.0, method="best", **scan):
    scenes = [draw(Scene(seed, step_mm=step_mm)) for seed in range(4)]
    return np.mean([correlation(extract(scene.scan(snr, **scan), method).image, scene.truth) for scene in scenes])


@pytest.mark.parametrize(("pages", "needed"), [(16, 0.84), (18, 0.68)])
def test_deep_text_reaches_its_target(acceptance, pages, needed):
    stacks, rng = acceptance("stacks"), np.random.default_rng(7)
    scans = [stacks.scan(stacks.text_ink("LETTER", 18, 78), pages, 1.0, rng) for _ in range(4)]
    assert np.mean([correlation(extract(Cube(cube, step_mm=1.0)).image, truth) for cube, truth in scans]) > needed


@pytest.mark.parametrize(("step_mm", "snr"), [(0.5, 3), (1, 100), (1, 5), (2, 8)])
@pytest.mark.parametrize("known_step", [True, False])
def test_beats_algorithm_1(step_mm, snr, known_step):
    options = {"step_mm": step_mm, "known_step": known_step, "bands": 8}
    assert quality(Scene.write, snr, **options) > quality(Scene.write, snr, method="paper", **options)


@pytest.mark.parametrize(
    "trouble",
    [{"noise": "hadamard"}, {"noise": "column"}, {"bands": 1}, {"bands": 120}, {"stripes": 0.15}],
    ids=str,
)
def test_other_kinds_of_noise_cost_little(trouble):
    assert quality(Scene.write, 5, **trouble) > quality(Scene.write, 5) - 0.025


def test_a_dark_level_that_drifts_by_a_third_of_the_light_is_mostly_removed():
    assert quality(Scene.write, 5, drift=0.3) > quality(Scene.write, 5) - 0.05


def test_slow_changes_of_thickness_are_removed():
    assert quality(lambda scene: scene.write().thicken(0.3), 20) > quality(Scene.write, 20) - 0.02


def test_ink_that_absorbs_only_some_bands_is_not_cancelled_as_noise():
    assert quality(Scene.write, 30, ink=np.where(np.arange(24) < 11, 0.1, 1)) > 0.9


@pytest.mark.parametrize("brightness", [30, 1e5])
def test_a_hole_and_its_halo_spoil_nothing_else(brightness):
    scene = Scene(1).write().hole(brightness)
    cube = scene.scan(8)
    for flagged in (cube, replace(cube, saturated=None)):
        assert correlation(extract(flagged).image, scene.truth) > 0.83


@pytest.mark.parametrize("pages", [1, -1])
def test_text_stays_readable_on_both_sides_of_a_flap(pages):
    assert quality(lambda scene: scene.write().flap(pages), 30) > 0.85


def test_a_large_solid_area_stays_solid():
    scene = Scene(size_mm=(80, 60)).block(5, 5, 70, 50)
    image = extract(scene.scan(10, bands=3)).image
    assert image[8:47, 8:67].min() > 0.7
    assert image[53:].max() < 0.3


def test_the_modules_of_a_code_come_out_right():
    scene = Scene(size_mm=(42, 42), step_mm=2).cells(2)
    assert np.array_equal(extract(scene.scan(30)).image > 0.5, scene.truth > 0.5)


def test_a_small_word_stands_alone_in_a_large_scan():
    scene = Scene(1, (120, 70)).write("Hi", (14, 10), (80, 40))
    assert correlation(extract(scene.scan(8, bands=3)).image, scene.truth) > 0.8


@pytest.mark.parametrize("size_mm", [(90, 1), (1, 90)])
def test_a_single_line_is_read(size_mm):
    scene = Scene(size_mm=size_mm).cells(4)
    assert correlation(extract(scene.scan(20)).image, scene.truth) > 0.9


@pytest.mark.parametrize(
    "change",
    [
        lambda values: values * 1e-12,
        lambda values: values + 8,
        lambda values: values - 1000,
        lambda values: values - values.mean(axis=(0, 1)),
        lambda values: np.where(np.arange(24) == 5, 7, values),
        lambda values: np.repeat(values, 3, axis=2),
        lambda values: values + (np.arange(24) == 12) * np.random.default_rng(0).normal(0, 300, values.shape),
    ],
    ids=["units", "pedestal", "negative", "centred", "dead band", "twin bands", "wild band"],
)
def test_other_instruments_habits_do_not_matter(change):
    scene = Scene(2).write()
    cube = scene.scan(10)
    assert correlation(extract(Cube(change(cube.values), step_mm=1.0)).image, scene.truth) > 0.88


def test_a_noiseless_picture_is_kept():
    truth = Scene(1).write().truth
    values = (1 - 0.8 * truth)[..., None] * np.linspace(100, 900, 30)
    assert correlation(extract(Cube(values)).image, truth) > 0.97


def test_signal_to_noise_is_estimated():
    found = [extract(Scene(seed).scan(4, noise="hadamard")).signal_to_noise for seed in range(6)]
    assert np.mean(found) == pytest.approx(4, rel=0.05)
