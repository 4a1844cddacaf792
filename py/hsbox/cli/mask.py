"""`hsbox mask`: the group, and the commands that need no camera."""

import shlex
from pathlib import Path
from typing import Any

import click

from hsbox.cli.common import SIZE, json_option, notice, show
from hsbox.cli.mask_camera import calibrate, check, focus, ink_options
from hsbox.cli.outputs import paper_option, prepare_file, protect_folder

_PAPER_SIMULATION_INKS = 10


@click.group(commands=[calibrate, check, focus])
def mask() -> None:
    """The life of a mask: design, print, focus, calibrate, check.

    Example: hsbox mask print --out mask.pdf
    """


@mask.command()
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="mask-design",
    show_default=True,
    help="The folder for the plots.",
)
@ink_options
@click.option("--count", type=click.IntRange(1, 12), help="Inks to choose.  [default: up to 7 from a table]")
@click.option("--seed", type=click.IntRange(0), default=0, help="Seed of the simulated prints.")
@json_option
def design(
    out: Path,
    inks: str | None,
    ink_values: Any,
    ink_names: tuple[str, ...],
    count: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """Choose the least correlated inks, and plot a print's rank over inks, density and layers.

    Without --inks, made-up dyes are used.

    Example: hsbox mask design --inks pens-transmittance.csv --count 7 --out design
    """
    import numpy as np

    from hsbox.mask.datasheets import inks_from
    from hsbox.mask.design import analyse, choose_inks
    from hsbox.mask.tables import Inks
    from hsbox.physics.mask import synthetic_inks
    from hsbox.report.mask_design import INK_TABLE, OUTPUT_FILES, summarise, write_design

    protect_folder([Path(inks)] if inks else [], out, OUTPUT_FILES)
    if inks is None:
        dyes = synthetic_inks(count or _PAPER_SIMULATION_INKS, np.random.default_rng(seed))
        chosen = Inks(tuple(f"made-up dye {number + 1}" for number in range(len(dyes))), dyes)
    else:
        offered = inks_from(inks, ink_values, ink_names)
        if offered.left_out:
            notice(f"Left out as fluorescent (above 100 %): {', '.join(offered.left_out)}.")
        chosen = offered.at(choose_inks(offered.absorbance, count or len(ink_names) or None))
    result = write_design(chosen, analyse(chosen.absorbance, seed), out)
    next_step = "" if inks == "cmy" else f" --inks {shlex.quote(str(out / INK_TABLE))}"
    text = f"Inks: {', '.join(chosen.names)}.\n{summarise(result)}\nReport: {out / 'report.html'}"
    show(
        result | {"out_dir": out.absolute()},
        text + f"\nNext: hsbox mask print{next_step}" * (inks is not None),
        as_json,
    )


@mask.command("print")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="mask.pdf",
    show_default=True,
    help="The PDF to write.",
)
@ink_options
@click.option("--size", type=SIZE, default="45x35", show_default=True, help="Width x height in mm.")
@click.option(
    "--drop", "drop_um", type=float, default=60.0, show_default=True, help="A drop's diameter in micrometres."
)
@click.option("--cover", type=float, help="Drops over an average point.  [default: 4.5, as in the paper]")
@paper_option
@click.option("--seed", type=click.IntRange(0), default=0, help="Seed of the pattern.")
@json_option
def print_(
    out: Path,
    inks: str | None,
    ink_values: Any,
    ink_names: tuple[str, ...],
    size: tuple[float, float],
    drop_um: float,
    cover: float | None,
    paper: str,
    seed: int,
    as_json: bool,
) -> None:
    """Write the mask as a PDF at true size, a page for each pass through the printer.

    The default is an ordinary printer's cyan, magenta and yellow. For refilled cartridges, give --inks, or
    name each --ink.

    Example: hsbox mask print --inks design/inks.csv --out mask.pdf
    """
    from hsbox.mask.datasheets import inks_from
    from hsbox.mask.printing import PAPER_COVER, SLOTS, plan_passes, write_mask_pdf

    names = (ink_names or SLOTS) if inks is None else inks_from(inks, ink_values, ink_names).names
    passes = plan_passes(names, PAPER_COVER if cover is None else cover)
    prepare_file(out, ".pdf")
    write_mask_pdf(out, passes, size_mm=size, drop_um=drop_um, seed=seed, paper=paper)
    result = {
        "pdf": out.absolute(),
        "size_mm": size,
        "drop_um": drop_um,
        "passes": [dict(zip(SLOTS, step.inks, strict=False)) for step in passes],
    }
    lines = [f"Pass {number}: {step}" for number, step in enumerate(passes, 1)]
    show(
        result,
        "\n".join([*lines, f"Wrote {out}. Print one page at a time on one sheet of film, as page 1 says."]),
        as_json,
    )
