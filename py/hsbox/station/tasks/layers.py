"""Jobs for the plotter and the spectrometer."""

from typing import Any

from hsbox.job import Job
from hsbox.station.requests.layers import Jog, Request, Resume, Scan, Setup
from hsbox.station.rig import Rig
from hsbox.station.tasks import motion, scan


def run(request: Request, job: Job, rig: Rig) -> dict[str, Any]:
    match request:
        case Scan():
            return scan.start(request, job, rig)
        case Resume():
            return scan.resume(request, job, rig)
        case Jog():
            return motion.jog(request, job, rig)
        case Setup():
            return motion.setup(job, rig)
