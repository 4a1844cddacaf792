"""A virtual rig in this process, whose faults can be set off at a chosen point of a scan."""

from pathlib import Path

import msgspec
import numpy as np

from hsbox.config import AxesConfig, Config, Home, SafetyConfig
from hsbox.job import Job
from hsbox.layers.scan.recording import Recording
from hsbox.runs.folder import Run
from hsbox.sim.grbl.machine import Machine
from hsbox.sim.grbl.plotter import VirtualPlotter
from hsbox.station.dispatch import carry_out
from hsbox.station.requests.layers import Resume, Scan
from hsbox.station.requests.simulation import Simulation
from hsbox.station.rig import Rig

# Thin enough that one misplaced point stands out, and long enough for several reference checks.
SAMPLE = Simulation(text="EK", pages=8)
SCAN = Scan(size_mm=(24.0, 14.0), step_mm=1.0, profile="fast", confirm_origin=True)
CONFIG = Config(safety=SafetyConfig(reference_interval_s=40))


class ScriptedJob(Job):
    """Calls `at[n]()` just before the scan's point n, and answers every question with `reply`."""

    def __init__(self, at=None, reply="yes"):
        super().__init__(self._note_question)
        self.at = dict(at or {})
        self.asked = []
        self._reply = reply

    def progress(self, stage, done=0, total=0, seconds_left=None):
        super().progress(stage, done, total, seconds_left)
        if stage == "Scanning" and done in self.at:
            self.at.pop(done)()

    def _note_question(self, question):
        self.asked.append(question.text)
        return self._reply


def make_rig(root, sample=SAMPLE, config=CONFIG, axes=None, **machine):
    rig = Rig(Home(Path(root)), config, sample)
    rig.virtual.plotter = VirtualPlotter(rig.clock, Machine(**machine))
    rig.virtual.axes = axes or AxesConfig()
    return rig


def do(request, rig, job=None):
    """Carry out a request as the station would."""
    try:
        return carry_out(request, job or ScriptedJob(), rig)
    finally:
        rig.release()


def scan(rig, job=None, **changes):
    return do(msgspec.structs.replace(SCAN, **changes), rig, job)


def resume(rig, job=None, **options):
    return do(Resume(run=str(rig.runs.find("last").path), **({"confirm_origin": True} | options)), rig, job)


def levels(run_dir):
    """The scan's brightness, with bare paper near 1."""
    found = Recording(Run(Path(run_dir)), levels_only=True).levels()
    return found / np.nanpercentile(found, 90)


def assert_same_picture(run_dir, clean):
    """No point may be missing or differ from a clean scan by a fifth of the paper's brightness."""
    run, found = Run(Path(run_dir)), levels(run_dir)
    assert run.state == "complete"
    assert np.isnan(found).sum() == run.record.results["saturated_points"]
    assert np.nanmax(np.abs(found - clean)) < 0.2


def assert_safe(rig):
    assert not rig.virtual.spectrometer.lamp_lit
    rig.clock.sleep(1.0)  # an unplugged controller ends the one short move that it has
    assert not rig.virtual.plotter.moving
    assert not rig.virtual.plotter.laser_fired
    assert not rig.virtual.plotter.crashed
