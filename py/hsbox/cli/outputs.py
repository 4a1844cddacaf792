"""Where a command may write: over an earlier result, but not over its input, a run or a file of the user's."""

from collections.abc import Iterable
from pathlib import Path

from hsbox.cli.cube_input import protect_inputs
from hsbox.errors import InputError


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
