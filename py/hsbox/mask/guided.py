"""Calibrating with the camera attached, one light at a time. Each step is saved, so the rest can wait."""

import shutil
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np

from hsbox.devices.camera.exposure import DIM_LEVEL, FIRST_EXPOSURE_S, auto_expose, average, bright_level
from hsbox.devices.camera.interface import Camera
from hsbox.errors import InputError, SafetyError
from hsbox.files import read_text, write_json
from hsbox.formats.numpy_files import read_npy, write_array
from hsbox.job import Job
from hsbox.mask.alignment import check_alignment
from hsbox.mask.calibration import Calibration, CalibrationInfo, CalibrationStore, Dark, save_calibration
from hsbox.mask.response import MAX_CLIPPED_SHARE, fit_response, lights_of, signal
from hsbox.physics.frame import CameraMode, Frame
from hsbox.physics.light import Datasheets, Light
from hsbox.physics.mask import Floats

_LONG_DARK_S = 1.0
_DARK_LEVEL = 0.02  # of full scale, for a typical pixel behind a covered lens

Arrange = Callable[[Light, str], object]  # gets a light in place; the text asks a person to do so


class _Plan(msgspec.Struct, frozen=True):
    """What saved steps must share with the rest."""

    version: int
    mode: CameraMode
    lights: tuple[Light, ...]


def calibrate_live(
    camera: Camera,
    info: CalibrationInfo,
    sheets: Datasheets,
    store: CalibrationStore,
    job: Job,
    arrange: Arrange,
    *,
    frames: int,
    restart: bool = False,
) -> Calibration:
    """Take darks and then each light, and store the result. Steps saved earlier are kept unless `restart`.

    The first light is taken again on resuming and at the end, to prove that the mask stayed put.
    """
    lights = lights_of(info.route, sheets)
    steps = _Steps(camera, store.unfinished, job, arrange, frames)
    steps.begin(_Plan(info.version, info.mode, lights), restart)
    dark = steps.dark()
    to_do = [light for light in lights if not steps.path(light).exists()]
    if 0 < len(to_do) < len(lights):
        job.notice(f"Carrying on: {len(lights) - len(to_do)} of {len(lights)} lights are done. --restart begins again.")
        steps.prove_still(lights[0], dark)
    for light in to_do:
        number = lights.index(light)
        job.progress(f"Calibrating at {light.peak_nm:g} nm", number, len(lights))
        write_array(steps.path(light), steps.measure(light, f"Step {number + 1} of {len(lights)}.", dark))
    steps.prove_still(lights[0], dark)
    signals = [read_npy(steps.path(light)) for light in lights]
    cube = fit_response(info.route, signals, sheets, pattern=info.mode.pattern, simulated=info.simulated, job=job)
    job.progress("Storing the calibration")
    calibration = save_calibration(store.next_path(), Calibration(cube, info, dark))
    shutil.rmtree(store.unfinished)
    return calibration


class _Steps:
    def __init__(self, camera: Camera, folder: Path, job: Job, arrange: Arrange, frames: int) -> None:
        self._camera, self._folder, self._job, self._arrange, self._frames = camera, folder, job, arrange, frames
        self._exposure_s = FIRST_EXPOSURE_S

    def path(self, light: Light) -> Path:
        return self._folder / f"{light.peak_nm:g}nm.npy"

    def begin(self, plan: _Plan, restart: bool) -> None:
        file = self._folder / "plan.json"
        if file.exists() and not restart:
            if read_text(file).encode().split() == msgspec.json.format(msgspec.json.encode(plan)).split():
                return
            if any(self._folder.glob("[0-9]*nm.npy")):
                raise InputError(
                    "An unfinished calibration has other lights or another camera mode.",
                    "Give the same options as before to finish it, or add --restart to discard it.",
                )
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)
        write_json(file, plan)

    def dark(self) -> Dark:
        """From a short and a long exposure, so that it holds at any exposure."""
        file = self._folder / "dark.npy"
        if not file.exists():
            self._job.progress("Taking dark frames")
            self._arrange(Light("dark"), "Cover the lens so that no light gets in.")
            while (level := float(np.median((long := self._take(_LONG_DARK_S)).values[::3, ::3]))) > _DARK_LEVEL:
                self._job.ask(
                    f"Light still gets in ({level:.0%} of full scale). Cover the lens and the relay's joints."
                )
            short = self._take(0)
            per_s = (long.values - short.values) / np.float32((long.exposure_s or 0) - (short.exposure_s or 0))
            per_s[long.saturated] = np.nan  # such a pixel is then left out of every fit
            write_array(file, np.stack([short.values, per_s]))
        return Dark(*read_npy(file))

    def measure(self, light: Light, heading: str, dark: Dark) -> Floats:
        self._arrange(light, f"{heading} {_instruction(light)}")
        while True:
            frame = auto_expose(self._camera, self._exposure_s, self._job.checkpoint)
            if frame.saturated.mean() > MAX_CLIPPED_SHARE:
                self._job.ask("The light is too bright for the shortest exposure. Dim it.")
            elif bright_level(frame) >= DIM_LEVEL or self._keep_dim(light):
                break
        self._exposure_s = frame.exposure_s or FIRST_EXPOSURE_S
        frame = average(self._camera, frame, self._frames, self._job.checkpoint)
        return signal(frame, dark.at(frame.exposure_s))

    def prove_still(self, first: Light, dark: Dark) -> None:
        now = self.measure(first, "To check that the mask has not moved:", dark)
        before = read_npy(self.path(first))
        found = check_alignment(np.nan_to_num(now), np.isnan(now) | np.isnan(before), before[..., None])
        if found.verdict in ("moved", "different"):
            raise SafetyError(
                f"The mask has moved since the {first.peak_nm:g} nm step, or that is not the same light.",
                "If the light was wrong, run the command again. If not, fix the mask firmly and add --restart.",
            )

    def _take(self, exposure_s: float) -> Frame:
        return average(self._camera, self._camera.grab(exposure_s), self._frames, self._job.checkpoint)

    def _keep_dim(self, light: Light) -> bool:
        text = (
            f"The camera sees almost no light at {light.peak_nm:g} nm. Check the source and retry, "
            "or keep the frame if a filter blocks this band."
        )
        return self._job.ask(text, ("retry", "keep")) == "keep"


def _instruction(light: Light) -> str:
    if light.kind == "led":
        return f"Light only the {light.peak_nm:g} nm LED, with the diffuser filling the view."
    return f"Set the monochromator to {light.peak_nm:g} nm, with its sphere or diffuser filling the view."
