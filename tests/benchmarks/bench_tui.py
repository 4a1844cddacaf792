"""The interface as a user meets it: the real program in a pseudo-terminal, timed until the words arrive."""

import os
import shutil
import statistics
import time
from pathlib import Path

from hsbox.config import Home
from hsbox.station.client import Client
from hsbox.station.messages import Start, Stop
from hsbox.station.requests.layers import Resume, Scan
from hsbox.station.requests.simulation import Simulation
from tests.benchmarks.harness import Row, Timing
from tests.tui.terminal import CONSOLE, TRUE_COLOUR, Terminal

_KINDS = {"console": CONSOLE, "true colour": TRUE_COLOUR}
_IDLE_S = 10
_LARGE = Scan(size_mm=(200.0, 100.0), step_mm=0.5, profile="fast")  # 80,000 points
_POINTS_BEFORE_TIMING = 15_000  # early enough for a fast machine to be still scanning when the keys are done
# Each key changes the screen to one with the words beside it.
_ROUND = [
    ("?", "Help: Scan"),
    ("\r", "Latest spectrum"),
    ("5", "plotter.port"),
    ("\x1b[B", "plotter.feed"),
    ("\x1b[A", "plotter.port"),
]


def rows(folder):
    home = Home.find()
    yield Row("Interface: first paint", Timing(min(_first_paint() for _ in range(3))))
    with Client.connect_or_start(home) as client:
        *_, done = client.watch(client.job(Start(Scan(size_mm=(78.0, 18.0)), Simulation())).number)
        for number in range(2, 501):
            shutil.copytree(done.result["run_dir"], home.runs / f"{number:04d}", copy_function=os.link)
        with Terminal("--sim") as terminal:
            terminal.wait_for("Free space")
            yield Row("Interface: CPU time in each idle second", Timing(_idle_share(terminal)))
            yield Row("Interface: 500 runs listed", Timing(_answer(terminal, "4", "1 of 500")))
        yield from _during_a_scan(client)


def _first_paint():
    start = time.perf_counter()
    with Terminal() as terminal:
        return terminal.wait_for("Photograph") - start


def _idle_share(terminal):
    def cpu_seconds():
        fields = Path(f"/proc/{terminal.process.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")  # with its children's

    _drain(terminal, 1)
    before = cpu_seconds()
    _drain(terminal, _IDLE_S)
    return (cpu_seconds() - before) / _IDLE_S


def _during_a_scan(client):
    """First with the virtual rig flat out, which takes a whole core; then the same scan at five times a real pace."""
    job = client.job(Start(_LARGE, Simulation()))
    yield from _keys(client, job.number, "rig flat out")
    run_dir = next(client.watch(job.number)).live["run_dir"]
    yield from _keys(client, client.job(Start(Resume(run=run_dir), Simulation(speed=5))).number, "rig at 5x")


def _keys(client, number, pace):
    next(job for job in client.watch(number) if job.ended or job.progress.done > _POINTS_BEFORE_TIMING)
    try:
        for name, kind in _KINDS.items():
            with Terminal(kind=kind) as terminal:
                terminal.wait_for("Run 0501")
                times = []
                for _ in range(4):
                    for keys, words in [*_ROUND, ("2", "Latest spectrum")]:
                        _drain(terminal, 0.15)
                        times.append(_answer(terminal, keys, words))
                assert "Scanning" in terminal.text, "the scan ended before the timing did"
            what = f"Interface: a key during an 80,000-point scan, {pace}, {name}"
            yield Row(f"{what}, median", Timing(statistics.median(times)))
            yield Row(f"{what}, 95th percentile", Timing(statistics.quantiles(times, n=20)[-1]))
    finally:
        if not next(client.watch(number)).ended:
            client.send(Stop(number))
        list(client.watch(number))


def _answer(terminal, keys, words):
    assert words not in terminal.text, terminal.text
    start = time.perf_counter()
    terminal.type(keys)
    return terminal.wait_for(words) - start


def _drain(terminal, seconds):
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        terminal.read(left)
