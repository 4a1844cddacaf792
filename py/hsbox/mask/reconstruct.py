"""From one coded frame and its calibration to a 31-band cube, a strip at a time."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.blocks import release
from hsbox.mask.drift import NO_DRIFT, Drift, follow
from hsbox.mask.reconstruct_linear import linear_tile
from hsbox.mask.reconstruct_model import ModelSolver
from hsbox.mask.reconstruct_tiles import ALIGNMENT, blend_strips, side_by_side, spans
from hsbox.mask.reconstruct_units import Units, measure_units, sample_patches
from hsbox.physics.cube import Cube
from hsbox.physics.mask import WAVELENGTHS_NM, Floats

Method = Literal["best", "linear"]
Progress = Callable[[int, int], None]
Solver = Callable[[Floats, Floats, Floats], Floats]

MAX_COLUMNS = 8192
SUPPORTED_SHARE = 0.02


def supported_bands(calibration: Cube) -> NDArray[np.bool_]:
    """True for each band whose mean response is at least 2 % of the best band's. The rest are the prior's guess."""
    mean = np.nan_to_num(sample_patches(calibration.values), posinf=0, neginf=0).mean((0, 1, 2), dtype=np.float64)
    supported: NDArray[np.bool_] = (mean >= SUPPORTED_SHARE * mean.max()) & (mean > 0)
    return supported


def reconstruct(
    frame: NDArray[Any],
    calibration: Cube,
    *,
    saturated: NDArray[np.bool_] | None = None,
    drift: Drift = NO_DRIFT,
    method: Method = "best",
    model: Path | None = None,
    out: NDArray[np.float32] | None = None,
    progress: Progress | None = None,
) -> Cube:
    """Recover the scene S from frame = sum over bands of calibration x S, plus noise (Eq. 6).

    Args:
        frame: (rows, columns), linear, dark-subtracted and in the calibration's units, at any exposure.
        calibration: each pixel's response at 400, 410, ... 700 nm; may be memory-mapped.
        saturated: pixels to leave out of the fit. So is any pixel whose value or response is not finite.
        drift: how the mask has moved since calibration, from `check_alignment`.
        method: "best" runs a network; "linear" is regularised least squares in small windows.
        model: an ONNX file from `hsbox train`, in place of the shipped one.
        out: where to put the cube, such as a memory-mapped file.
        progress: called with the tiles done and the tiles in all.
    """
    strips = reconstruct_strips(
        frame, calibration, saturated=saturated, drift=drift, method=method, model=model, progress=progress
    )
    shape = calibration.values.shape
    if out is None:
        out = np.empty(shape, np.float32)
    elif out.shape != shape or out.dtype.kind != "f" or np.may_share_memory(out, calibration.values):
        raise InputError(f"`out` is {out.dtype} with shape {out.shape}.", f"Give a new float array of shape {shape}.")
    for first, strip in strips:
        out[first : first + len(strip)] = strip
        release(out)
        del strip
    good_bands, simulated = supported_bands(calibration), calibration.simulated
    return Cube(out, WAVELENGTHS_NM.copy(), saturated=saturated, good_bands=good_bands, simulated=simulated)


def reconstruct_strips(
    frame: NDArray[Any],
    calibration: Cube,
    *,
    saturated: NDArray[np.bool_] | None = None,
    drift: Drift = NO_DRIFT,
    method: Method = "best",
    model: Path | None = None,
    progress: Progress | None = None,
) -> Iterator[tuple[int, Floats]]:
    """As `reconstruct`, but as (first row, full-width rows) from the top down. Bad input is refused at the call."""
    check_calibration(calibration)
    shot = _Shot(np.asarray(frame), calibration.values, saturated, drift)
    solver = _solver(method, model, calibration)
    units = shot.units()
    down, across = spans(shot.frame.shape[0]), spans(shot.frame.shape[1])
    tiles = side_by_side(lambda *where: _solve_tile(solver, *shot.tile(*where), units), down, across)
    return blend_strips(tiles, down, across, len(WAVELENGTHS_NM), progress)


def check_calibration(calibration: Cube) -> None:
    """Refuse a calibration that is not on the 31 bands, or is too wide."""
    given, (_, columns, bands) = calibration.wavelengths_nm, calibration.values.shape
    if bands != len(WAVELENGTHS_NM) or (given is not None and not np.allclose(given, WAVELENGTHS_NM, atol=0.5)):
        span = "" if given is None else f" from {given[0]:g} to {given[-1]:g} nm"
        raise InputError(f"The calibration has {bands} bands{span}.", "Resample it to 400, 410, ... 700 nm.")
    if columns > MAX_COLUMNS:
        raise InputError(f"The calibration is {columns} pixels wide; the limit is {MAX_COLUMNS}.", "Crop or bin it.")


def _solver(method: Method, model: Path | None, calibration: Cube) -> Solver:
    if method == "best":
        return ModelSolver(model or "mask", calibration.values)
    if method != "linear":
        raise InputError(f"There is no method {method!r}.", "Choose best or linear.")
    if model is not None:
        raise InputError("The linear method uses no model.", "Leave out either the model or the method.")
    return linear_tile


class _Shot:
    """A frame and its response, read piece by piece with the unusable pixels zeroed in both."""

    def __init__(
        self, frame: NDArray[Any], response: NDArray[Any], saturated: NDArray[np.bool_] | None, drift: Drift
    ) -> None:
        size = response.shape[:2]
        if frame.shape != size or frame.dtype.kind not in "uif":
            raise InputError(
                f"The frame is {frame.dtype} with shape {frame.shape}, but the calibration covers {size}.",
                "Give one raw, undemosaiced frame, taken in the camera mode of the calibration.",
            )
        if saturated is not None and np.shape(saturated) != size:
            raise InputError(f"`saturated` has shape {np.shape(saturated)}.", f"Give one of the frame's shape, {size}.")
        self.frame, self._response, self._drift = frame, response, drift
        self._saturated = np.broadcast_to(False, size) if saturated is None else np.asarray(saturated, np.bool_)

    def units(self) -> Units:
        frames, responses = sample_patches(self.frame), sample_patches(self._response)
        if not np.nansum(responses, dtype=np.float64) > 0:
            raise InputError("The calibration shows no response to light.", "Calibrate again, with the lamp on.")
        self._follow_drift(responses, sample_patches)
        _leave_out(frames, responses, sample_patches(self._saturated) > 0)
        if not responses.sum(dtype=np.float64) > 0:
            raise InputError("The frame is saturated or not a number all over.", "Take it again with less exposure.")
        return measure_units(frames, responses)

    def tile(self, rows: slice, columns: slice) -> tuple[Floats, Floats]:
        frame, response = self.frame[rows, columns].astype(np.float32), self._response[rows, columns].astype(np.float32)
        release(self._response)
        self._follow_drift(response[None], lambda picture: picture[None, rows, columns])
        _leave_out(frame, response, self._saturated[rows, columns])
        return frame, response

    def _follow_drift(self, pieces: Floats, cut: Callable[[NDArray[Any]], NDArray[Any]]) -> None:
        """`cut` takes the same pieces from any picture of the frame's size."""
        if self._drift != NO_DRIFT:
            down, right = (cut(each) for each in np.broadcast_arrays(*np.indices(self.frame.shape, sparse=True)))
            follow(pieces, self._drift.at(right + 1j * down))


def _leave_out(frame: Floats, response: Floats, saturated: NDArray[np.bool_]) -> None:
    """A pixel with no response and no value adds nothing to any fit."""
    with np.errstate(invalid="ignore"):
        unusable = saturated | ~np.isfinite(frame + np.einsum("...b->...", response))
    frame[unusable], response[unusable] = 0, 0


def _solve_tile(solver: Solver, frame: Floats, response: Floats, units: Units) -> Floats:
    rows, columns = frame.shape
    units = units.with_room_for(frame)
    frame /= units.gain * units.brightness
    response /= units.gain
    if rows % ALIGNMENT or columns % ALIGNMENT:
        # A mirror about the last pixel keeps the Bayer phase.
        margins = [(0, -rows % ALIGNMENT), (0, -columns % ALIGNMENT)]
        frame, response = np.pad(frame, margins, "reflect"), np.pad(response, [*margins, (0, 0)], "reflect")
    frame, response = np.ascontiguousarray(frame[units.flip]), np.ascontiguousarray(response[units.flip])
    cube = solver(frame, response, units.read_variance + units.shot_variance * frame.clip(0))[units.flip]
    cube = cube[:rows, :columns]
    cube *= units.brightness
    return np.maximum(cube, 0, out=cube)
