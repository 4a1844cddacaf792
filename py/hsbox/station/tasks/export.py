"""Export as a job of the station, so that it outlives a terminal and the LED can show its end."""

from typing import Any

from hsbox.job import Job
from hsbox.station.export import export_to_stick
from hsbox.station.requests.export import Request
from hsbox.station.rig import Rig


def run(request: Request, job: Job, rig: Rig) -> dict[str, Any]:
    return export_to_stick([rig.runs.find(which) for which in request.runs], job)
