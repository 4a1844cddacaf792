"""Start-up, whole scans through the station, and what a point costs the host."""

import mmap
import sys
import time
from pathlib import Path

from hsbox.station.requests.simulation import Simulation
from tests.benchmarks.harness import HSBOX, Row, Timing, time_process
from tests.station import kit


def rows(folder):
    numpy = time_process(sys.executable, "-c", "import numpy", repeats=7)
    for command in ("--help", "status", "runs"):
        yield Row(f"`hsbox {command}`", time_process(HSBOX, command, repeats=7), "`import numpy`", numpy)
    yield Row("`hsbox demo`, 1,404 points through the station", Timing(time_process(HSBOX, "demo").seconds))
    larger = time_process(HSBOX, "scan", "--sim", "--size", "156x90", repeats=1)
    yield Row("`hsbox scan --sim`, 14,040 points through the station", Timing(larger.seconds))
    yield from whole_bed(folder)


def whole_bed(folder):
    """80,000 points of 228 bands. The simulator's own time is inside these figures, so they bound the host's."""
    marks = {}
    job = kit.ScriptedJob({n: lambda n=n: marks.update({n: _now()}) for n in (1_000, 9_000, 71_000, 79_000)})
    rig = kit.make_rig(folder, Simulation(text="A WHOLE\nBED", pages=12), kit.Config())
    run_dir = kit.scan(rig, job, size_mm=(200.0, 100.0), step_mm=0.5, profile="paper")["run_dir"]
    for name, start, end in (("first", 1_000, 9_000), ("last", 71_000, 79_000)):
        each = Timing((marks[end][0] - marks[start][0]) / (end - start), marks[end][1])
        yield Row(f"One point, simulator included, in the {name} tenth of 80,000", each)
    yield Row(
        "`hsbox extract` on that run", time_process(HSBOX, "extract", run_dir, "--out", folder / "out", repeats=1)
    )


def _now():
    """The time, and the process's resident MB."""
    return time.perf_counter(), int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 2**20
