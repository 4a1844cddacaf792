"""Has the mask moved since calibration? Any scene can tell, because the mask's pattern is printed on it.

A wide search correlates the frame with what a grey scene would give at each shift. Then, patch by patch, a least
squares fit of one spectrum and of the mask's two gradients finds the fraction of a pixel that is left.
"""

import itertools
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from hsbox.formats.blocks import release
from hsbox.mask.drift import NO_DRIFT, Drift, split_response
from hsbox.physics.mask import Floats

SEARCH_PX = 8
TOLERANCE_PX = 0.4  # the most drift that is followed
_PATCH = 24
_PATCHES_A_SIDE = 10
_MARGIN = SEARCH_PX + 2  # even, so that every patch starts on the same Bayer colour
_SPECTRAL_TERMS = 6
_SIGNIFICANT = 6.0  # standard errors
_LEAST_CONTRAST = 0.02
_BUCKLING_PX = 0.15
_AS_COMPLEX: NDArray[Any] = np.array([1j, 1])  # turns (down, right) into the numbers that `Drift` uses

Verdict = Literal["aligned", "moved", "different", "too dark", "no pattern", "unchecked"]


class Alignment(msgspec.Struct, frozen=True):
    """`shift_px` is how far the mask has moved right and down; for a turn, where it moved most.

    "different" means that the frame has detail but not this mask's, within the search. "too dark" means that it holds
    only noise, and "no pattern" that the calibration has no mask to look for, or too little of one. `drift` is the
    small move of an "aligned" mask, which reconstruction must follow.
    """

    verdict: Verdict
    shift_px: tuple[float, float] | None = None
    drift: Drift = NO_DRIFT


def check_alignment(values: Floats, saturated: NDArray[np.bool_], response: NDArray[Any]) -> Alignment:
    """Compare a dark-subtracted frame with a calibration's response. Reads at most 100 small patches of either."""
    if min(values.shape) < 2 * (_PATCH + _MARGIN):
        return Alignment("no pattern")
    corners = _corners(values)
    seen, usable = _patches(values, corners), ~_patches(saturated, corners)
    film, filters = split_response(_patches(response, corners, _MARGIN).astype(np.float32))
    colours = filters[:2, :2] / (filters.max() or np.float32(1))
    grey = np.stack([film @ colour for colour in colours.reshape(4, -1)])
    if grey.std(axis=(2, 3)).mean() <= _LEAST_CONTRAST * grey.mean():
        return Alignment("no pattern")
    detail = _detail(seen, usable)
    found = _search(detail, grey)
    if found is None:
        return Alignment("different" if _has_structure(detail) else "too dark")
    fractions, weights = _patch_shifts(seen, usable, film, colours, found)
    return _judge((fractions + found) @ _AS_COMPLEX, weights, corners)


