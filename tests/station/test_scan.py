import json
import threading
from pathlib import Path
from unittest import mock

import msgspec
import numpy as np
import pytest

from hsbox.config import AxesConfig, Config, SafetyConfig
from hsbox.errors import InputError, SafetyError, Stopped, StorageError
from hsbox.layers.scan.recording import Recording
from hsbox.loading import load_cube
from hsbox.station.requests.layers import Jog, Setup
from hsbox.station.requests.simulation import Simulation
from tests.station import kit

SMALL = {"size_mm": (8.0, 4.0)}


def correlation(result):
    folder = Path(result["run_dir"])
    return np.corrcoef(np.load(folder / "image.npy").ravel(), np.load(folder / "truth.npy").ravel())[0, 1]


def test_scan_shows_the_text_and_writes_the_whole_run(home):
    rig = kit.make_rig(home)
    result = kit.scan(rig, origin_mm=(30.0, 20.0))
    folder = Path(result["run_dir"])
    assert (result["points"], result["simulated"], result["content_found"]) == (336, True, True)
    assert correlation(result) > 0.9
    assert {"cube.hdr", "cube.img", "image.png", "journal.bin", "report.html"} <= {p.name for p in folder.iterdir()}
    assert json.loads((folder / "run.json").read_text())["format_version"] == 1
    np.testing.assert_array_equal(load_cube(folder).values, load_cube(folder / "cube.hdr").values)
    kit.assert_safe(rig)


def test_reading_during_the_move_saves_time_except_in_the_papers_profile(home):
    rig = kit.make_rig(home)
    moving = {}
    for profile in ("paper", "fast"):
        job = kit.ScriptedJob({5: lambda profile=profile: moving.update({profile: rig.virtual.plotter.moving})})
        kit.scan(rig, job, profile=profile, **SMALL)
    assert moving == {"paper": False, "fast": True}


@pytest.mark.parametrize("region", [{"size_mm": (201.0, 10.0)}, {"origin_mm": (190.0, 0.0)}, {"origin_mm": (-1, 0)}])
def test_region_outside_the_travel_is_refused_before_anything_moves(home, region):
    rig = kit.make_rig(home)
    start = rig.virtual.plotter.carriage_mm()
    with pytest.raises(InputError, match="outside the plotter's travel"):
        kit.scan(rig, **region)
    assert rig.virtual.plotter.carriage_mm() == start
    assert rig.runs.list() == ([], [])


def test_stopped_scan_can_be_extracted_and_resumed(home):
    rig = kit.make_rig(home)
    job = kit.ScriptedJob()
    job.at[20] = job.stop
    with pytest.raises(Stopped, match="--resume 0001"):
        kit.scan(rig, job, **SMALL)
    kit.assert_safe(rig)
    assert np.isfinite(load_cube(rig.runs.find("1").path).values[..., 0]).sum() == 20
    assert kit.resume(rig)["points"] == 32


def test_lamp_is_off_while_paused_and_the_scan_goes_on(home):
    rig = kit.make_rig(home)
    job = kit.ScriptedJob()
    job.at[10] = lambda: job.set_paused(True)
    results = []
    worker = threading.Thread(target=lambda: results.append(kit.scan(rig, job, **SMALL)))
    worker.start()
    while not job.paused and worker.is_alive():
        worker.join(0.01)
    kit.assert_safe(rig)
    job.set_paused(False)
    worker.join()
    assert results[0]["points"] == 32


def test_point_taken_after_the_stall_guard_put_out_the_lamp_is_not_dark(home):
    rig = kit.make_rig(home)
    clean = kit.levels(kit.scan(rig, **SMALL)["run_dir"])
    kit.assert_same_picture(kit.scan(rig, kit.ScriptedJob({9: rig.put_out_lamp}), **SMALL)["run_dir"], clean)


