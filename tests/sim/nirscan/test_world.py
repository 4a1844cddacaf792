import numpy as np
import pytest

from hsbox.errors import InputError
from hsbox.physics.materials import INKS, MATERIALS
from hsbox.sim.clock import VirtualClock
from hsbox.sim.sample import blank_sample, image_sample, pages_sample, text_sample
from hsbox.sim.world import World

NM = np.array([1310.71])


def world_with(sample, origin=(0, 0)):
    world = World(VirtualClock(), lambda _: (0, 0))
    world.place(sample, origin)
    world.switch_lamp(True)
    return world


def light(world, x, y):
    return (world.mixture(0, (x, y)) @ world.spectra(NM))[0]


def test_the_picture_lies_x_right_and_y_down_from_its_origin():
    world = world_with(image_sample([[0, 1, 0], [0, 0, 0]], (30, 20), layers=1), origin=(100, 50))
    assert world.truth((100, 50), 10, 2, 3) == pytest.approx(np.array([[0, 1, 0], [0, 0, 0]]), abs=1e-5)
    assert light(world, 115, 55) / light(world, 115, 65) == pytest.approx(INKS["toner"], rel=0.06)
    assert light(world, -500, 900) == pytest.approx(light(world, 115, 65), rel=0.06)


def test_ink_multiplies_and_ballpoint_is_invisible():
    two_pages = [np.ones((1, 1))] * 2
    bare = light(world_with(blank_sample((20, 20))), 10, 10)
    assert light(world_with(pages_sample(two_pages, (20, 20))), 10, 10) / bare == pytest.approx(
        INKS["toner"] ** 2, 1e-4
    )
    assert light(world_with(pages_sample(two_pages, (20, 20), ink="ballpoint")), 10, 10) == bare


def test_pages_are_misaligned_within_the_limit():
    dot = np.pad(np.ones((2, 2)), 4)
    centres = [
        np.argwhere(pages_sample([dot], (10, 10), 0.5, seed).coverage > 0.5).mean(axis=0) * 0.1 for seed in range(8)
    ]
    assert 0.2 < np.abs(np.array(centres) - 4.95).max() < 0.56


def test_holes_edges_folds_and_flaps_change_the_thickness():
    plain = blank_sample((80, 20), layers=4)
    shaped = plain.with_hole((10, 10), 8).with_fold((30, 0), (30, 20), 8).with_edge(70)
    shaped = shaped.with_flap([(45, 0), (55, 0), (55, 20), (45, 20)], -1)
    before, after = world_with(plain), world_with(shaped)
    for x, layers in ((10, 0), (20, 4), (30, 6), (50, 3), (78, 0), (300, 0)):
        gained = MATERIALS["paper"].absorbance(NM, 4) - MATERIALS["paper"].absorbance(NM, layers)
        assert light(after, x, 10) / light(before, x, 10) == pytest.approx(10 ** gained[0], rel=0.1)


def test_texture_has_the_material_s_size():
    world = world_with(blank_sample((60, 60), layers=15))
    levels = np.array([light(world, x, y) for x in range(0, 60, 2) for y in range(0, 60, 2)])
    assert levels.std() / levels.mean() == pytest.approx(MATERIALS["paper"].texture(15), rel=0.12)


def test_impossible_samples_are_refused():
    with pytest.raises(InputError, match="layers"):
        text_sample("A", (10, 10), layers=-1)
    with pytest.raises(InputError, match="not a picture"):
        image_sample(np.full((3, 3), np.nan), (10, 10))
