"""The mask camera's jobs: preview, calibrate, check and snap."""

import contextlib
import itertools
import time
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hsbox.devices.camera.exposure import FIRST_EXPOSURE_S, auto_expose, average, bright_level, next_exposure
from hsbox.formats.frames import RUN_FRAME, read_frame
from hsbox.formats.numpy_files import write_array
from hsbox.job import Job
from hsbox.mask.calibration import Calibration, CalibrationInfo, CalibrationStore
from hsbox.mask.focus import measure_focus
from hsbox.mask.guided import calibrate_live
from hsbox.mask.photo import Recipe, develop
from hsbox.mask.shot import prepare, prepare_white, verify
from hsbox.physics.colour import encode_srgb
from hsbox.physics.frame import CameraMode, Frame, thumbnail
from hsbox.physics.light import Light
from hsbox.report.mask_photo import describe_calibration, describe_check, write_photo
from hsbox.station.requests.mask import CalibrateRequest, CheckRequest, PreviewRequest, Request, SnapRequest
from hsbox.station.requests.simulation import Simulation
from hsbox.station.rig import Rig
from hsbox.station.tasks.mask_datasheets import datasheets_for

THUMBNAIL_PX = 160
_PREVIEW_PERIOD_S = 0.25
_PREVIEW_LONGEST_S = 0.5  # so that the picture keeps up with a turning focus ring


def run(request: Request, job: Job, rig: Rig) -> dict[str, Any]:
    if isinstance(request, PreviewRequest):
        return _preview(request, job, rig)
    if isinstance(request, CalibrateRequest):
        return describe_calibration(_calibrate(request, job, rig))
    return _check(request, job, rig) if isinstance(request, CheckRequest) else _snap(request, job, rig)


def _store(rig: Rig) -> CalibrationStore:
    return CalibrationStore(rig.home.calibrations, rig.simulated)


def _show(rig: Rig, light: Light) -> None:
    if (bench := rig.bench()) is not None:
        bench.show(light)


def _preview(request: PreviewRequest, job: Job, rig: Rig) -> dict[str, Any]:
    camera, store, size = rig.camera(), _store(rig), request.mode
    if size is None and store.paths():
        size = store.open().mode.size
    mode = camera.start(size)
    _show(rig, Light("white" if request.white else "scene"))
    job.progress("Previewing")
    limits_s = camera.exposure_limits_s[0], min(camera.exposure_limits_s[1], _PREVIEW_LONGEST_S)
    # People watch in real time, whichever clock the rig has.
    exposure_s, end = FIRST_EXPOSURE_S, time.monotonic() + request.seconds
    for trial in itertools.count():
        job.checkpoint()
        due = time.monotonic() + _PREVIEW_PERIOD_S
        frame = camera.grab(exposure_s)
        readings = {"mode": str(mode), "simulated": rig.simulated} | _readings(frame)
        small = thumbnail(frame.values, THUMBNAIL_PX)
        job.publish(**readings, thumbnail=encode_srgb(small, max(float(small.max()), 0.02)).tolist())
        better = next_exposure(frame, limits_s)
        if better is not None and trial < 4:  # settle before the first pause
            exposure_s = better
            continue
        if due >= end:
            break
        exposure_s = better or exposure_s
        time.sleep(max(due - time.monotonic(), 0))
    return readings


def _readings(frame: Frame) -> dict[str, Any]:
    focus = measure_focus(frame)
    readings = {
        "exposure_ms": round(1000 * (frame.exposure_s or 0), 3),
        "level": round(bright_level(frame), 3),
        "clipped": float(frame.saturated.mean()),
    }
    if focus is None:
        advice = "No mask shows: aim at a lit white card, and focus the relay lens."
        return readings | {"sharpness": None, "drop_px": None, "advice": advice}
    return readings | msgspec.structs.asdict(focus) | {"advice": focus.advice}


