"""The Rust core against NumPy and SciPy, and how it grows with the scan."""

import sys
from functools import partial

import numpy as np

from hsbox.layers.algorithm1 import select_bands, smooth_spectra
from hsbox.layers.extract import extract
from hsbox.physics.cube import Cube
from tests.benchmarks.harness import Row, time_call, time_process
from tests.layers import oracle
from tests.support import import_acceptance

_LOAD = "import sys, numpy; from hsbox.layers.extract import Cube, extract"
_EXTRACT = f"{_LOAD}; extract(Cube(numpy.load(sys.argv[1]), step_mm=1.0), sys.argv[2])"


def rows(folder):
    stacks, rng = import_acceptance("stacks"), np.random.default_rng(0)
    word, bed = stacks.text_ink("EUREKA", 18, 78), stacks.text_ink("A WHOLE BED\nOF TEXT AT\nONE MM", 100, 200)
    small, tenfold, large = (stacks.scan(ink, 15, 1.0, rng)[0] for ink in (word, np.tile(word, (5, 2)), bed))
    yield from _against_numpy(small, literal=True)
    yield from _against_numpy(large, literal=False)
    for name, call in (("Algorithm 1", partial(select_bands, smooth=True)), ("extract, best", _best)):
        once = time_call(partial(call, small), 20)
        yield Row(f"{name}, {_size(small)}", once, "the same, 10x the pixels", time_call(partial(call, tenfold), 5))
    yield Row(f"extract, best, {_size(large)}", time_call(partial(_best, large)))
    yield Row("start Python and import extract", time_process(sys.executable, "-c", _LOAD))
    huge = np.tile(large, (5, 2, 1)).astype(np.float32)
    np.save(folder / "huge.npy", huge)
    for method in ("paper", "best"):
        timing = time_process(sys.executable, "-c", _EXTRACT, folder / "huge.npy", method, repeats=1)
        yield Row(f"load and extract, {method}, {_size(huge)} ({huge.nbytes / 2**20:.0f} MB as float32)", timing)


def _against_numpy(cube, literal):
    repeats = 20 if literal else 3
    smoothing = [time_call(partial(smooth, cube), repeats) for smooth in (smooth_spectra, oracle.smooth)]
    yield Row(f"smoothing, {_size(cube)}", smoothing[0], "SciPy", smoothing[1])
    smoothed = smooth_spectra(cube)
    what, ours = f"selection, {_size(cube)}", time_call(partial(select_bands, smoothed), repeats)
    yield Row(
        what, ours, "vectorised NumPy", time_call(partial(oracle.select_vectorised, smoothed), 3 if literal else 1)
    )
    if literal:
        yield Row(what, ours, "literal NumPy", time_call(partial(oracle.select_literally, smoothed), 1))


def _best(values):
    return extract(Cube(values, step_mm=1.0))


def _size(cube):
    return "x".join(map(str, cube.shape))
