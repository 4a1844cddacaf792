"""`hsbox material`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hsbox.cli.common import POINT, Number, json_option, show
from hsbox.cli.cube_input import file_or_run
from hsbox.cli.hardware import run_job
from hsbox.cli.outputs import out_option, protect_folder
from hsbox.cli.simulation import sim_options
from hsbox.errors import InputError
from hsbox.station.requests.measure import MeasureMaterial
from hsbox.station.requests.simulation import Simulation

if TYPE_CHECKING:
    from hsbox.layers.materials.stacks import Light

_layer_option = click.option("--layer-mm", type=Number(0.001, 100), help="The thickness of one layer.")
_name_option = click.option("--name", help="The material's name, for the report.")


@click.group()
def material() -> None:
    """Look up or measure how deep the scanner sees into a material.

    Example: hsbox material check 12xpaper
    """


@material.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Print the built-in table (Jiang et al. 2022, Appendix Table 1).

    Example: hsbox material list
    """
    from hsbox.physics.materials import INKS, MATERIALS, SPECTRA_NOTE

    lines = [f"{'Name':15}{'Material':29}{'Layer mm':>9}{'Layers':>8}  Absorbance per mm"]
    for row in MATERIALS.values():
        slope = f"{row.absorbance_per_mm or 0:.2f} ± {row.error_per_mm or 0:.2f} at {row.characteristic_nm or 0:.0f} nm"
        start = f"{row.name:15}{row.description:29}{row.layer_mm:9.2f}{row.penetrable_layers or 0:8}"
        lines.append(f"{start}  {'no signal' if row.opaque else slope}")
    lines += ["", SPECTRA_NOTE, f"Inks: {', '.join(INKS)}."]
    result = {"materials": [asdict(row) for row in MATERIALS.values()], "inks": INKS, "note": SPECTRA_NOTE}
    show(result, "\n".join(lines), as_json)


@material.command()
@click.argument("layers", nargs=-1, required=True)
@click.option("--ink", default="toner", show_default=True, help="One of the inks in `hsbox material list`.")
@json_option
def check(layers: tuple[str, ...], ink: str, as_json: bool) -> None:
    """Estimate whether a stack can be read through. Give each part as COUNTxNAME or THICKNESSmm:NAME.

    Example: hsbox material check 2xpvc 1xpaper --ink marker
    """
    from hsbox.layers.materials.depth import outlook, parse_layers

    judged = outlook([parse_layers(part) for part in layers], ink)
    text = f"{judged.answer.capitalize()} (estimated, for {judged.thickness_mm:g} mm). {judged.reason}"
    show(asdict(judged), text, as_json)


@material.command()
@_layer_option
@out_option
@_name_option
@click.option("--max-mm", type=Number(0, 1000, min_open=True), default=9.0, help="Room under the head.  [9]")
@click.option("--origin", type=POINT, help="The top-left corner of the 10 x 10 mm that is scanned.")
@click.option("--confirm-origin", is_flag=True, help="With no switches: the origin is right and the travel is free.")
@sim_options
@json_option
def measure(
    layer_mm: float | None,
    out: Path,
    name: str | None,
    max_mm: float,
    origin: tuple[float, float] | None,
    confirm_origin: bool,
    simulation: Simulation | None,
    as_json: bool,
) -> None:
    """Scan ever thicker stacks of a material as prompted, and fit its absorbance per mm.

    Example: hsbox material measure --sim --sim-material pvc --out pvc
    """
    from hsbox.physics import materials
    from hsbox.report.materials import OUTPUT_FILES

    if simulation is not None:
        virtual = materials.material(simulation.material)
        if layer_mm not in (None, virtual.layer_mm):
            raise click.UsageError(f"A layer of virtual {virtual.name} is {virtual.layer_mm} mm. Leave out --layer-mm.")
        layer_mm, name = virtual.layer_mm, name or virtual.description
    if layer_mm is None:
        raise click.UsageError("Measure the thickness of one layer, and give it with --layer-mm.")
    protect_folder([], out, OUTPUT_FILES)
    out.mkdir(parents=True, exist_ok=True)  # a bad folder is reported before an hour of scanning
    name = name or "Material"
    request = MeasureMaterial(
        layer_mm=layer_mm, max_mm=max_mm, name=name, origin_mm=origin, confirm_origin=confirm_origin
    )
    runs = run_job(request, simulation)
    _fit([(mm, Path(folder)) for mm, folder in runs["stacks"]], Path(runs["reference"]), layer_mm, out, name, as_json)


@material.command()
@click.argument("stacks", metavar="MM=INPUT...", nargs=-1, required=True)
@click.option("--reference", metavar="INPUT", help="A scan of no sample. Spectrum files may hold their own.")
@_layer_option
@out_option
@_name_option
@json_option
def fit(
    stacks: tuple[str, ...], reference: str | None, layer_mm: float | None, out: Path, name: str | None, as_json: bool
) -> None:
    """Fit scans that you already have: each a run, a cube file, or a NIRscan .dat or CSV, after its thickness.

    Example: hsbox material fit --reference 7 0.76=8 1.52=9 2.28=10 --layer-mm 0.76 --out pvc
    """
    pairs = [_thickness_and_path(stack) for stack in stacks]
    _fit(pairs, None if reference is None else file_or_run(reference), layer_mm, out, name or "Material", as_json)


def _thickness_and_path(text: str) -> tuple[float, Path]:
    thickness, _, source = text.partition("=")
    try:
        mm = float(thickness.lower().removesuffix("mm").replace(",", "."))
    except ValueError:
        source = ""
    if not source:
        raise InputError(f"{text!r} is not a thickness and an input.", "Write it like 0.76=scan.npz.")
    return mm, file_or_run(source)


def _light(path: Path) -> "Light":
    from hsbox.formats.cubes import input_files
    from hsbox.formats.spectrum import SPECTRUM_ENDINGS, read_spectrum
    from hsbox.layers.materials.stacks import light_of_cube, light_of_spectrum
    from hsbox.loading import load_cube

    if path.suffix.lower() in SPECTRUM_ENDINGS and len(input_files(path)) == 1:
        return light_of_spectrum(str(path), read_spectrum(path))
    return light_of_cube(str(path), load_cube(path))


def _fit(
    stacks: Sequence[tuple[float, Path]],
    reference: Path | None,
    layer_mm: float | None,
    out: Path,
    name: str,
    as_json: bool,
) -> None:
    from hsbox.layers.materials.fit import fit_material
    from hsbox.report.materials import OUTPUT_FILES, describe_material, write_material

    protect_folder(filter(None, [reference, *(path for _, path in stacks)]), out, OUTPUT_FILES)
    white = None if reference is None else _light(reference)
    fitted = fit_material([(mm, _light(path)) for mm, path in stacks], white, layer_mm)
    summary = write_material(fitted, out, name)
    text = f"{'SIMULATED. ' * fitted.simulated}{describe_material(summary)}\nReport: {out / 'report.html'}"
    show(summary, text, as_json)