def test_time_over_one_spot_is_limited_and_logged(home):
    rig = kit.make_rig(home, config=Config(safety=SafetyConfig(max_seconds_on_spot=5)))
    result = kit.scan(rig, size_mm=(1.0, 0.5), step_mm=0.1)
    assert result["longest_on_spot_s"] < 5.5
    assert any("time over one spot" in text for _, text in Recording(rig.runs.find("1")).events)
    with pytest.raises(SafetyError, match="dwell"):
        kit.scan(rig, dwell_s=6.0)


def test_second_pass_adds_signal(home):
    rig = kit.make_rig(home, Simulation(text="EK", pages=17))
    first = kit.scan(rig, profile="paper")
    second = kit.resume(kit.make_rig(home, rig.simulation), add_pass=True)
    assert second["signal_to_noise"] > 1.2 * first["signal_to_noise"]
    assert second["rig_seconds"] > 1.9 * first["rig_seconds"]


def test_coarse_scan_finds_where_the_content_is(home):
    rig = kit.make_rig(home, Simulation(text="H", pages=8))
    region = kit.scan(rig, size_mm=(90.0, 24.0), step_mm=3.0)["content_region"]
    (left, _), (width, _) = region["origin_mm"], region["size_mm"]
    assert 20 < left < 40 < 50 < left + width < 70


def test_scan_that_would_fill_the_disk_is_refused(home):
    with mock.patch("shutil.disk_usage", return_value=mock.Mock(free=10**6)), pytest.raises(StorageError, match="1 MB"):
        kit.scan(kit.make_rig(home))


class TestWithoutSwitches:
    def test_nothing_moves_until_the_origin_is_confirmed(self, home):
        rig = kit.make_rig(home, homing=False)
        for job, options in ((kit.ScriptedJob(reply="no"), {}), (kit.ScriptedJob(), {"unattended": True})):
            with pytest.raises(SafetyError, match="confirmed"):
                kit.scan(rig, job, confirm_origin=False, **options)
            assert rig.virtual.plotter.carriage_mm() == (10, 10)

    def test_confirmation_lasts_until_the_next_reset(self, home):
        rig, job = kit.make_rig(home, homing=False), kit.ScriptedJob()
        kit.do(Jog(by_mm=(5, 5), trace_mm=(10, 10)), rig, job)
        assert len(job.asked) == 2
        assert rig.virtual.world.lamp_seconds == 0
        assert kit.scan(rig, unattended=True, **SMALL)["points"] == 32
        rig.virtual.plotter.reboot()
        rig.clock.sleep(5)
        with pytest.raises(SafetyError, match="since its reset"):
            kit.scan(rig, unattended=True, **SMALL)


@pytest.mark.parametrize(
    "machine",
    [
        {"flip_x": True, "backlash_mm": (0.6, 0.3)},
        {"swap_axes": True, "flip_y": True, "homing": False, "start_mm": (60, 50)},
    ],
)
def test_setup_finds_the_axes_and_backlash_that_make_pictures_true(home, machine):
    found = msgspec.convert(kit.do(Setup(), kit.make_rig(home, **machine))["axes"], AxesConfig)
    assert (found.backlash_x_mm, found.backlash_y_mm) == pytest.approx(machine.get("backlash_mm", (0, 0)), abs=0.1)
    assert correlation(kit.scan(kit.make_rig(home, axes=found, **machine), origin_mm=(5.0, 5.0))) > 0.9


def test_setup_warns_when_the_motors_let_go(home):
    job = kit.ScriptedJob()
    kit.do(Jog(), kit.make_rig(home, idle_delay_ms=25), job)
    assert "$1" in job.notices[0].text


def test_looking_again_skips_the_probe_and_shows_the_ink(home):
    rig = kit.make_rig(home, Simulation(text="I", pages=12))
    paper = kit.do(Jog(to_mm=(5, 9), look=True), rig)
    before = rig.clock.now()
    ink = kit.do(Jog(to_mm=(39, 9), look=True), rig)
    assert rig.clock.now() - before < 4
    assert sum(ink["intensity"]) < 0.5 * sum(paper["intensity"])
    kit.assert_safe(rig)
