"""Which task carries out which request. A task's module loads when first needed."""

from typing import Any

from hsbox.job import Job
from hsbox.station import requests
from hsbox.station.messages import Request
from hsbox.station.rig import Rig


def carry_out(request: Request, job: Job, rig: Rig) -> dict[str, Any]:
    if isinstance(request, requests.export.Request):
        from hsbox.station.tasks import export

        return export.run(request, job, rig)
    from hsbox.station.tasks import layers

    return layers.run(request, job, rig)
