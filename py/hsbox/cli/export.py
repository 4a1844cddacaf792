"""`hsbox export`."""

from pathlib import Path
from typing import Any

import click

from hsbox.cli.common import json_option, show
from hsbox.cli.progress import local_job
from hsbox.config import Home
from hsbox.runs.folder import Run, RunStore
from hsbox.station.export import describe_export, export_to_folder, export_to_stick


@click.command()
@click.argument("which", metavar="RUN...", nargs=-1, required=True)
@click.option("--usb", is_flag=True, help="To the USB stick, which is then unmounted.")
@click.option("--to", "folder", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="To this folder.")
@json_option
def export(which: tuple[str, ...], usb: bool, folder: Path | None, as_json: bool) -> None:
    """Copy runs, finished or not, and verify the copies. RUN is a number, a run's folder or `last`.

    Nothing that is already there is overwritten.

    Example: hsbox export 7 8 --usb
    """
    if usb == (folder is not None):
        raise click.UsageError("Give either --usb or --to DIR.")
    home = Home.find()
    runs = [RunStore(home.runs).find(one) for one in which]
    result = _through_station(home, runs) if usb else None
    if result is None:
        with local_job() as job:
            result = export_to_stick(runs, job) if folder is None else export_to_folder(runs, folder, job)
    show(result, describe_export(result), as_json)


def _through_station(home: Home, runs: list[Run]) -> dict[str, Any] | None:
    """An idle station does the work, so that its LED tells. None if it is absent, busy or may not read the runs."""
    from hsbox.cli.hardware import run_job
    from hsbox.station.client import Client
    from hsbox.station.messages import Look
    from hsbox.station.requests.export import Export

    if any(run.path.parent != home.runs for run in runs) or (client := Client.connect(home)) is None:
        return None
    with client:
        job = client.send(Look()).job
        if job is not None and not job.ended:
            return None
        return run_job(Export(tuple(str(run.path) for run in runs)), None)
