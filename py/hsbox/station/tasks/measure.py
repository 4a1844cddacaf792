"""The guided scans of a material at several thicknesses."""

from pathlib import Path
from typing import Any

import msgspec

from hsbox.errors import InputError
from hsbox.job import Job
from hsbox.layers.materials.fit import absorbance_of
from hsbox.layers.materials.stacks import Light, light_of_cube
from hsbox.loading import load_cube
from hsbox.physics.materials import MAX_ABSORBANCE
from hsbox.station.requests.layers import Resume, Scan
from hsbox.station.requests.measure import MeasureMaterial, Request
from hsbox.station.rig import Rig
from hsbox.station.tasks import scan

_AREA_MM, _OPEN_AREA_MM = (10.0, 10.0), (3.0, 3.0)
_ABSORBANCE_PER_STACK = 0.4  # thin layers are added several at a time
_LAST_ABSORBANCE = MAX_ABSORBANCE + 0.2
_WANTED_ERROR = 0.012  # of absorbance: a dark stack is scanned again until it is known this well
_MOST_PASSES = 4
_MOST_STACKS = 20


def run(request: Request, job: Job, rig: Rig) -> dict[str, Any]:
    """Returns the folder of the reference run, and each stack's thickness and folder."""
    most_layers = int(request.max_mm / request.layer_mm + 1e-9)
    if most_layers < 1:
        raise InputError(f"One layer is thicker than the {request.max_mm:g} mm under the head.", "Check --max-mm.")
    _ask(job, rig, "Take everything out from between the lamp and the spectrometer.", ("continue",))
    reference_run = _scan(request, job, rig, 0)
    reference = _light(reference_run)
    stacks: list[tuple[float, Path]] = []
    seen: list[tuple[int, float]] = []
    layers = 1
    while layers <= most_layers and len(stacks) < _MOST_STACKS:
        thickness = round(layers * request.layer_mm, 6)
        question = f"Lay {layers} blank layer(s), {thickness:g} mm, over the region. Check that the head clears them."
        if _ask(job, rig, question, ("continue", "finish") if stacks else ("continue",)) == "finish":
            break
        folder = _scan(request, job, rig, layers)
        stacks.append((thickness, folder))
        absorbance = _settle(folder, reference, job, rig)
        job.notice(f"{thickness:g} mm: " + ("no signal." if absorbance is None else f"absorbance {absorbance:.2f}."))
        if absorbance is None or absorbance > _LAST_ABSORBANCE or layers == most_layers:
            break
        seen.append((layers, absorbance))
        layers = min(layers + _stride(seen), most_layers)
    pairs = " ".join(f"{thickness:g}={folder.name}" for thickness, folder in stacks)
    job.notice(f"To fit these runs again: hsbox material fit --reference {reference_run.name} {pairs} --out DIR")
    return {"reference": str(reference_run), "stacks": [(thickness, str(folder)) for thickness, folder in stacks]}


def _ask(job: Job, rig: Rig, text: str, choices: tuple[str, ...]) -> str:
    """The virtual rig lays its own stacks."""
    return choices[0] if rig.simulated else job.ask(text, choices)


def _scan(request: MeasureMaterial, job: Job, rig: Rig, layers: int) -> Path:
    if rig.virtual is not None:
        seed = rig.virtual.options.seed + 1  # other sheets, and other noise
        rig.virtual.options = msgspec.structs.replace(rig.virtual.options, pages=layers, text="", image=None, seed=seed)
    area = Scan(
        size_mm=_AREA_MM if layers else _OPEN_AREA_MM,
        origin_mm=request.origin_mm,
        profile="paper",
        name=f"{request.name}, {layers * request.layer_mm:g} mm",
        confirm_origin=request.confirm_origin,
    )
    try:
        return Path(scan.start(area, job, rig)["run_dir"])
    finally:
        rig.release()


def _settle(folder: Path, reference: Light, job: Job, rig: Rig) -> float | None:
    """The stack's absorbance in its clearest band, after more passes if the line needs it and it is noisy."""
    passes = 1
    while True:
        measured = absorbance_of(_light(folder), reference)
        if (band := measured.clearest) is None:
            return None
        absorbance = float(measured.values[band])
        if measured.error[band] <= _WANTED_ERROR or absorbance > _LAST_ABSORBANCE or passes == _MOST_PASSES:
            return absorbance
        scan.resume(Resume(run=str(folder), add_pass=True), job, rig)
        rig.release()
        passes += 1


def _stride(seen: list[tuple[int, float]]) -> int:
    """How many layers to add next. The stack at most doubles, since a slope from thin stacks is rough."""
    (first_layers, first), (layers, last) = seen[0], seen[-1]
    if last <= first:
        return layers
    return min(layers, max(1, round(_ABSORBANCE_PER_STACK * (layers - first_layers) / (last - first))))


def _light(folder: Path) -> Light:
    return light_of_cube(f"Run {folder.name}", load_cube(folder))
