from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from hsbox.layers.extract import METHODS, extract
from hsbox.physics.cube import Cube
from tests.layers.scenes import Scene, correlation

BLANKS = {
    "deep": (Scene, {"snr": 2, "noise": "hadamard"}),
    "shallow and rough": (Scene, {"snr": 500, "texture": 0.1}),
    "column": (Scene, {"snr": 3, "noise": "column"}),
    "one band": (Scene, {"snr": 3, "bands": 1}),
    "striped": (Scene, {"snr": 20, "stripes": 0.1}),
    "uneven": (lambda seed: Scene(seed).thicken(), {"snr": 20}),
    "coarse": (lambda seed: Scene(seed, (42, 42), 2), {"snr": 5}),
    "fine, step unknown": (lambda seed: Scene(seed, (15, 10), 0.25), {"snr": 50, "bands": 4, "known_step": False}),
    "small": (lambda seed: Scene(seed, (8, 8)), {"snr": 10}),
    "one row": (lambda seed: Scene(seed, (78, 1)), {"snr": 10}),
}


def kinds(draw, count=8, **scan):
    return Counter(extract(draw(seed).scan(**scan)).verdict.kind for seed in range(count))


@pytest.mark.parametrize("name", BLANKS)
def test_bare_paper_shows_nothing(name):
    draw, scan = BLANKS[name]
    for seed in range(12):
        result = extract(draw(seed).scan(**scan))
        assert result.verdict.kind == "no_ink"
        assert not result.image.any()


@pytest.mark.parametrize("snr", [100, 7])
@pytest.mark.parametrize(
    "spoil",
    [
        Scene.fold,
        Scene.flap,
        Scene.hole,
        lambda scene: scene.flap(3),
        lambda scene: scene.flap(-2),
        lambda scene: scene.flap(2, edges=2),
        lambda scene: scene.hole(30),
    ],
    ids=["fold", "flap", "hole", "thick flap", "thin part", "corner", "pinhole"],
)
def test_structure_is_not_writing(spoil, snr):
    assert kinds(lambda seed: spoil(Scene(seed)), 6, snr=snr, bands=6) == {"structure": 6}


@pytest.mark.parametrize("snr", [100, 3])
@pytest.mark.parametrize("spoil", [lambda scene: scene, Scene.fold, Scene.flap, Scene.hole])
def test_writing_is_found_whatever_else_is_there(spoil, snr):
    assert kinds(lambda seed: spoil(Scene(seed).write()), 5, snr=snr, bands=6) == {"writing": 5}


@pytest.mark.parametrize("text", ["I", "H", "11", "TILE"])
def test_straight_letters_are_not_folds(text):
    assert kinds(lambda seed: Scene(seed).write(text, fill=0.92), 4, snr=30, bands=6) == {"writing": 4}


def test_cells_as_small_as_the_step_are_found():
    assert kinds(lambda seed: Scene(seed, (42, 42), 2).cells(2), snr=6, noise="hadamard") == {"writing": 8}


@pytest.mark.parametrize("name", ["selected", "smoothed_1302nm"])
def test_the_real_scan_holds_writing(shared, name):
    image = np.loadtxt(shared / "data" / "real-scan" / f"eureka_15_pages_{name}.csv", delimiter=",")
    assert extract(Cube(1.2 - image[..., None], step_mm=1.0)).content_found


def test_a_fold_is_still_drawn():
    scene = Scene(3).fold()
    result = extract(scene.scan(20))
    scene.ink = scene.passed < 1
    assert not result.content_found
    assert correlation(result.image, scene.truth) > 0.9


def test_one_bad_reading_is_not_a_mark():
    cube = Scene().scan(50)
    cube.values[9, 30] = 0
    assert extract(cube).verdict.kind == "no_ink"


@pytest.mark.parametrize("method", METHODS)
def test_each_failure_has_its_reason_whatever_the_method(method):
    blank = Scene().scan(10)
    cases = {
        "no_ink": blank,
        "no_light": Scene().write().scan(0.01),
        "saturated": replace(blank, saturated=np.ones((18, 78), bool)),
        "too_few_points": Cube(blank.values[:3, :3]),
    }
    for kind, cube in cases.items():
        verdict = extract(cube, method).verdict
        assert verdict.kind == kind
        assert verdict.advice
        assert "blank" not in (verdict.headline + verdict.reason).lower()


@pytest.mark.parametrize(("level", "kind"), [(0, "no_light"), (5, "no_ink")])
def test_a_constant_cube_is_flat(level, kind):
    result = extract(Cube(np.full((9, 9, 20), level)))
    assert (result.verdict.kind, result.mean_difference, result.image.max()) == (kind, 0, 0)
