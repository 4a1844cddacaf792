"""How a request asks for the virtual rig."""

from typing import Annotated

import msgspec
from msgspec import Meta

from hsbox.errors import InputError
from hsbox.runs.folder import Run
from hsbox.station.requests.base import StrictRequest


class Simulation(StrictRequest, frozen=True, kw_only=True):
    """The `--sim-*` options. Paths are absolute, because the station has its own working folder."""

    text: Annotated[str, Meta(max_length=1000)] = "EUREKA"
    pages: Annotated[int, Meta(ge=0, le=1000)] = 15
    seed: Annotated[int, Meta(ge=0)] = 0
    speed: Annotated[float, Meta(gt=0)] | None = None  # times real time; None is as fast as possible
    font: str | None = None
    image: str | None = None
    material: str = "paper"
    ink: str = "toner"
    scene: str | None = None
    mask_shift: tuple[float, float] = (0.0, 0.0)  # pixels that the mask has moved since its calibration
    plotter_port: str | None = None  # a real plotter under the virtual spectrometer: a dry run


def simulation_of(run: Run, asked: Simulation | None) -> Simulation | None:
    """A simulated run goes on with its own sample, at the speed and on the plotter asked for now."""
    stored = run.record.settings.get("simulation")
    if stored is None:
        return asked  # the station refuses to add simulated points to a real run
    simulation, asked = msgspec.convert(stored, Simulation), asked or Simulation()
    if (simulation.plotter_port is None) != (asked.plotter_port is None):
        # The stored port is never reopened: it may belong to another device by now.
        remedy = "Add --sim --plotter PORT." if simulation.plotter_port else "Leave out --plotter."
        raise InputError(f"Run {run.path.name} was {'' if simulation.plotter_port else 'not '}a dry run.", remedy)
    return msgspec.structs.replace(simulation, speed=asked.speed, plotter_port=asked.plotter_port)
