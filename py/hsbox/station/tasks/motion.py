"""Jogging, tracing a region, and finding the plotter's axes."""

from typing import Any

import msgspec
import numpy as np

from hsbox.config import AxesConfig
from hsbox.errors import InputError
from hsbox.job import Job
from hsbox.layers.acquisition import brightness, to_spectra
from hsbox.layers.scan import alignment
from hsbox.layers.scan.clearance import Consent, clear_region, trace_outline
from hsbox.layers.scan.head import Head, prepare_head
from hsbox.layers.scan.heat import HeatGuard
from hsbox.layers.scan.plan import Raster
from hsbox.layers.scan.stage import Stage
from hsbox.station.requests.layers import Jog
from hsbox.station.rig import Rig

_PROBE_AGAIN = 10  # times less light; ink alone takes about five
_TARGET_PIXEL_MM = 0.1


def jog(request: Jog, job: Job, rig: Rig) -> dict[str, Any]:
    stage = rig.stage(job)
    all_virtual = rig.simulated and not rig.holds_hardware  # such a plotter is new at each command, so it homes unasked
    moves = request.to_mm is not None or request.by_mm is not None
    if request.by_mm is not None and stage.can_home and not (stage.homed or request.home or all_virtual):
        raise InputError("The plotter has not been homed since it was reset.", "Home it first: `hsbox jog --home`.")
    if request.home or (stage.can_home and not stage.homed and (moves or all_virtual)):
        stage.home(job)
    if moves:
        job.progress("Moving")
        (x, y), (dx, dy) = request.to_mm or stage.position(), request.by_mm or (0.0, 0.0)
        stage.move((x + dx, y + dy))
    if request.trace_mm is not None:
        stage.confirmed = None  # with no switches, confirming the region is what traces it
        consent: Consent = "given" if request.confirm_origin else "ask"
        origin = clear_region(stage, job, stage.position() if stage.homed else None, request.trace_mm, consent)
        if stage.can_home:
            trace_outline(stage, job, origin, request.trace_mm)
    return _whereabouts(stage, rig) | (_look(stage, job, rig) if request.look else {})


def setup(job: Job, rig: Rig) -> dict[str, Any]:
    """Find the axes and the backlash, and store them unless the rig is virtual."""
    stage = rig.stage(job, AxesConfig())
    if stage.can_home:
        if not stage.homed:
            stage.home(job)
        stage.move((stage.travel_mm[0] / 2, stage.travel_mm[1] / 2))
    centre = stage.position()
    field = alignment.field_around(centre)
    if rig.virtual is not None:
        offsets = (np.arange(alignment.FIELD_MM / _TARGET_PIXEL_MM) + 0.5) * _TARGET_PIXEL_MM - alignment.FIELD_MM / 2
        ink = alignment.target_ink(offsets[None, :], offsets[:, None], _TARGET_PIXEL_MM)
        rig.virtual.load(stage, field, ink=ink)
    if rig.virtual is None or rig.holds_hardware:
        job.ask(
            "Lay the printed target upright as you face the plotter, under two or three blank sheets, with its middle "
            f"under the head. The head will move {alignment.FIELD_MM / 2:g} mm to each side: check that it can."
        )
    trace_outline(stage, job, field.origin_mm, field.size_mm)
    head = prepare_head(stage, rig.spectrometer(), field, rig.config.safety, job, "fast")
    axes, (dx, dy) = alignment.find_axes(head, centre)
    stage.move(centre)
    x, y = rig.stage(job, axes).position()
    backlash_x, backlash_y = alignment.find_backlash(head, (x + dx, y + dy))
    found = msgspec.to_builtins(msgspec.structs.replace(axes, backlash_x_mm=backlash_x, backlash_y_mm=backlash_y))
    if not rig.simulated:
        rig.home.update_config({"axes": found})
    warnings = stage.plotter.facts.warnings
    return {"axes": found, "stored": not rig.simulated, "warnings": warnings, "simulated": rig.simulated}


def _whereabouts(stage: Stage, rig: Rig) -> dict[str, Any]:
    return {
        "position_mm": stage.position() if stage.homed or not stage.can_home else None,
        "can_home": stage.can_home,
        "homed": stage.homed,
        "travel_mm": stage.travel_mm,
        "seconds_per_mm_step": stage.move_seconds(1.0),
        "simulated": rig.simulated,
    }


def _look(stage: Stage, job: Job, rig: Rig) -> dict[str, Any]:
    """One spectrum where the head stands."""
    x, y = stage.position()
    if rig.virtual is not None:
        preset = rig.config.preset
        sample = Raster(preset.origin_mm, preset.size_mm, preset.step_mm)
        rig.virtual.load(stage, sample, visit=int(rig.clock.now() * 1000))
    here = Raster((x - 0.5, y - 0.5), (1.0, 1.0), 1.0)
    spectrometer, safety = rig.spectrometer(), rig.config.safety
    if rig.last_look is None:
        head = prepare_head(stage, spectrometer, here, safety, job, "fast")
    else:
        head = Head(stage, spectrometer, rig.last_look, HeatGuard(stage, spectrometer, safety, job), job)
    reading = head.read((x, y))
    level = float(brightness(head.acquisition, [reading.raw])[0])
    # Probing takes seconds, so its choice is kept for as long as the light stays much the same.
    suits = not reading.saturated and level > head.acquisition.level / _PROBE_AGAIN - 3 * head.acquisition.noise
    rig.last_look = head.acquisition if suits else None
    wavelengths_nm, spectra = to_spectra(head.acquisition, [reading.raw])
    return {
        "wavelengths_nm": wavelengths_nm.round(2).tolist(),
        "intensity": spectra[0].tolist(),
        "signal_to_noise": max(level / head.acquisition.noise, 0.0),
        "saturated": reading.saturated,
        "temperature_c": reading.temperature_c,
    }
