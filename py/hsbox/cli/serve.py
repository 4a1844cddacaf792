"""`hsbox serve`."""

import logging
import os

import click

from hsbox.cli.common import notice
from hsbox.config import Home


@click.command()
@click.option("--button", is_flag=True, help="Also obey the GPIO button and drive the LED.")
@click.option("--leave-when-idle", is_flag=True, help="End when nobody has needed the station for a while.")
@click.option("--make-safe", is_flag=True, help="Only put out the lamp, as after a crash, and end.")
def serve(button: bool, leave_when_idle: bool, make_safe: bool) -> None:
    """Run the station, which owns the hardware. Other commands start one by themselves when there is none.

    Example: hsbox serve --button
    """
    from hsbox.station import service

    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
    # The station's matrices are small, and a pool of spinning threads would only slow its start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    home = Home.find()
    if make_safe:
        notice(service.make_safe(home))
    elif button:
        from hsbox.station.button import attach_panel

        service.serve(home, leave_when_idle=leave_when_idle, attachment=attach_panel)
    else:
        service.serve(home, leave_when_idle=leave_when_idle)
