"""Which task carries out which request. A task's module loads when first needed."""

from typing import Any

from hsbox.job import Job
from hsbox.station.messages import Request
from hsbox.station.requests import doctor, export, mask, measure
from hsbox.station.rig import Rig


def carry_out(request: Request, job: Job, rig: Rig) -> dict[str, Any]:
    if isinstance(request, mask.Request):
        from hsbox.station.tasks.mask import run as run_mask

        return run_mask(request, job, rig)
    if isinstance(request, measure.Request):
        from hsbox.station.tasks.measure import run as run_measure

        return run_measure(request, job, rig)
    if isinstance(request, export.Request):
        from hsbox.station.tasks.export import run as run_export

        return run_export(request, job, rig)
    if isinstance(request, doctor.Request):
        from hsbox.station.tasks.doctor import run as run_doctor

        return run_doctor(request, job, rig)
    from hsbox.station.tasks.layers import run as run_layers

    return run_layers(request, job, rig)
