from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from hsbox.config import Config, Home
from hsbox.errors import InputError, SafetyError
from hsbox.job import Job
from hsbox.physics.light import Light
from hsbox.runs.folder import RunStore
from hsbox.station.requests.mask import CalibrateRequest, CheckRequest, PreviewRequest, SnapRequest
from hsbox.station.requests.simulation import Simulation
from hsbox.station.rig import Rig
from hsbox.station.tasks.mask import run
from tests.mask.rig import CameraRig


def simulated(home, request, job=None, **options):
    with closing(Rig(Home(home), Config(), Simulation(**options))) as rig:
        return run(request, job or Job(), rig)


def test_preview_publishes_a_thumbnail_and_focus_figures(home):
    job = Job()
    simulated(home, PreviewRequest(seconds=0, mode=(256, 256), white=True), job)
    assert np.shape(job.live["thumbnail"]) == (128, 128)
    assert job.live["clipped"] < 0.001
    assert 4 < job.live["drop_px"] < 6  # drops of 4 pixels, and blur


def test_a_moved_mask_gives_no_cube_but_keeps_the_frame(home):
    simulated(home, CalibrateRequest(mode=(128, 128), frames=1))
    assert simulated(home, CheckRequest(), seed=3)["alignment"] == "aligned"
    with pytest.raises(InputError, match="saturated"):
        simulated(home, SnapRequest(exposure_ms=5000))
    with pytest.raises(SafetyError, match=r"by 3\.0 pixels"):
        simulated(home, CheckRequest(), mask_shift=(0, 3))
    with pytest.raises(SafetyError, match=r"by 1\.0 pixels"):
        simulated(home, SnapRequest(), mask_shift=(1, 0))
    failed = RunStore(home / "runs").find("last")
    assert failed.state == "failed"
    assert {path.name for path in failed.path.iterdir()} == {"run.json", "frame.npy"}


def test_a_person_is_guided_and_a_changed_camera_is_noticed(home):
    """The rig takes the camera for a real one, so every light is asked for."""
    bench_rig, asked = CameraRig(shape=(96, 96)), []
    lights = iter(["dark", *range(400, 701, 10), 400])

    def obey(question):
        asked.append(question.text)
        light = next(lights)
        bench_rig.bench.show(Light("dark") if light == "dark" else Light("line", light))
        return "continue"

    rig = Rig(Home(home), Config(), None)
    rig.camera = lambda: bench_rig.camera
    result = run(CalibrateRequest(power="flat", frames=1), Job(obey), rig)
    assert asked[0].startswith("Cover the lens")
    assert asked[16].startswith("Step 16 of 31. Set the monochromator to 550 nm")
    assert (Path(result["calibration"]).parent, result["assumed"]) == (home / "calibrations", ["flat source power"])
    flipped = CameraRig(shape=(96, 96), pattern="RGGB")
    rig.camera = lambda: flipped.camera
    for request in (CheckRequest(), SnapRequest()):
        with pytest.raises(SafetyError, match="pattern RGGB, not BGGR"):
            run(request, Job(), rig)
