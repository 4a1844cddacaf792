import sys
import threading
import time

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from hsbox import _core
from hsbox.errors import InputError
from hsbox.layers.algorithm1 import MAX_BANDS, mean_difference, normalise, select_bands, smooth_spectra
from tests.layers import oracle
from tests.support import PATIENCE_S


@st.composite
def cubes(draw):
    """Noise over a two-level picture, with offsets, outliers and twin bands."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(1, 20)), draw(st.integers(1, 30)), draw(st.integers(1, 20))
    picture = draw(st.sampled_from([0, 1, 1000])) * (rng.random((*shape[:2], 1)) < 0.3) * rng.random(shape[2])
    noise = rng.standard_t(draw(st.sampled_from([1, 3, 100])), shape)
    cube = (picture + noise + draw(st.sampled_from([0, -500, 1e4]))) * draw(st.sampled_from([1, 1e-9, 1e9]))
    if draw(st.booleans()):
        cube[..., -1] = cube[..., 0]
    return cube


def assert_follows_the_oracle(cube, selection):
    """Each step must take the literal best band, or one that ties with it."""
    assert sorted(selection.order) == list(range(cube.shape[2]))
    for step, band in enumerate(selection.order):
        chosen = list(selection.order[:step])
        scores = {other: oracle.score(cube, [*chosen, other]) for other in selection.order[step:]}
        assert scores[band] >= max(scores.values()) - 1e-9
        assert selection.curve[step] == pytest.approx(scores[band], abs=1e-9)


@given(cubes())
def test_smoothing_matches_scipy(cube):
    np.testing.assert_allclose(smooth_spectra(cube), oracle.smooth(cube), rtol=0, atol=1e-11 * abs(cube).max())


@given(cubes())
def test_normalisation_and_mean_difference_match_numpy(cube):
    image = normalise(cube[..., 0])
    np.testing.assert_allclose(image, oracle.normalise(cube[..., 0]), atol=1e-10)
    assert mean_difference(image) == pytest.approx(oracle.mean_difference(image))


@given(cubes().filter(lambda cube: cube[..., 0].size > 3))
def test_selection_follows_the_literal_algorithm(cube):
    assert_follows_the_oracle(oracle.smooth(cube), select_bands(cube, smooth=True))


def test_selection_on_a_real_sized_scan_matches_numpy(acceptance):
    stacks = acceptance("stacks")
    cube, _ = stacks.scan(stacks.text_ink("CORE", 18, 78), 15, 1.0, np.random.default_rng(5))
    order, curve = oracle.select_vectorised(oracle.smooth(cube))
    selection = select_bands(cube, smooth=True)
    assert selection.order == tuple(order)
    np.testing.assert_allclose(selection.curve, curve, atol=1e-9)
    assert selection.bands == tuple(order[: np.argmax(curve) + 1])


def test_the_two_numpy_versions_agree():
    cube = np.random.default_rng(0).random((9, 12, 7))
    assert oracle.select_vectorised(cube)[0] == oracle.select_literally(cube)[0]


def test_the_first_of_equal_bands_wins():
    picture = np.random.default_rng(1).random((10, 10, 1)) < 0.5
    assert select_bands(np.repeat(picture, 19, axis=2)).order == tuple(range(19))


@pytest.mark.parametrize("copies", [3, 10, 40])
def test_repeated_pixels_are_ranked_exactly(copies):
    cube = np.tile(np.random.default_rng(copies).standard_normal((1, 150, 9)), (copies, 1, 1))
    assert_follows_the_oracle(cube, select_bands(cube))


def test_unscanned_and_invalid_pixels_take_no_part():
    cube = np.random.default_rng(2).random((8, 9, 5))
    wanted = select_bands(cube[:5]).order
    cube[5:] *= 1e6
    assert select_bands(cube, np.broadcast_to(np.arange(8)[:, None] < 5, (8, 9))).order == wanted
    cube[5:, :, 2] = np.nan
    assert select_bands(cube).order == wanted


@pytest.mark.parametrize("kind", ["u1", "u2", ">i2", "i4", "u4", "i8", "f2", "f4", ">f8"])
def test_number_type_and_memory_order_do_not_matter(kind):
    cube = np.random.default_rng(3).integers(0, 250, (6, 7, 13))
    np.testing.assert_array_equal(smooth_spectra(np.asfortranarray(cube.astype(kind))), smooth_spectra(cube * 1.0))


@given(arrays(float, array_shapes(min_dims=3, max_dims=3, max_side=12)))
@example(np.array([[[1, 0], [1, 0], [0, 1]], [[0, 0], [0, 0], [0, 0]]]) * 5.42071549e16)
def test_any_numbers_give_a_sound_result_or_a_clear_error(cube):
    try:
        selection = select_bands(cube, smooth=True)
    except InputError:
        assert not (abs(cube) <= 1e60).all()
    else:
        assert sorted(selection.order) == list(range(cube.shape[2]))
        assert ((selection.curve >= 0) & (selection.curve <= 1)).all()


@pytest.mark.parametrize(
    ("cube", "valid", "message"),
    [
        (np.ones((3, 4)), None, "not a cube"),
        (np.ones((3, 0, 4)), None, "not a cube"),
        (np.ones((3, 4, 2)), np.ones((4, 3)), "one flag for each pixel"),
        (np.full((3, 4, 2), np.nan), None, "no measured pixel"),
        (np.full((3, 4, 2), np.nan), np.ones((3, 4)), "not finite"),
        (np.ones((1, 2, MAX_BANDS + 1)), None, "at most"),
    ],
)
def test_bad_input_is_named(cube, valid, message):
    with pytest.raises(InputError, match=message):
        select_bands(cube, valid)


def test_the_binding_refuses_an_array_that_it_would_misread():
    with pytest.raises(ValueError, match="`cube` must be"):
        _core.smooth_spectra(np.ones((3, 4, 12), order="F"))


def test_other_threads_run_meanwhile():
    """With forced switches off, the other thread can only get its turn inside the call."""
    arguments = np.random.default_rng(4).random((30, 30, 100)), np.ones((30, 30), bool), True
    _core.select_bands(*arguments)  # a first call may let go of the lock just to import
    go, ran, interval = threading.Event(), [], sys.getswitchinterval()
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    other.start()
    sys.setswitchinterval(2 * PATIENCE_S)
    try:
        go.set()
        deadline = time.monotonic() + PATIENCE_S
        while not ran and time.monotonic() < deadline:
            _core.select_bands(*arguments)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()
