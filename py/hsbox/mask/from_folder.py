"""Calibrating from frames that are already on disk, named by their wavelengths."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsbox.errors import InputError
from hsbox.formats.blocks import gather
from hsbox.formats.frames import FRAME_ENDINGS, read_frame
from hsbox.job import Job
from hsbox.mask.calibration import Calibration, CalibrationInfo, Dark, Route
from hsbox.mask.response import MAX_CLIPPED_SHARE, fit_response, lights_of, signal
from hsbox.physics.frame import Frame
from hsbox.physics.light import Datasheets, Light
from hsbox.physics.mask import Floats

_NUMBER = r"(?<![\d.])(\d+(?:[.,]\d+)?)"
_EXPOSURE = re.compile(_NUMBER + r"[ _]?ms(?![a-z])", re.IGNORECASE)
_NAMING = "Name them like 450nm.png, 450nm_2.png, 450nm_20ms.png, dark.png or dark_450nm.png."


def calibrate_from_folder(
    folder: Path, route: Route, sheets: Datasheets, *, assumed: tuple[str, ...] = (), job: Job | None = None
) -> Calibration:
    """Frames of one wavelength are averaged. Each takes the darks named for its wavelength, or else the others."""
    job = job or Job()
    lights = lights_of(route, sheets)
    lit, darks = _sort_files(folder, lights)
    first = _read(lit[lights[0].peak_nm][0])
    common = _mean(darks[None], first) if darks[None] else None

    def signals() -> Iterator[tuple[int, Floats]]:
        for index, light in enumerate(lights):
            job.checkpoint()
            job.progress("Reading frames", index, len(lights))
            paths = lit[light.peak_nm]
            frame = _mean(paths, first)
            dark = _mean(darks[light.peak_nm], first) if darks[light.peak_nm] else common
            _check_usable(paths[0], frame, first, dark, route)
            yield index, signal(frame, 0.0 if dark is None else dark.values)

    frames = gather((len(lights), *first.values.shape), np.float32, signals())
    cube = fit_response(route, list(frames), sheets, pattern=first.mode.pattern, job=job)
    info = CalibrationInfo(route=route, mode=first.mode, frame_kind=first.kind, assumed=assumed)
    return Calibration(cube, info, None if common is None else Dark(common.values))


def _sort_files(
    folder: Path, lights: Sequence[Light]
) -> tuple[dict[float | None, list[Path]], dict[float | None, list[Path]]]:
    """The lit frames and the dark ones, by wavelength."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.", "Check the path.")
    lit: dict[float | None, list[Path]] = defaultdict(list)
    darks: dict[float | None, list[Path]] = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in FRAME_ENDINGS and not path.name.startswith("."):
            (darks if "dark" in path.stem.lower() else lit)[_wavelength(path)].append(path)
    if missing := [f"{light.peak_nm:g}" for light in lights if not lit[light.peak_nm]]:
        raise InputError(f"{folder} has no frame for {', '.join(missing)} nm.", _NAMING)
    return lit, darks


def _wavelength(path: Path) -> float | None:
    name = _EXPOSURE.sub(" ", path.stem)
    numbers = re.findall(_NUMBER + r"[ _]?nm", name, re.IGNORECASE) or re.findall(_NUMBER, name)
    found = {number for number in (float(text.replace(",", ".")) for text in numbers) if 380 <= number <= 720}
    if len(found) > 1:
        raise InputError(f"The name of {path} holds more than one wavelength.", _NAMING)
    return found.pop() if found else None


def _read(path: Path) -> Frame:
    frame, stated = read_frame(path), _EXPOSURE.search(path.stem)
    return frame if stated is None else replace(frame, exposure_s=float(stated[1].replace(",", ".")) / 1000 or None)


def _mean(paths: list[Path], like: Frame) -> Frame:
    total, saturated, total_s = np.zeros_like(like.values), np.zeros_like(like.saturated), 0.0
    for path in paths:
        frame = _read(path)
        differences = frame.mode.differences(like.mode) + ["another kind of file"] * (frame.kind != like.kind)
        if differences:
            raise InputError(f"{path} is unlike the first frame: {'; '.join(differences)}.", "Take and save all alike.")
        total += frame.values
        saturated |= frame.saturated
        total_s += frame.exposure_s or np.nan
    total /= len(paths)
    return replace(
        like, values=total, saturated=saturated, exposure_s=None if np.isnan(total_s) else total_s / len(paths)
    )


def _check_usable(path: Path, frame: Frame, first: Frame, dark: Frame | None, route: Route) -> None:
    if (frame.exposure_s is None) != (first.exposure_s is None):
        raise InputError(f"Only some frames state their exposure; see {path}.", "Put it in every name, or in none.")
    # A DNG states a nominal black level, but 0.1 % of error in it can tilt the LED route's spectra by 10 %.
    if dark is None and (frame.kind == "picture" or (frame.kind == "raw" and route == "leds")):
        raise InputError(
            f"There is no dark frame for {path}, so its true black level is unknown.",
            f"Add one taken with the lens covered, named dark{path.suffix}.",
        )
    if frame.saturated.mean() > MAX_CLIPPED_SHARE:
        raise InputError(
            f"{frame.saturated.mean():.0%} of {path} is saturated.", "Take it again with a shorter exposure."
        )
