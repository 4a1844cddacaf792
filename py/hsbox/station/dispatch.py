"""Which task carries out which request. A task's module loads when first needed."""

from typing import Any

from hsbox.job import Job
from hsbox.station.messages import Request
from hsbox.station.rig import Rig


def carry_out(request: Request, job: Job, rig: Rig) -> dict[str, Any]:
    from hsbox.station.tasks import layers

    return layers.run(request, job, rig)