def _calibrate(request: CalibrateRequest, job: Job, rig: Rig) -> Calibration:
    camera, bench = rig.camera(), rig.bench()
    sheets, assumed = datasheets_for(request, None if bench is None else bench.datasheets())
    mode = camera.start(request.mode)
    info = CalibrationInfo(route=request.route, mode=mode, frame_kind="raw", simulated=rig.simulated, assumed=assumed)

    def arrange(light: Light, instruction: str) -> None:
        if bench is None:
            job.ask(instruction)
        else:
            bench.show(light)

    return calibrate_live(
        camera, info, sheets, _store(rig), job, arrange, frames=request.frames, restart=request.restart
    )


def _ready(path: str | None, job: Job, rig: Rig) -> tuple[Calibration, CameraMode]:
    """The calibration to use, with the camera running in its mode."""
    camera, store = rig.camera(), _store(rig)
    if path is None and rig.simulated and not store.paths():
        job.notice("Calibrating the virtual mask, once.")
        # On a rig of its own, so that a mask which this job asks to have moved is calibrated before the move.
        with contextlib.closing(Rig(rig.home, rig.config, Simulation())) as unmoved:
            _calibrate(CalibrateRequest(frames=2, restart=True), job, unmoved)
    calibration = store.open(None if path is None else Path(path))
    mode = camera.start(calibration.mode.size)
    calibration.require_mode(mode)
    _show(rig, Light("scene"))
    return calibration, mode


def _capture(job: Job, rig: Rig, frames: int, exposure_ms: float | None = None) -> Frame:
    job.progress("Exposing")
    camera = rig.camera()
    first = camera.grab(exposure_ms / 1000) if exposure_ms else auto_expose(camera, FIRST_EXPOSURE_S, job.checkpoint)
    return average(camera, first, frames, job.checkpoint)


def _check(request: CheckRequest, job: Job, rig: Rig) -> dict[str, Any]:
    calibration, _ = _ready(request.calibration, job, rig)
    alignment = verify(prepare(_capture(job, rig, 2), calibration), calibration, must_see_mask=True)
    return describe_check(calibration, alignment)


def _snap(request: SnapRequest, job: Job, rig: Rig) -> dict[str, Any]:
    calibration, mode = _ready(request.calibration, job, rig)
    white = request.white_frame and prepare_white(read_frame(Path(request.white_frame)), calibration)
    model = None if request.model is None else Path(request.model)
    recipe = Recipe(request.method, model, white or request.white_region, request.points)
    recipe.check(calibration.cube.values.shape)
    run = rig.runs.create("snap", simulated=rig.simulated, settings=msgspec.structs.asdict(request), name=request.name)
    job.publish(run_dir=str(run.path))
    with run.working():
        frame = _capture(job, rig, request.frames, request.exposure_ms)
        exposure = {"exposure_ms": round(1000 * (frame.exposure_s or 0), 3), "frames": request.frames}
        shot = prepare(frame, calibration)
        del frame
        # The frame is stored first: it is worth keeping even if the mask has moved.
        write_array(run.path / RUN_FRAME, np.where(shot.unusable, np.nan, shot.values), {"simulated": rig.simulated})
        run.update(devices={"camera": msgspec.structs.asdict(mode), "calibration": str(calibration.path)})
        alignment = verify(shot, calibration, must_see_mask=True)
        photo = develop(shot, calibration, alignment, [run.path / "cube.hdr"], recipe, job)
        if (bench := rig.bench()) is not None:
            write_array(run.path / "truth.npy", bench.truth(mode), {"simulated": True})
        job.progress("Drawing pictures")
        facts = {"Exposure": f"{request.frames} x {exposure['exposure_ms']:g} ms"}
        result = write_photo(photo, run.path, f"Run {run.path.name} {request.name}".strip(), facts) | exposure
        run.update(results=result)
    return result | {"run_dir": str(run.path)}
