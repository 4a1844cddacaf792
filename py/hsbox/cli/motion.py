"""`hsbox jog` and `hsbox setup`."""

from pathlib import Path

import click

from hsbox.cli.common import POINT, SIZE, json_option, show
from hsbox.cli.hardware import run_job
from hsbox.cli.outputs import prepare_file
from hsbox.cli.simulation import sim_options
from hsbox.station.requests.layers import Jog, Setup
from hsbox.station.requests.simulation import Simulation

Pair = tuple[float, float] | None


@click.command()
@click.option("--home", is_flag=True, help="Run the homing cycle first.")
@click.option("--to", type=POINT, help="Go to this place, in mm from the bed's top-left corner.")
@click.option("--by", type=POINT, help="Go this far right and down, in mm.")
@click.option("--trace", type=SIZE, help="Then go slowly round a region of this size, from there, with the lamp off.")
@click.option("--confirm-origin", is_flag=True, help="With --trace and no switches: the travel is free.")
@sim_options
@json_option
def jog(
    home: bool, to: Pair, by: Pair, trace: Pair, confirm_origin: bool, simulation: Simulation | None, as_json: bool
) -> None:
    """Move the head, or with no options say where it is.

    Example: hsbox jog --home --to 20,10 --trace 78x18
    """
    result = run_job(Jog(home=home, to_mm=to, by_mm=by, trace_mm=trace, confirm_origin=confirm_origin), simulation)
    place = result["position_mm"]
    text = "The head is at {:g},{:g} mm.".format(*place) if place else "The plotter is not homed. Add --home."
    show(result, "Simulated: " * result["simulated"] + text, as_json)


@click.command()
@click.option("--print", "target", type=click.Path(dir_okay=False, path_type=Path), help="Only write the target's PDF.")
@sim_options
@json_option
def setup(target: Path | None, simulation: Simulation | None, as_json: bool) -> None:
    """Scan a printed target, and store the plotter's axes and backlash so that pictures come out true.

    Example: hsbox setup --print target.pdf; print it, then run hsbox setup
    """
    if target is not None:
        from hsbox.layers.scan.alignment import print_target

        prepare_file(target, ".pdf")
        print_target(target)
        show({"pdf": target}, f"Print {target} at 100 %, then run `hsbox setup`.", as_json)
        return
    result = run_job(Setup(), simulation)
    lines = [f"{key} = {str(value).lower()}" for key, value in result["axes"].items()]
    lines.append("Stored under [axes] in the config." if result["stored"] else "Simulated, so nothing was stored.")
    show(result, "\n".join(lines + result["warnings"]), as_json)
