import json

import pytest

from hsbox.errors import DeviceError, InputError
from hsbox.runs.folder import Run, RunStore


@pytest.fixture
def store(tmp_path):
    return RunStore(tmp_path / "runs")


def create(store):
    return store.create("scan", simulated=True, settings={})


def test_numbers_are_never_reused(store):
    create(store)
    create(store).delete()
    assert create(store).path.name == "0003"
    assert [run.path.name for run in store.list()[0]] == ["0003", "0001"]
    assert store.find("3").path == store.find("last").path == store.find(str(store.folder / "0003")).path


def test_state_follows_the_work(store):
    run = create(store)
    assert Run(run.path).state == "interrupted"
    with run.working():
        assert Run(run.path).state == "running"
        with pytest.raises(InputError, match="being recorded"):
            Run(run.path).delete()
        Run(run.path).rename("<Letter>")
    assert (run.state, run.record.name) == ("complete", "<Letter>")
    with pytest.raises(DeviceError), run.working():
        raise DeviceError("It broke.", "Mend it.")
    assert (run.state, run.record.problem, run.resumable) == ("failed", "It broke. Mend it.", True)


def test_a_damaged_or_newer_run_hides_no_other(store):
    _, damaged, newer = create(store), create(store), create(store)
    (damaged.path / "run.json").write_text("{")
    (newer.path / "run.json").write_text(json.dumps({"format_version": 99}))
    runs, problems = store.list()
    assert len(runs) == 1
    assert "newer hsbox" in problems[0].cause
    assert "damaged" in problems[1].cause


def test_names_cannot_hold_terminal_codes(store):
    with pytest.raises(InputError, match="name"):
        create(store).rename("\x1b[2J")
