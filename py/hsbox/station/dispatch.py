"""Which task carries out which request."""

import importlib
from typing import Any

from hsbox.job import Job
from hsbox.station.messages import Request
from hsbox.station.rig import Rig


def carry_out(request: Request, job: Job, rig: Rig) -> dict[str, Any]:
    """Each module of `requests` has a namesake in `tasks`, which loads when first needed."""
    area = type(request).__module__.rpartition(".")[2]
    result: dict[str, Any] = importlib.import_module(f"hsbox.station.tasks.{area}").run(request, job, rig)
    return result
