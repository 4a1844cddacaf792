"""Exporting runs to a folder or a USB stick."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hsbox.errors import InputError, StorageError
from hsbox.job import Job
from hsbox.runs.folder import Run
from hsbox.station import usb
from hsbox.station.export_copy import copy_run

STICK_FOLDER = "hsbox"


def export_to_folder(runs: Sequence[Run], folder: Path, job: Job | None = None) -> dict[str, Any]:
    """Copy each run into `folder`, verified. Nothing already there is changed.

    Returns `exported` (for each run its `run`, `path`, `state` and `already_there`) and `safe_to_remove`.
    """
    folder = folder.resolve()
    for run in runs:
        if folder.is_relative_to(run.path.resolve()):
            raise InputError(f"{folder} is inside run {run.path.name}.", "Export to a folder outside it.")
    folder.mkdir(parents=True, exist_ok=True)
    return {"exported": _copy_all(runs, folder, job or Job(), None), "safe_to_remove": False}


def export_to_stick(runs: Sequence[Run], job: Job | None = None) -> dict[str, Any]:
    """As `export_to_folder`, onto the one USB stick, which ends unmounted. Paths are relative to the `stick`."""
    job = job or Job()
    stick = usb.the_stick(keep_off=[run.path for run in runs])
    job.progress(f"Mounting {stick.name}")
    with usb.mounted(stick) as top:
        (top / STICK_FOLDER).mkdir(exist_ok=True)
        copies = _copy_all(runs, top / STICK_FOLDER, job, stick.largest_file)
        job.progress(f"Unmounting {stick.name}")
    exported = [copy | {"path": str(Path(copy["path"]).relative_to(top))} for copy in copies]
    return {"exported": exported, "stick": stick.name, "safe_to_remove": True}


def describe_export(result: dict[str, Any]) -> str:
    """An export's result in words."""
    lines = [
        f"Run {copy['run']}{'' if copy['state'] == 'complete' else ' (unfinished)'} "
        f"{'was already at' if copy['already_there'] else 'copied to'} {copy['path']}"
        for copy in result["exported"]
    ]
    if result["safe_to_remove"]:
        lines.append(f"It is safe to remove {result['stick']}.")
    return "\n".join(lines)


def _copy_all(runs: Sequence[Run], folder: Path, job: Job, largest_file: int | None) -> list[dict[str, Any]]:
    copies = []
    for run in runs:
        state = run.state
        try:
            path, already_there = copy_run(run, folder, job, largest_file)
        except OSError as error:
            raise StorageError(
                f"Copying run {run.path.name} to {folder} failed: {error.strerror}.",
                "The run itself is unharmed. Check that the disk is plugged in, writable and not full; export again.",
            ) from error
        copies.append({"run": run.path.name, "path": str(path), "state": state, "already_there": already_there})
    return copies
