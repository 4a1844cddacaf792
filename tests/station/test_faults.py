import random

import pytest

from hsbox.errors import SafetyError
from hsbox.layers.scan.recording import Recording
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
