"""The virtual controller, sent what real firmware was sent, must answer as that did."""

import re

import pytest

from hsbox.sim.clock import VirtualClock
from hsbox.sim.grbl.machine import FACTORY_SETTINGS, Machine
from hsbox.sim.grbl.plotter import VirtualPlotter
from tests.devices.grbl.transcripts import read_transcript

RECORDED = {110: 3000, 111: 3000, 112: 3000, 24: 25, 25: 500, 26: 250}
HOMING = {**RECORDED, 24: 200, 25: 1500, 26: 25}
PLAIN = Machine(homing=False, idle_delay_ms=25, settings=RECORDED, start_mm=(50, 50))
MACHINES = {
    "01": Machine(homing=False, settings=FACTORY_SETTINGS),
    "08": Machine(idle_delay_ms=25, settings=HOMING, start_mm=(195, 5)),
    "09": Machine(idle_delay_ms=25, settings={**HOMING, 132: 5}, switches_work=False),
    "12": Machine(homing=False, idle_delay_ms=25, settings=RECORDED, start_mm=(50, 50), firmware="0.9"),
}
# Where these end a move early, the position depends on the very millisecond.
INTERRUPTED = {"06", "07", "09", "12"}
POSITION = re.compile(r"(?<=Pos:)[-\d.,]+\d")


def comparable(line):
    """A line without what may differ (rates, setting comments), and its first position."""
    text = re.sub(r" \(.*\)|(?<=FS:)\d+", "", line.decode())
    position = POSITION.search(text)
    return POSITION.sub("", text), [float(value) for value in position[0].split(",")] if position else []


def check_pins(plotter, event, slack):
    if plotter.moving:
        slack = 0.6
    steps_x, steps_y, duty = map(int, re.search(r"\[(\d+), (\d+), \d+\] spindle_pwm=(\d+)", event).groups())
    start = plotter.machine.start_mm
    assert plotter.carriage_mm() == pytest.approx((start[0] + steps_x / 80, start[1] - steps_y / 80), abs=slack)
    assert plotter.laser_on == (duty > 0)


@pytest.mark.parametrize("number", [f"{n:02}" for n in range(1, 13)])
def test_answers_as_the_firmware_did(shared, number):
    records = read_transcript(next((shared / "data/grbl").glob(f"{number}-*")))
    if number == "01":  # the virtual EEPROM is never blank: start at the second boot
        records = [(t - 1.2, *rest) for t, *rest in records if t >= 1.2]
    clock = VirtualClock()
    plotter = VirtualPlotter(clock, MACHINES.get(number, PLAIN), bootloader_s=0)
    plotter.open()
    slack = 0.6 if number in INTERRUPTED else 1e-9
    previous, previous_at = 0.0, 0.0
    for t, kind, payload in records:
        if kind == "<":
            expected, expected_position = comparable(payload)
            line, position = comparable(plotter.read(5))
            assert line == expected, t
            assert position == pytest.approx(expected_position, abs=slack if "<Idle" in line else 0.6), t
            # The recording blends queued moves (11) and its homing (08) is not ours to the millisecond.
            assert clock.now() - previous_at == pytest.approx(
                t - previous, abs=0.9 if number in ("08", "11") else 0.05
            ), t
        else:
            clock.sleep(previous_at + t - previous - clock.now())
            if kind == ">":
                plotter.write(payload)
            elif payload.startswith("pins"):
                check_pins(plotter, payload, slack)
            elif payload.startswith("processor reset"):
                plotter.reboot()
            elif payload.startswith("no "):
                assert plotter.read(0) == b"", t
        previous, previous_at = t, clock.now()
    assert plotter.read(0.001) == b""
