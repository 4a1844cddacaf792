"""The files in firmware-configs/ against the program that they configure, and against the system's own checkers."""

import shutil
import subprocess
import tomllib
from pathlib import Path

import msgspec
import pytest

from hsbox.config import Config
from hsbox.devices.grbl.driver import Plotter
from hsbox.devices.grbl.link import USB_SERIAL_CHIPS
from hsbox.sim.clock import VirtualClock
from hsbox.sim.grbl.machine import FACTORY_SETTINGS, Machine
from hsbox.sim.grbl.plotter import VirtualPlotter

FOLDER = Path(__file__).parents[1] / "firmware-configs"


def check(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    done = subprocess.run([program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_the_sample_config_lists_every_key_at_its_default():
    sample = tomllib.loads((FOLDER / "config.toml").read_text())
    assert sample == msgspec.json.decode(msgspec.json.encode(Config()))


def test_udev_knows_every_chip_that_the_driver_does():
    rules = (FOLDER / "udev/60-hsbox.rules").read_text()
    for vendor, product in USB_SERIAL_CHIPS:
        assert f'ATTRS{{idVendor}}=="{vendor:04x}", ATTRS{{idProduct}}=="{product:04x}"' in rules


def test_the_grbl_settings_turn_a_factory_controller_into_the_rig():
    clock = VirtualClock()
    sim = VirtualPlotter(clock, Machine(settings=FACTORY_SETTINGS, startup_line="M3"), bootloader_s=0)
    sim.open()
    while sim.read(1):
        pass
    for line in (FOLDER / "grbl-settings.txt").read_bytes().splitlines(keepends=True):
        sim.write(line)
        assert sim.read(1) == b"ok\r\n", line
    facts = Plotter(sim, clock).connect()
    assert (facts.warnings, facts.travel_mm, facts.acceleration) == ([], (200, 100), (200, 200))


def test_shellcheck():
    assert check("shellcheck", *FOLDER.glob("*.sh")) == ""


def test_systemd_accepts_the_units(tmp_path):
    for unit in FOLDER.glob("systemd/*.service"):
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/hsbox/bin/hsbox", shutil.which("true")))
    assert "hsbox" not in check("systemd-analyze", "verify", "--man=no", *tmp_path.iterdir())
