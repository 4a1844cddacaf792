"""What several screens can do with a stored run."""

import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hsbox.runs.folder import Run
from hsbox.station.requests.export import Export
from hsbox.station.requests.layers import Resume
from hsbox.station.requests.simulation import simulation_of
from hsbox.tui.dialogs import Confirm, Dialog
from hsbox.tui.words import Part, fact

if TYPE_CHECKING:
    from hsbox.tui.app import HsboxApp


def resume(app: "HsboxApp", run: Run) -> None:
    """Finish a scan on the rig that began it."""
    simulation = simulation_of(run, app.simulation)
    finish = functools.partial(app.jobs.carry_out, Resume(run=str(run.path)), simulation, lambda _: app.go("watch"))
    text = f"The head will go on with the {run.describe()}. Is the sample where it was?"
    app.open(Confirm(f"Resume run {run.path.name}", text, lambda: app.spawn(finish)))


def export(app: "HsboxApp", runs: Sequence[Run]) -> None:
    """Copy runs to the USB stick. The status line shows the progress."""

    async def copy() -> None:
        if result := await app.jobs.carry_out(Export(tuple(str(run.path) for run in runs)), None):
            what = f"Run {runs[0].path.name} is" if len(runs) == 1 else f"All {len(runs)} runs are"
            app.open(Dialog("Exported", f"{what} on {result['stick']}. It is safe to pull the stick out."))

    app.spawn(copy)


def title_of(run: Run) -> str:
    return f"Run {run.path.name}" + (f": {run.record.name}" if run.record.name else "")


def describe_outcome(results: Mapping[str, Any]) -> list[Part]:
    """The verdict on a scan and the text of its QR code, from a job's or a run's results."""
    if (verdict := results.get("verdict")) is None:
        return []
    found = results["content_found"]
    rows: list[Part] = [(verdict["headline"], "$good" if found else "$bad")]
    if (qr_text := results.get("qr_text")) is not None:
        rows.append(fact("QR code", " ".join(qr_text.splitlines())))
    return [*rows, verdict["reason"] if found else f"{verdict['reason']} {verdict['advice']}"]