def _corners(values: Floats) -> NDArray[np.intp]:
    """The top-left pixel of the brightest patch in each cell of a grid over the frame: (patches, 2)."""
    rows, columns = ((size - 2 * _MARGIN) // _PATCH for size in values.shape)
    inner = values[_MARGIN : _MARGIN + rows * _PATCH, _MARGIN : _MARGIN + columns * _PATCH]
    levels = inner.reshape(rows, _PATCH, -1).sum(axis=1).reshape(rows, columns, _PATCH).sum(axis=2)
    spans = [np.array_split(np.arange(count), min(count, _PATCHES_A_SIDE)) for count in (rows, columns)]
    brightest = []
    for down, across in itertools.product(*spans):
        row, column = divmod(levels[np.ix_(down, across)].argmax(), len(across))
        brightest.append((down[row], across[column]))
    corners: NDArray[np.intp] = _MARGIN + _PATCH * np.array(brightest)
    return corners


def _patches(array: NDArray[Any], corners: NDArray[np.intp], margin: int = 0) -> NDArray[Any]:
    patches = []
    for top, left in corners:
        patches.append(np.array(array[top - margin : top + _PATCH + margin, left - margin : left + _PATCH + margin]))
        release(array)
    return np.stack(patches)


def _detail(patches: Floats, usable: NDArray[np.bool_]) -> Floats:
    """What is left of each colour after taking off its means over 8 x 8 pixels.

    Each such block is scaled to the same strength, so that the scene's edges do not drown the mask. Dark blocks count
    for less, so that a small lit object on black is enough.
    """
    shape, within = (len(patches), _PATCH // 8, 4, 2, _PATCH // 8, 4, 2), (2, 3, 5, 6)
    blocks = patches.reshape(shape) / np.float32(np.abs(patches).max() or 1)
    detail = (blocks - blocks.mean(axis=(2, 5), keepdims=True)) * usable.reshape(shape)
    levels = np.abs(blocks).mean(axis=within, keepdims=True)
    detail *= (
        levels / (levels + 0.2 * levels.max() + 1e-9) / np.sqrt((detail**2).sum(axis=within, keepdims=True) + 1e-12)
    )
    scaled: Floats = detail.reshape(patches.shape)
    return scaled


def _has_structure(detail: Floats) -> bool:
    """Whether neighbours of one colour are alike, as behind any mask, and not independent, as in noise."""
    pairs = (detail[:, 2:] * detail[:, :-2]).sum() + (detail[..., 2:] * detail[..., :-2]).sum()
    energies = (detail**2).sum(axis=(1, 2))
    # In a patch of noise, taking off the block means makes the pairs -0.1 of its energy, give or take 0.06.
    return bool(pairs + 0.1 * energies.sum() > _SIGNIFICANT * 0.06 * np.linalg.norm(energies))


def _shifted(patches: Floats, down: int, right: int) -> Floats:
    return patches[:, _MARGIN - down : _MARGIN - down + _PATCH, _MARGIN - right : _MARGIN - right + _PATCH]


def _search(detail: Floats, grey: Floats) -> tuple[int, int] | None:
    """The whole-pixel shift (down, right) at which the mask's pattern is in the frame, if there is one."""
    side = 2 * SEARCH_PX + 1
    match = np.zeros((len(detail), side, side), np.float32)
    for site, pattern in enumerate(grey):
        row, column = divmod(site, 2)
        pattern = pattern / (pattern.std(axis=(1, 2), keepdims=True).mean() + 1e-20)
        windows = np.lib.stride_tricks.sliding_window_view(pattern[:, 2:-2, 2:-2], (_PATCH, _PATCH), (1, 2))
        match += np.einsum("pabyx,pyx->pab", windows[..., row::2, column::2], detail[:, row::2, column::2])
    match = match[:, ::-1, ::-1]
    total = match.sum(axis=0)
    down, right = np.unravel_index(total.argmax(), total.shape)
    # Patches that match by chance do so independently, at the level seen away from the peak.
    rows, columns = np.indices(total.shape)
    away = np.hypot(rows - down, columns - right) > SEARCH_PX * 0.6
    chance = np.sqrt((match[:, away] ** 2).mean(axis=1).sum())
    found = int(down) - SEARCH_PX, int(right) - SEARCH_PX
    # A peak at exactly the expected place needs less proof than one anywhere else.
    return found if total.max() > (_SIGNIFICANT if any(found) else _SIGNIFICANT / 2) * chance else None


def _judge(moves: NDArray[np.complex128], weights: NDArray[np.float64], corners: NDArray[np.intp]) -> Alignment:
    """Fit a shift, a turn and a change of scale to the patches' moves, and keep the terms that are certain."""
    places = (corners + (_PATCH - 1) / 2) @ _AS_COMPLEX
    centre = weights @ places / weights.sum()
    offsets = places - centre
    shift, shift_error = _fitted(moves, weights, np.ones_like(moves))
    turn, turn_error = _fitted(moves - shift, weights, offsets)
    reach = offsets[np.abs(shift + turn * offsets).argmax()]
    if abs(shift) - 3 * shift_error > TOLERANCE_PX:
        return _found("moved", shift)
    if abs(shift + turn * reach) - 3 * (shift_error + turn_error * abs(reach)) > TOLERANCE_PX:
        return _found("moved", shift + turn * reach)
    # Film that has buckled moves in one part only, which no drift describes.
    rest, quarter = moves - shift - turn * offsets, (corners > corners.mean(axis=0)) @ [2, 1]
    for chosen in (quarter == each for each in range(4)):
        if chosen.sum() >= 4:
            local, error = _fitted(rest[chosen], weights[chosen], np.ones(chosen.sum(), complex))
            if abs(local) - 4 * error > _BUCKLING_PX:
                return _found("moved", shift + local)
    kept_shift, kept_turn = shift * (abs(shift) > 3 * shift_error), turn * (abs(turn) > 3 * turn_error)
    return _found("aligned", shift, Drift(complex(kept_shift - kept_turn * centre), kept_turn))


def _found(verdict: Verdict, shift: complex, drift: Drift = NO_DRIFT) -> Alignment:
    return Alignment(verdict, (round(float(shift.real), 2) + 0, round(float(shift.imag), 2) + 0), drift)


def _fitted(
    moves: NDArray[np.complex128], weights: NDArray[np.float64], term: NDArray[np.complex128]
) -> tuple[complex, float]:
    """The multiple of `term` nearest `moves`, and its standard error: from the weights or the scatter, if worse."""
    information = weights @ np.abs(term) ** 2
    shares = weights * term.conj() / information
    multiple = shares @ moves
    scatter = np.sum(np.abs(shares * (moves - multiple * term)) ** 2)
    return complex(multiple), float(np.sqrt(max(scatter, 8 / information)))


def _patch_shifts(
    seen: Floats, usable: NDArray[np.bool_], film: Floats, colours: Floats, found: tuple[int, int]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each patch's shift beyond `found`, and one over its variance."""
    count, bands = len(seen), film.shape[-1]
    basis = np.cos(np.pi * np.outer(np.arange(bands) + 0.5, np.arange(min(_SPECTRAL_TERMS, bands))) / bands)
    filters = np.tile(colours, (_PATCH // 2, _PATCH // 2, 1)) * usable[..., None]

    def terms(down: int, right: int) -> NDArray[np.float64]:
        moved = _shifted(film, found[0] + down, found[1] + right) * filters
        return np.array(moved.reshape(-1, bands) @ basis.astype(np.float32), np.float64).reshape(count, _PATCH**2, -1)

    target = (seen * usable).reshape(count, -1, 1).astype(np.float64) / np.abs(seen).max()
    here = terms(0, 0)
    spectrum, _ = _least_squares(here, target)
    ramps = np.indices((_PATCH, _PATCH)).reshape(2, -1).T / _PATCH - 0.5
    # The slope of the quartic with which `drift` moves the film.
    gradients = [
        (8 * (terms(y, x) - terms(-y, -x)) - terms(2 * y, 2 * x) + terms(-2 * y, -2 * x)) @ spectrum / 12
        for y, x in ((1, 0), (0, 1))
    ]
    design = np.concatenate([*gradients, here, here @ spectrum * ramps], axis=2)
    solution, inverse = _least_squares(design, target)
    variance = ((target - design @ solution) ** 2).mean(axis=(1, 2)) + 1e-4 * (target**2).mean(axis=(1, 2)) + 1e-12
    informative = np.abs(gradients[0]).max(axis=(1, 2)) > 1e-6
    weights = informative / (variance * (inverse[:, 0, 0] + inverse[:, 1, 1]) / 2) + 1e-12
    return np.clip(solution[:, :2, 0], -2, 2), weights


def _least_squares(
    design: NDArray[np.float64], target: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A solution for each patch, and the inverse of its normal matrix."""
    transposed = design.transpose(0, 2, 1)
    normal = transposed @ design
    normal += np.eye(normal.shape[1]) * (1e-6 * normal + 1e-20)
    inverse = np.asarray(np.linalg.inv(normal), np.float64)
    return inverse @ (transposed @ target), inverse
