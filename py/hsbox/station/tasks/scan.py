"""A scan from request to report."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from hsbox.devices.nirscan.driver import Spectrometer
from hsbox.errors import HsboxError, InputError, Stopped, explain
from hsbox.formats.cubes import write_cube
from hsbox.formats.numpy_files import write_array
from hsbox.job import Job, describe_seconds
from hsbox.layers.extract import extract
from hsbox.layers.scan.clearance import Consent, clear_region
from hsbox.layers.scan.content import content_region
from hsbox.layers.scan.head import Head, prepare_head
from hsbox.layers.scan.heat import HeatGuard
from hsbox.layers.scan.plan import Raster
from hsbox.layers.scan.recording import JOURNAL_FILE, Recording, ScanSettings
from hsbox.layers.scan.resuming import regain_position
from hsbox.layers.scan.session import Session, require_space, seconds_per_point
from hsbox.layers.scan.stage import Stage
from hsbox.report.layers import Facts, write_extraction
from hsbox.runs.folder import CUBE_FILE, Run, check_name
from hsbox.runs.journal import JournalWriter
from hsbox.station.requests.layers import Resume, Scan
from hsbox.station.rig import Rig

_LOG_LINES_REPORTED = 50


def start(request: Scan, job: Job, rig: Rig) -> dict[str, Any]:
    raster = Raster((0.0, 0.0), request.size_mm, request.step_mm)
    check_name(request.name)
    if request.dwell_s and request.profile == "paper":
        raise InputError("The paper's profile has a fixed time at each point.", "Leave out --dwell, or change profile.")
    if rig.virtual is None:
        rig.spectrometer()  # a missing one is reported before the plotter moves
    stage = rig.stage(job)
    consent: Consent = "none" if request.unattended else "given" if request.confirm_origin else "ask"
    origin = clear_region(stage, job, request.origin_mm, request.size_mm, consent)
    raster = msgspec.structs.replace(raster, origin_mm=origin)
    if rig.virtual is not None:
        rig.virtual.load(stage, raster)
    spectrometer = rig.spectrometer()
    started = rig.clock.now()
    head = prepare_head(
        stage, spectrometer, raster, rig.config.safety, job, request.profile, request.dwell_s, request.full_spectrum
    )
    rig.runs.folder.mkdir(parents=True, exist_ok=True)
    require_space(rig.runs.folder, raster.points, head.acquisition)
    settings = ScanSettings(
        raster=raster,
        acquisition=head.acquisition,
        method=request.method,
        lamp_level=head.lamp_level,
        frame=stage.frame,
        axes=stage.axes,
        simulation=msgspec.to_builtins(rig.simulation),
    )
    run = rig.runs.create("scan", simulated=rig.simulated, settings=msgspec.to_builtins(settings), name=request.name)
    duration = describe_seconds(raster.points * seconds_per_point(stage, raster, head.acquisition))
    job.notice(f"Run {run.path.name}: {raster.points} points, about {duration}. {head.acquisition.quality}")
    with _resumable(run, job):
        run.update(devices=_describe_devices(stage, spectrometer))
        if rig.virtual is not None:
            rig.virtual.holds = run.record.uid
            write_array(run.path / "truth.npy", rig.virtual.truth(raster))
        return _record(Recording(run, levels_only=True), head, rig, started)


def resume(request: Resume, job: Job, rig: Rig) -> dict[str, Any]:
    run = Run(Path(request.run))
    _require_resumable(run, ScanSettings.of(run), rig, request.add_pass)
    recording = Recording(run, levels_only=True)
    settings = recording.settings
    passes = settings.passes + request.add_pass
    lacking = int((recording.counts < settings.acquisition.scans_per_point * passes).sum())
    require_space(run.path, lacking, settings.acquisition)
    if rig.virtual is None:
        rig.spectrometer()
    stage = rig.stage(job)
    same_frame = stage.can_home or stage.frame == settings.frame
    consent: Consent = "given" if request.confirm_origin else "ask"
    raster = settings.raster
    origin = clear_region(stage, job, raster.origin_mm if same_frame else None, raster.size_mm, consent, rehome=True)
    raster = msgspec.structs.replace(raster, origin_mm=origin)
    if rig.virtual is not None and rig.virtual.holds != run.record.uid:
        rig.virtual.load(stage, raster, visit=int(recording.counts.sum()) + 1)
        rig.virtual.holds = run.record.uid
    spectrometer = rig.spectrometer()
    _require_same_spectrometer(run, spectrometer)
    started = rig.clock.now()
    head = Head(stage, spectrometer, settings.acquisition, HeatGuard(stage, spectrometer, rig.config.safety, job), job)
    head.lamp_level = settings.lamp_level
    position_known = stage.can_home or (same_frame and stage.plotter.facts.holds_motors)
    settings = regain_position(recording, head, raster, position_known)
    with _resumable(run, job):
        recording.store(msgspec.structs.replace(settings, passes=passes, method=request.method or settings.method))
        return _record(recording, head, rig, started)


@contextlib.contextmanager
def _resumable(run: Run, job: Job) -> Iterator[None]:
    """Work on a run, and add the way to resume it to any failure."""
    job.publish(run_dir=str(run.path))
    with run.working():
        try:
            yield
        except (HsboxError, OSError) as failure:
            error, command = explain(failure), f"`hsbox scan --resume {run.path.name}`"
            stopped = isinstance(error, Stopped)
            remedy = f"Finish it with {command}." if stopped else f"{error.remedy} Then run {command}."
            raise type(error)(error.cause, remedy) from failure


def _record(recording: Recording, head: Head, rig: Rig, started: float) -> dict[str, Any]:
    run, stage = recording.run, head.stage
    with JournalWriter(run.path / JOURNAL_FILE) as journal:
        session = Session(recording, journal, head, started)
        try:
            session.measure(rig.config.safety.reference_interval_s)
        except BaseException as error:
            rig.release()  # before any writing, which a slow card can drag out
            with contextlib.suppress(HsboxError, OSError):  # the disk may be what failed
                session.log(explain(error).cause)
                _store_extremes(run, head.heat)
            raise
        seconds = session.seconds
        head.rest()
    _store_extremes(run, head.heat)
    if not stage.can_home:
        stage.move(recording.settings.raster.origin_mm)  # so that the next scan starts from the same corner
    head.job.progress("Extracting")
    return _report(run, seconds)


def _store_extremes(run: Run, heat: HeatGuard) -> None:
    """Keep the hottest reading and the longest time over one spot, over all sittings."""
    results = run.record.results
    now = {"hottest_c": heat.hottest_c, "longest_on_spot_s": heat.longest_on_spot_s}
    run.update(results=results | {key: round(max(value, results.get(key) or 0.0), 2) for key, value in now.items()})


def _report(run: Run, seconds: float) -> dict[str, Any]:
    recording = Recording(run)
    settings, cube = recording.settings, recording.cube()
    raster, acquisition, earlier = settings.raster, settings.acquisition, run.record.results
    write_cube(run.path / CUBE_FILE, cube)
    extraction = extract(cube, settings.method)
    details = {
        "Region": f"{raster.describe_size()} from {raster.origin_mm[0]:g},{raster.origin_mm[1]:g}",
        "Profile": f"{acquisition.profile}, gain {acquisition.gain}, {settings.readings_per_point} reading(s) a point",
        "Rig time": describe_seconds(seconds),
        "Started": run.record.created,
        "Heat": f"at most {earlier['hottest_c']:g} °C, and {earlier['longest_on_spot_s']:.0f} s over one spot",
    } | {f"Log, {at:.1f} s": text for at, text in recording.events[-_LOG_LINES_REPORTED:]}
    source = f"Run {run.path.name} {run.record.name}".strip()
    region = content_region(extraction.image, raster) if extraction.content_found else None
    results = write_extraction(extraction, run.path, Facts(source, raster.step_mm, cube.simulated, details)) | {
        "points": recording.points,
        "rig_seconds": round(seconds, 3),
        "simulated": cube.simulated,
        "profile": acquisition.profile,
        "saturated_points": int(extraction.saturated.sum()),
        "content_region": region and {"origin_mm": region[0], "size_mm": region[1]},
        "hottest_c": earlier["hottest_c"],
        "longest_on_spot_s": earlier["longest_on_spot_s"],
    }
    run.update(results=results)
    return {"run_dir": str(run.path)} | results


def _describe_devices(stage: Stage, spectrometer: Spectrometer) -> dict[str, Any]:
    facts = stage.plotter.facts
    return {
        "plotter": {"firmware": facts.firmware, "homes": facts.can_home, "settings": facts.settings},
        "spectrometer": msgspec.to_builtins(spectrometer.identity),
    }


def _require_resumable(run: Run, settings: ScanSettings, rig: Rig, add_pass: bool) -> None:
    name = run.path.name
    if run.record.simulated != rig.simulated:
        was = "the virtual rig" if run.record.simulated else "real hardware"
        raise InputError(f"Run {name} was made on {was}.", "Continue it there: a run never mixes the two.")
    if run.state == "running":
        raise InputError(f"Run {name} is being recorded.", "Follow it with `hsbox watch`.")
    if add_pass and run.resumable:
        raise InputError(f"Run {name} is unfinished.", f"Finish it first with `hsbox scan --resume {name}`.")
    if not add_pass and not run.resumable:
        raise InputError(f"Run {name} is complete.", f"`hsbox scan --add-pass {name}` adds to its signal.")
    if settings.axes != rig.axes:
        raise InputError(
            f"The [axes] of the config have changed since run {name} began.",
            "Put back the values in its run.json, or start a new scan.",
        )


def _require_same_spectrometer(run: Run, spectrometer: Spectrometer) -> None:
    """Each unit has its own wavelengths and response."""
    serial = run.record.devices.get("spectrometer", {}).get("serial")
    if spectrometer.identity is not None and serial not in (None, spectrometer.identity.serial):
        raise InputError(f"Run {run.path.name} was made with spectrometer {serial}.", "Connect that unit.")
