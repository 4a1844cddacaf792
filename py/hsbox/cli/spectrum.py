"""`hsbox spectrum`."""

from dataclasses import asdict
from pathlib import Path

import click

from hsbox.cli.common import json_option, notice, show
from hsbox.cli.outputs import prepare_file, protect_inputs

_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--csv", type=_OUTPUT, help="Also write the spectrum as a plain CSV file.")
@click.option("--plot", "png", type=_OUTPUT, help="Also draw it as a PNG file.")
@json_option
def spectrum(file: Path, csv: Path | None, png: Path | None, as_json: bool) -> None:
    """Read a NIRscan .dat or CSV file, and print its wavelengths, intensity, reference and absorbance.

    Example: hsbox spectrum juice.dat --plot juice.png
    """
    import numpy as np

    from hsbox.formats.spectrum import read_spectrum
    from hsbox.formats.table import write_table

    protect_inputs([file], filter(None, (csv, png)))
    columns = asdict(read_spectrum(file))
    for path, ending in ((csv, ".csv"), (png, ".png")):
        if path is not None:
            prepare_file(path, ending)
    rows = np.column_stack(list(columns.values())).tolist()
    if csv is not None:
        write_table(csv, list(columns), rows)
        notice(f"Wrote {csv}.")
    if png is not None:
        from hsbox.report.picture import save_png
        from hsbox.report.plot import Series, plot

        name = next((name for name in ("absorbance", "intensity") if np.isfinite(columns[name]).any()), "reference")
        curve = Series(columns["wavelengths_nm"], columns[name])
        save_png(png, plot([curve], title=file.name, x_label="Wavelength (nm)", y_label=name.capitalize()))
        notice(f"Wrote {png}.")
    lines = ["".join(f"{name:>15}" for name in columns)]
    lines += ["".join(f"{value:15.8g}".replace("nan", "  -") for value in row) for row in rows]
    show(columns, "\n".join(lines), as_json)
