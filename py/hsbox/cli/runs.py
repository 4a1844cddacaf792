"""`hsbox runs`."""

from typing import Any

import click

from hsbox.cli.common import json_option, notice, show
from hsbox.config import Home
from hsbox.runs.folder import Run, RunStore


@click.command()
@click.option("--name", "naming", nargs=2, metavar="RUN NAME", help="Give a run a name.")
@click.option("--delete", metavar="RUN", help="Delete a run for good, after asking.")
@click.option("--yes", is_flag=True, help="Delete without asking.")
@json_option
def runs(naming: tuple[str, str] | None, delete: str | None, yes: bool, as_json: bool) -> None:
    """List the stored runs, newest first. RUN is a number, a folder or "last".

    Example: hsbox runs --name 3 "Letter, second fold"
    """
    store = RunStore(Home.find().runs)
    if naming:
        store.find(naming[0]).rename(naming[1])
    if delete:
        run = store.find(delete)
        if not yes:
            click.confirm(f"Delete {run.path} ({run.describe()}) for good?", abort=True, err=True)
        run.delete()
    found, problems = store.list()
    for problem in problems:
        notice(str(problem))
    lines = [
        f"{run.path.name}  {run.record.created[:16].replace('T', ' ')} UTC  {run.state:<11}  {run.describe()}"
        for run in found
    ]
    text = "\n".join([*lines, f"In {store.folder}"]) if found else "There are no runs yet. Try `hsbox demo`."
    show({"runs": [_entry(run) for run in found]}, text, as_json)


def _entry(run: Run) -> dict[str, Any]:
    record = run.record
    facts = {key: getattr(record, key) for key in ("kind", "name", "created", "simulated", "problem")}
    return {"run": run.path.name, "run_dir": run.path, "state": run.state} | facts
