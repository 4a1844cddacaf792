import subprocess
import sys
from pathlib import Path

import click
import pytest

import hsbox as api
from hsbox.cli.main import COMMANDS
from hsbox.cli.main import hsbox as root
from tests.support import wait_for

SMALL = ("scan", "--size", "30x9", "--sim", "--sim-text", "ABC", "--sim-pages", "10")


def all_commands(command, context):
    yield command
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from all_commands(command.get_command(context, name), context)


def test_every_command_has_help_with_an_example():
    commands = list(all_commands(root, click.Context(root)))
    assert len(commands) > len(COMMANDS)
    assert [command.name for command in commands if "Example" not in (command.help or "")] == []


def test_every_public_name_loads_and_is_documented():
    assert [name for name in api.__all__ if not getattr(api, name).__doc__] == []


def test_status_loads_nothing_heavy():
    script = "import sys, hsbox.cli.main as m; m.hsbox(['status'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "textual", "PIL", "hsbox.sim"} & set(loaded)


def test_demo_draws_a_picture_and_says_that_it_is_simulated(hsbox, home):
    shown = hsbox("demo").stdout
    assert "simulated" in shown.lower()
    assert sum(len(line) > 60 for line in shown.splitlines()) > 5
    wait_for(lambda: not (home / "station.sock").exists())  # the station leaves in its own time
    assert hsbox.json("status")["station_pid"] is None


def test_scan_gives_the_documented_keys_and_runs_manages_it(hsbox):
    result = hsbox.json(*SMALL, "--profile", "paper", "--method", "paper", "--name", "first")
    keys = {"run_dir", "rig_seconds", "method", "mean_difference", "selected_bands", "selected_nm"}
    assert keys <= result.keys()
    assert (result["points"], result["simulated"], result["content_found"]) == (270, True, True)
    assert "is complete" in hsbox("scan", "--resume", "1", code=2).stderr
    assert '"second"' in hsbox("runs", "--name", "1", "second").stdout
    hsbox("runs", "--delete", "1", stdin="n\n", code=1)
    assert Path(result["run_dir"]).exists()
    assert hsbox.json("runs", "--delete", "1", "--yes") == {"runs": []}


def test_jog_reports_where_the_head_is(hsbox):
    assert hsbox.json("jog", "--sim", "--to", "20,10", "--by", "-5,2.5")["position_mm"] == [15, 12.5]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["scan"], "--size"),
        (["scan", "--size", "78,18", "--sim"], "78x18"),
        (["scan", "--size", "0x18", "--sim"], "above 0"),
        (["scan", "--size", "8x8", "--sim-pages", "3"], "Add --sim"),
        (["scan", "--resume"], "no interrupted scan"),
        (["scan", "--size", "300x18", "--sim"], "travel"),
        ([], "needs a terminal"),
    ],
)
def test_mistakes_are_explained(hsbox, arguments, cause):
    assert cause in hsbox(*arguments, code=2).stderr


def test_bad_config_names_the_key(hsbox, home):
    (home / "config.toml").write_text("[safety]\nmax_temperature = 60\n")
    assert "max_temperature" in hsbox(*SMALL, code=2).stderr
