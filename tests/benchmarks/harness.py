"""Timing tools. Each bench_*.py module has `rows(folder)`, which yields `Row`s and may write under `folder`.

Run some or all with `python -m tests.benchmarks [NAME...]`. A quality_*.py module is a script of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HSBOX = Path(sys.executable).with_name("hsbox")


@dataclass
class Timing:
    seconds: float
    peak_mb: float | None = None


@dataclass
class Row:
    what: str
    timing: Timing
    baseline: str = ""
    baseline_timing: Timing | None = None

    def __str__(self):
        peak = "" if self.timing.peak_mb is None else f"{self.timing.peak_mb:.0f} MB"
        against = ratio = ""
        if self.baseline_timing:
            against = f"{self.baseline}: {_duration(self.baseline_timing.seconds)}"
            ratio = f"{self.baseline_timing.seconds / self.timing.seconds:.3g}x"
        return f"| {self.what} | {_duration(self.timing.seconds)} | {peak} | {against} | {ratio} |"


def _duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def time_call(function, repeats=3):
    """The best of `repeats` calls in this process."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return Timing(min(times))


# A child's peak memory starts at its parent's, so a small process stands between us and the command.
_MEASURE = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - start} {usage.ru_maxrss / 1024}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


def time_process(*command, repeats=3):
    """The best of `repeats` runs of a whole process, with its peak resident memory."""
    runs = []
    with tempfile.NamedTemporaryFile("r") as record:
        for _ in range(repeats):
            wrapped = [sys.executable, "-S", "-c", _MEASURE, record.name, *map(str, command)]
            done = subprocess.run(wrapped, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError(f"{command} failed: {done.stderr}")
            runs.append(Timing(*map(float, Path(record.name).read_text().split())))
    return min(runs, key=lambda timing: timing.seconds)


def print_table(modules):
    print("| What | Time | Peak memory | Baseline | Ratio |\n|---|---|---|---|---|")
    for module in modules:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["HSBOX_HOME"] = str(Path(folder) / "home")
            for row in module.rows(Path(folder)):
                print(row, flush=True)
