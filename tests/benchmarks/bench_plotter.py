"""The host's cost of a confirmed move, and an export beside the shell commands that would do the same job."""

import itertools
import os
import subprocess

from hsbox.devices.grbl.driver import Plotter
from hsbox.runs.folder import RunStore
from hsbox.sim.clock import VirtualClock
from hsbox.sim.grbl.plotter import VirtualPlotter
from hsbox.station.export import export_to_folder
from tests.benchmarks.harness import Row, Timing, time_call

BY_HAND = 'cp -r "$0" "$1" && sync "$1"/* && cd "$0" && sha256sum * > "$1/SUMS" && cd "$1" && sha256sum --quiet -c SUMS'


def rows(folder):
    clock = VirtualClock()
    plotter = Plotter(VirtualPlotter(clock), clock)
    plotter.connect()
    plotter.home()
    moves = time_call(lambda: [plotter.move(-100 + index % 2, -5) for index in range(2000)])
    yield Row("One confirmed move, driver and virtual plotter", Timing(moves.seconds / 2000))
    places = (folder / f"copy-{number}" for number in itertools.count())
    for megabytes in (2, 200):
        run = RunStore(folder / "runs").create("scan", simulated=True, settings={})
        (run.path / "journal.bin").write_bytes(os.urandom(megabytes * 10**6))
        ours = time_call(lambda run=run: export_to_folder([run], next(places)))
        shell = time_call(lambda run=run: subprocess.run(["sh", "-c", BY_HAND, run.path, next(places)], check=True))
        yield Row(f"Verified export of {megabytes} MB", ours, "cp, sync, sha256sum", shell)
