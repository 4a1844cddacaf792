"""Where a command may write: over an earlier result, but not over its input, a run or a file of the user's."""

from collections.abc import Iterable
from pathlib import Path

import click

from hsbox.errors import InputError

out_option = click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Folder for the results."
)
pdf_option = click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The PDF.")
paper_option = click.option("--paper", type=click.Choice(["a4", "letter"], False), default="a4", show_default=True)


def protect_inputs(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse to go on if an output is one of the inputs, under any name."""
    sources = [path for path in inputs if path.exists()]
    for output in outputs:
        if output.exists() and any(map(output.samefile, sources)):
            raise InputError(f"Writing {output} would overwrite the input.", "Choose another name or folder.")


def protect_files(inputs: Iterable[Path], outputs: Iterable[Path], *, overwrite: bool | None = None) -> None:
    """Refuse to go on unless every output may be written. `overwrite` is the command's --overwrite, if it has one."""
    from hsbox.formats.authorship import is_result
    from hsbox.runs.folder import RECORD_FILE

    outputs = list(outputs)
    protect_inputs(inputs, outputs)
    for output in outputs:
        if (output.parent / RECORD_FILE).exists():
            raise InputError(
                f"{output.parent} is a run, whose files stay as they were recorded.",
                f"Choose another folder, such as {output.parent / 'results'}.",
            )
        is_free = not output.exists() or (output.is_file() and output.stat().st_size == 0)
        if not (is_free or overwrite or is_result(output)):
            raise InputError(
                f"{output} exists, and is not an earlier result of hsbox.",
                f"Choose another name or folder, or {'move it away' if overwrite is None else 'add --overwrite'}.",
            )


def protect_folder(inputs: Iterable[Path], folder: Path, names: Iterable[str]) -> None:
    """As `protect_files`, for the files with these names in one folder."""
    protect_files(inputs, [folder / name for name in names])


def prepare_file(path: Path, ending: str) -> None:
    """Check a single output's ending and that it may be written, and make its folder."""
    if path.suffix.lower() != ending:
        raise InputError(f"{path} does not end in {ending}.", f"Give a name such as {path.stem}{ending}.")
    protect_files([], [path])
    path.parent.mkdir(parents=True, exist_ok=True)
