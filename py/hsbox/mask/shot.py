"""Bringing a frame into a calibration's units, and making sure that the two belong together."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hsbox.devices.camera.exposure import DIM_LEVEL, bright_level
from hsbox.errors import InputError, SafetyError
from hsbox.mask.alignment import SEARCH_PX, Alignment, check_alignment
from hsbox.mask.calibration import Calibration
from hsbox.mask.drift import NO_DRIFT, Drift
from hsbox.mask.response import signal
from hsbox.physics.frame import Frame
from hsbox.physics.mask import Floats

_EXPOSE_LESS = "Use less light or a shorter exposure."
_RECALIBRATE = "Fix the mask and lenses firmly, then run `hsbox mask calibrate` again."


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame as Eq. 6 has it. `unusable` pixels were saturated in the frame or in the calibration."""

    values: Floats
    unusable: NDArray[np.bool_]
    notes: tuple[str, ...] = ()
    drift: Drift = NO_DRIFT


def prepare(frame: Frame, calibration: Calibration, dark: Frame | float | None = None) -> Shot:
    """Take off the dark and divide by the exposure. `dark` is a frame, or a black level in a picture's counts."""
    calibration.require_mode(frame.mode)
    if calibration.cube.simulated and frame.kind == "raw" and frame.mode.sensor != calibration.mode.sensor:
        raise SafetyError(
            "The calibration is simulated, but the frame is from a camera.", "Run `hsbox mask calibrate`."
        )
    level, notes = _dark_level(frame, calibration, dark)
    values = signal(frame, level)
    unusable = np.isnan(values)
    if calibration.cube.saturated is not None:
        unusable |= calibration.cube.saturated
    if unusable.all():
        raise InputError("Every pixel of the frame is saturated or not a number.", _EXPOSE_LESS)
    values[unusable] = 0
    if frame.kind == "raw" and bright_level(frame) < DIM_LEVEL:
        notes += ("The frame is underexposed, so the cube is noisy. Add light, or expose for longer.",)
    return Shot(values, unusable, notes)


def prepare_white(frame: Frame, calibration: Calibration, dark: Frame | float | None = None) -> Shot:
    """As `prepare`, for a frame of a white card, which must show the calibrated mask too."""
    shot = prepare(frame, calibration, dark)
    if shot.values.mean() <= 0:
        raise SafetyError("The white frame holds no light.", "Take a new one.")
    try:
        return replace(shot, drift=verify(shot, calibration, must_see_mask=True).drift)
    except SafetyError as error:
        raise SafetyError(f"The white frame will not do. {error.cause}", "Take a new one.") from error


def _dark_level(
    frame: Frame, calibration: Calibration, dark: Frame | float | None
) -> tuple[Floats | float, tuple[str, ...]]:
    if isinstance(dark, Frame):
        if dark.kind != frame.kind or dark.mode.differences(frame.mode):
            raise InputError(
                "The dark frame is unlike the frame.", "Take it in the same mode and save it the same way."
            )
        return dark.values, ()
    if dark is not None:
        if frame.kind != "picture":
            raise InputError("A black level is for PNG and TIFF frames.", "Leave it out, or give a dark frame.")
        return dark / 65536, ()
    info = calibration.info
    if frame.kind != "array" and calibration.dark is not None and info is not None and info.frame_kind == frame.kind:
        return calibration.dark.at(frame.exposure_s), ()
    if frame.kind != "picture":
        return 0.0, ()
    if info is not None and info.frame_kind != "array":
        raise InputError(
            "A PNG or TIFF does not state its black level, and the calibration has no dark frame of that kind.",
            "Give --dark FRAME or --black-level COUNTS (0 if it has been taken off).",
        )
    return 0.0, ("The frame is taken as dark-subtracted, like the calibration; if not, give --dark or --black-level.",)


def verify(shot: Shot, calibration: Calibration, *, must_see_mask: bool) -> Alignment:
    """Raise unless the mask is where it was calibrated. A frame too dark to tell fails if `must_see_mask`."""
    found = check_alignment(shot.values, shot.unusable, calibration.cube.values)
    if found.verdict in ("different", "too dark") and (share := shot.unusable.mean()) > 0.5:
        raise InputError(f"{share:.0%} of the frame is saturated.", _EXPOSE_LESS)
    if found.verdict == "moved" and found.shift_px is not None:
        right, down = found.shift_px
        raise SafetyError(
            f"The mask has moved since calibration, by {np.hypot(right, down):.1f} pixels "
            f"({right:+.1f} right, {down:+.1f} down), so the cube would be wrong.",
            _RECALIBRATE,
        )
    if found.verdict == "different":
        raise SafetyError(
            f"The calibrated mask does not show in this frame: it has moved by over {SEARCH_PX} pixels, is out of "
            "focus, or is another mask, or very little of the view is lit. The cube could be wrong.",
            f"Check that this is the right calibration. If it is: {_RECALIBRATE[0].lower()}{_RECALIBRATE[1:]}",
        )
    if found.verdict == "too dark" and must_see_mask:
        raise SafetyError("The frame is too dark to show the mask.", "Uncover the lens, or add light.")
    return found
