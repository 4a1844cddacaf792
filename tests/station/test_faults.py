import random

import pytest

from hsbox.config import Config
from hsbox.errors import DeviceError, SafetyError, Stopped
from hsbox.layers.scan.recording import Recording
from hsbox.station.requests.simulation import Simulation
from tests.station import kit, soak
from tests.station.faults import FAULTS

SURVIVED = {"garbled ok", "missing ok", "failed scan", "stale scan", "saturated scan", "clock jump"}
CAUSES = {"lost steps": "lost steps", "dead lamp": "lamp", "daylight": "lamp off", "overheating": "cut-off"}


@pytest.fixture(scope="module")
def clean():
    return soak.clean_levels()


@pytest.mark.parametrize("name", FAULTS)
def test_fault_ends_in_a_correct_scan_or_a_resumable_stop(name, home, clean):
    stop = soak.suffer_fault(home, name, 200, clean)
    assert (stop is None) == (name in SURVIVED)
    if name in CAUSES:
        assert CAUSES[name] in stop.cause


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("name", soak.KILLS)
def test_killed_scan_resumes(name, home, clean):
    soak.suffer_kill(home, name, 150, clean, random.Random(1))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_few_rounds_of_the_soak():
    assert all(outcome != "WRONG" for _, outcome in soak.soak(range(4)))


def rebooted_scan(home, point, sample=kit.SAMPLE):
    rig = kit.make_rig(home, sample, homing=False)
    with pytest.raises(Exception, match="resume"):
        kit.scan(rig, kit.ScriptedJob({point: rig.virtual.plotter.reboot}))
    return rig


def test_without_switches_the_old_points_prove_the_position_and_are_kept(home, clean):
    rig = rebooted_scan(home, 250)
    soak.return_to_corner(rig)
    run_dir = kit.resume(rig)["run_dir"]
    kit.assert_same_picture(run_dir, clean)
    assert not Recording(rig.runs.find("last")).settings.discarded_stretches


@pytest.mark.parametrize("corner", [(12.0, 10.0), (10.0, 8.0), (17.0, 14.0), (60.0, 40.0)])
def test_without_switches_a_wrong_origin_is_refused_and_loses_nothing(home, clean, corner):
    rig = rebooted_scan(home, 250)
    soak.return_to_corner(rig, corner)
    with pytest.raises(SafetyError, match="not where it was"):
        kit.resume(rig)
    assert Recording(rig.runs.find("last")).points >= 249
    soak.return_to_corner(rig)
    kit.assert_same_picture(kit.resume(rig)["run_dir"], clean)


def test_points_too_few_to_prove_the_position_are_measured_again(home, clean):
    rig = rebooted_scan(home, 10)
    soak.return_to_corner(rig)
    job = kit.ScriptedJob()
    kit.assert_same_picture(kit.resume(rig, job)["run_dir"], clean)
    assert any("measured again" in notice.text for notice in job.notices)


def stopped_scan(home, point):
    rig, job = kit.make_rig(home), kit.ScriptedJob()
    job.at[point] = job.stop
    with pytest.raises(Stopped):
        kit.scan(rig, job)
    return rig


def test_resuming_in_daylight_is_refused_however_little_is_left(home):
    rig = kit.make_rig(home)
    with pytest.raises(SafetyError):
        kit.scan(rig, kit.ScriptedJob({330: lambda: setattr(rig.virtual.world, "daylight", 1.0)}))
    with pytest.raises(SafetyError, match="lamp off"):
        kit.resume(rig)


def test_unchecked_points_taken_in_daylight_are_measured_again(home, clean):
    rig = kit.make_rig(home)
    job = kit.ScriptedJob({250: lambda: setattr(rig.virtual.world, "daylight", 1.0)})
    job.at[280] = job.stop
    with pytest.raises(Stopped):
        kit.scan(rig, job)
    rig.virtual.world.daylight = 0.0
    kit.assert_same_picture(kit.resume(rig)["run_dir"], clean)


def test_a_dimmer_lamp_leaves_no_seam(home, clean):
    rig = stopped_scan(home, 200)
    rig.virtual.world.lamp_strength = 0.7
    kit.assert_same_picture(kit.resume(rig)["run_dir"], clean)


def test_resuming_homes_a_head_that_was_pushed(home, clean):
    rig = stopped_scan(home, 20)
    rig.virtual.plotter.lose_steps(3.0, -2.0)
    kit.assert_same_picture(kit.resume(rig)["run_dir"], clean)


def test_a_proven_origin_holds_through_a_later_stop(home, clean):
    rig = rebooted_scan(home, 150)
    soak.return_to_corner(rig)
    job = kit.ScriptedJob()
    job.at[320] = job.stop
    with pytest.raises(Stopped):
        kit.resume(rig, job)
    kit.assert_same_picture(kit.resume(rig)["run_dir"], clean)


def test_a_second_pass_that_cannot_prove_its_position_leaves_the_run_whole(home):
    rig = kit.make_rig(home, Simulation(text="EK", pages=19), Config(), homing=False)
    kit.scan(rig, profile="paper")
    before = rig.runs.find("last").record
    rig.virtual.plotter.reboot()
    rig.clock.sleep(5)
    with pytest.raises(SafetyError, match="too faint"):
        kit.resume(rig, add_pass=True)
    assert rig.runs.find("last").record == before


def test_a_lamp_out_of_reach_is_put_out_once_the_link_is_back(home):
    rig = kit.make_rig(home)
    with pytest.raises(DeviceError):
        kit.scan(rig, kit.ScriptedJob({30: lambda: rig.virtual.spectrometer.drop_link(60)}))
    assert rig.lamp_in_doubt
    assert rig.virtual.spectrometer.lamp_lit
    rig.clock.sleep(60)
    rig.tend_spectrometer()
    assert not rig.lamp_in_doubt
    kit.assert_safe(rig)


def test_the_spectrometer_stays_awake_between_jobs(home):
    rig = stopped_scan(home, 20)
    rig.clock.sleep(8 * 3600)
    assert kit.resume(rig)["points"] == soak.POINTS


def test_the_cut_off_is_in_the_finished_runs_log(home, clean):
    soak.suffer_fault(home, "overheating", 200, clean)
    run = kit.make_rig(home).runs.find("last")
    assert run.record.results["hottest_c"] > 50
    assert "over the cut-off" in (run.path / "report.html").read_text()
