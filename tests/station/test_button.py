import itertools
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from gpiozero.pins.mock import MockFactory

from hsbox.config import Home
from hsbox.runs.folder import Run
from hsbox.station import button, button_pins
from hsbox.station.button import Panel, attach_panel
from hsbox.station.button_signals import Light, PressDetector
from hsbox.station.core import Station
from hsbox.station.requests.simulation import Simulation
from tests.station.sticks import Sticks
from tests.support import wait_for

LONG_SCAN = {"preset": {"size_mm": [78, 18]}}  # five minutes at five times real time, so only a stop ends it


@pytest.fixture
def station(home):
    Home(home).update_config({"preset": {"size_mm": [8, 4], "profile": "paper"}, "button": {"long_press_s": 0.5}})
    station = Station(Home(home))
    yield station
    station.close(20)


def settled(panel):
    wait_for(lambda: panel.step(None) is not Light.BUSY)
    return panel.step(None)


@pytest.mark.parametrize(
    ("contact", "presses"),
    [
        ("....#.#.##########.#.#.....", ["short"]),
        ("....#...#...##.....", []),
        ("....." + "#" * 25 + "." + "#" * 60 + ".....", ["long"]),
        ("#" * 60 + ".....######.....", ["short"]),
    ],
)
def test_presses_out_of_a_bouncing_contact(contact, presses):
    detector = PressDetector(long_press_s=0.4)
    seen = [detector.update(100 + index / 100, level == "#") for index, level in enumerate(contact)]
    assert [press for press in seen if press] == presses


def test_each_state_blinks_differently():
    assert len({tuple(light.lit(0.05 + beat / 10) for beat in range(20)) for light in Light}) == 6


def test_a_press_scans_and_exports_when_there_is_a_stick(station, tmp_path, monkeypatch):
    sticks, panel = Sticks(tmp_path, monkeypatch), Panel(station, Simulation())
    assert panel.step(None) is Light.READY
    assert panel.step("short") is Light.BUSY
    assert settled(panel) is Light.DONE
    assert panel.step("long") is Light.READY
    sticks.insert()
    panel.step("short")
    assert settled(panel) is Light.SAFE_TO_UNPLUG
    assert (sticks.mounted, Run(sticks.top / "hsbox/0002").state) == (False, "complete")
    assert (sticks.top / "hsbox/0002/report.html").is_file()


def test_the_preset_can_be_a_photograph(station):
    station.home.update_config({"preset": {"action": "snap"}})
    panel = Panel(station, Simulation(speed=1))
    panel.step("short")
    assert station.status().job.kind == "snap"
    panel.step("long")
    assert settled(panel) is Light.READY


def test_presses_pause_continue_and_stop(station):
    station.home.update_config(LONG_SCAN)
    panel = Panel(station, Simulation(speed=5))
    panel.step("short")
    panel.step("short")
    assert settled(panel) is Light.PAUSED
    panel.step("short")
    assert station.status().job.state == "running"
    panel.step("long")
    assert (settled(panel), station.status().job.state) == (Light.READY, "stopped")


def test_a_bad_config_shows_as_an_error(station):
    station.home.config_file.write_text("colour = 1")
    panel = Panel(station, Simulation())
    assert (panel.step("short"), panel.step(None), panel.step("long")) == (Light.ERROR, Light.ERROR, Light.READY)


def test_through_gpiozero(station, monkeypatch):
    """A short press and then a long one, timed by the panel's own samples, which a busy machine cannot stretch."""
    station.home.update_config(LONG_SCAN)
    factory, contact, seen = MockFactory(), itertools.chain("." * 5 + "#" * 10 + "." * 40, itertools.repeat("#")), []

    def next_sample():
        pin = factory.pin(17)
        (pin.drive_low if next(contact) == "#" else pin.drive_high)()
        seen.append((station.busy, factory.pin(27).state))
        return 0.015 * len(seen)

    monkeypatch.setattr(button, "time", SimpleNamespace(monotonic=next_sample))
    monkeypatch.setattr(button_pins, "pin_factory", lambda: factory)
    monkeypatch.setattr(button, "Panel", lambda station: Panel(station, Simulation(speed=5)))
    with attach_panel(station):
        led = factory.pin(27)
        wait_for(lambda: (job := station.status().job) and job.ended)
    assert {(False, True), (True, True), (True, False)} <= set(seen)  # steady when ready, and blinking when busy
    assert (station.status().job.state, led.state) == ("stopped", False)


def test_the_header_is_found_by_label(monkeypatch):
    labels = {10: "gpio-brcmstb@107d508500", 15: "pinctrl-rp1"}
    lgpio = SimpleNamespace(
        error=OSError, gpiochip_open=int, gpiochip_close=int, gpio_get_chip_info=lambda chip: [0, 54, "", labels[chip]]
    )
    monkeypatch.setitem(sys.modules, "lgpio", lgpio)
    monkeypatch.setattr(button_pins, "gpio_chips", lambda: [Path(f"/dev/gpiochip{number}") for number in labels])
    assert button_pins.header_chip() == 15


def test_the_station_serves_on_without_pins(station, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "lgpio", None)
    with attach_panel(station):
        assert "python3-lgpio" in caplog.text
