"""The real driver on the virtual controller."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsbox.devices.grbl.driver import Plotter
from hsbox.devices.grbl.errors import MoveCancelled, MoveFailed, OutOfTravel, PlotterError, PositionLost
from hsbox.devices.grbl.facts import Box
from hsbox.errors import InputError
from hsbox.sim.clock import VirtualClock
from hsbox.sim.grbl.machine import Machine
from hsbox.sim.grbl.plotter import VirtualPlotter

FIRMWARES = ["1.1", "0.9", "grblHAL", "FluidNC"]


class Wire(VirtualPlotter):
    """Keeps what the driver sends, and can damage the next traffic that holds some given bytes."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.written, self.outgoing, self.incoming = [], [], []

    def write(self, data):
        self.written.append(data)
        super().write(self._damage(data, self.outgoing))

    def read(self, timeout):
        return self._damage(super().read(timeout), self.incoming)

    @staticmethod
    def _damage(data, changes):
        return data.replace(*changes.pop(0)) if changes and changes[0][0] in data else data


def build(**machine):
    clock = VirtualClock()
    sim = Wire(clock, Machine(**machine))
    return Plotter(sim, clock), sim, clock


def ready(**machine):
    plotter, sim, clock = build(**machine)
    if plotter.connect().can_home:
        plotter.home()
    return plotter, sim, clock


@pytest.mark.parametrize("firmware", FIRMWARES)
def test_homes_and_reaches_every_corner(firmware):
    plotter, sim, _ = ready(firmware=firmware)
    assert firmware in plotter.facts.firmware
    assert (plotter.facts.travel_mm, plotter.facts.steps_per_mm, plotter.facts.warnings) == ((200, 100), (80, 80), [])
    assert plotter.bounds == Box(-200, -100, 0, 0)
    for x, y in [(0, 0), (-200, 0), (-200, -100), (0, -100), (-12.5, -33.3)]:
        plotter.move(x, y)
        assert sim.carriage_mm() == pytest.approx((x + 200, -y), abs=0.01)
    assert (sim.moving, sim.crashed, sim.laser_fired, plotter.recoveries) == (False, False, False, 0)


@pytest.mark.parametrize(
    ("machine", "bounds"),
    [
        ({"settings": {21: 1}}, (-199, -99, -1, -1)),
        ({"settings": {23: 3}}, (-200, -100, 0, 0)),
        ({"settings": {23: 1}, "origin_at_home": True}, (0, -99, 199, 0)),
        ({"settings": {13: 1, 10: 0}}, (-200, -100, 0, 0)),
        ({"swap_axes": True}, (-100, -200, 0, 0)),
    ],
)
def test_bounds_follow_the_settings(machine, bounds):
    plotter, sim, _ = ready(**machine)
    assert plotter.bounds == pytest.approx(bounds)
    plotter.move(*bounds[:2])
    plotter.move(*bounds[2:])
    assert not sim.crashed


@pytest.mark.parametrize(("firmware", "mask"), [("1.1", 0), ("0.9", 2)])
def test_a_stored_work_offset_displaces_nothing(firmware, mask):
    plotter, sim, clock = build(homing=False, firmware=firmware, settings={10: mask})
    sim.open()
    clock.sleep(2)
    sim.write(b"G10 P1 L20 X7 Y-3\n")
    clock.sleep(1)
    plotter.connect()
    plotter.move(5, -5)
    assert (plotter.position(), sim.carriage_mm()) == ((5, -5), pytest.approx((15, 15)))


@pytest.mark.parametrize("target", [(0.01, 0), (-50, -100.01), (float("nan"), 0), (float("-inf"), 0)])
def test_a_target_outside_the_travel_sends_nothing(target):
    plotter, sim, _ = ready()
    sim.written.clear()
    with pytest.raises(OutOfTravel):
        plotter.move(*target)
    with pytest.raises(InputError, match="feed"):
        plotter.move(-5, -5, feed=0)
    assert sim.written == []


def test_a_machine_that_can_home_moves_only_once_homed():
    plotter, sim, _ = build()
    plotter.connect()
    with pytest.raises(PlotterError, match="homed"):
        plotter.move(-1, -1)
    assert b"$X\n" not in sim.written


def test_confirmed_travel_lasts_until_the_next_reset():
    plotter, sim, _ = ready(homing=False, idle_delay_ms=25)
    assert plotter.bounds is None
    assert "$1=255" in plotter.facts.warnings[0]
    plotter.confine(Box(0, -10, 10, 0))
    with pytest.raises(OutOfTravel):
        plotter.move(11, 0)
    plotter.move(10, -10)
    plotter.close()
    plotter.connect()
    assert (plotter.bounds, plotter.position(), sim.carriage_mm()) == (None, (0, 0), pytest.approx((20, 20)))


@pytest.mark.parametrize("idle_delay_ms", [255, 25])
@pytest.mark.parametrize(("dx", "dy", "feed"), [(1, 0, None), (150, 80, None), (3, 4, 600)])
def test_move_seconds_predicts_the_move(idle_delay_ms, dx, dy, feed):
    plotter, _, clock = ready(idle_delay_ms=idle_delay_ms)
    start = clock.now()
    plotter.move(-1 - dx, -1 - dy, feed)
    assert clock.now() - start == pytest.approx(plotter.move_seconds(dx, dy, feed), abs=0.005)


def test_other_work_overlaps_a_move():
    plotter, sim, clock = ready()
    plotter.start_move(-50, -1)
    assert sim.moving
    clock.sleep(5)
    start = clock.now()
    plotter.finish_move()
    assert clock.now() - start < 0.01


@pytest.mark.parametrize("firmware", FIRMWARES)
def test_cancel_halts_a_long_move_and_keeps_the_position(firmware):
    plotter, sim, clock = ready(firmware=firmware)
    asked = clock.now() + 1
    plotter.cancel = lambda: clock.now() > asked
    with pytest.raises(MoveCancelled):
        plotter.move(-190, -1, feed=600)
    assert not sim.moving
    assert -14 < plotter.position()[0] < -10
    assert sim.carriage_mm()[0] == pytest.approx(plotter.position()[0] + 200, abs=0.01)
    plotter.cancel = lambda: False
    plotter.move(-20, -20)
    assert sim.carriage_mm() == pytest.approx((180, 20), abs=0.01)


def test_cancel_halts_homing():
    plotter, sim, clock = build()
    plotter.connect()
    asked = clock.now() + 2
    plotter.cancel = lambda: clock.now() > asked
    with pytest.raises(MoveCancelled):
        plotter.home()
    assert (sim.moving, plotter.bounds) == (False, None)
    assert sim.carriage_mm() == pytest.approx(sim.carriage_mm(asked + 0.11))
    plotter.cancel = lambda: False
    plotter.home()
    assert sim.carriage_mm() == pytest.approx((199, 1), abs=0.01)


def test_close_halts_a_move():
    plotter, sim, _ = ready()
    plotter.start_move(-190, -90)
    plotter.close()
    assert (sim.moving, plotter.connected) == (False, False)


def test_homing_without_switches_names_the_cause():
    plotter, _, _ = build(switches_work=False)
    plotter.connect()
    with pytest.raises(PositionLost, match="found no switch"):
        plotter.home()


REPAIRABLE = {
    "garbled ok": lambda sim: sim.garble_ok(),
    "missing ok": lambda sim: sim.drop_ok(),
    "three bad oks": lambda sim: sim.garble_ok(3),
    "second ok": lambda sim: sim.incoming.extend([(b"ok", b"ok"), (b"ok", b"k")]),
    "lost line end": lambda sim: sim.outgoing.append((b"\n", b"")),
    "refused line": lambda sim: sim.outgoing.append((b"G53", b"G5")),
    "wrong digit in a report": lambda sim: sim.incoming.append((b"MPos:-30", b"MPos:-80")),
}


@pytest.mark.parametrize("firmware", FIRMWARES)
@pytest.mark.parametrize("fault", REPAIRABLE)
def test_noise_is_repaired(firmware, fault):
    plotter, sim, _ = ready(firmware=firmware)
    REPAIRABLE[fault](sim)
    plotter.move(-30, -40)
    assert sim.carriage_mm() == pytest.approx((170, 40), abs=0.01)
    plotter.move(-31, -40)
    assert plotter.recoveries == 1


def test_a_missing_ok_while_connecting_or_homing_is_repaired():
    plotter, sim, _ = build()
    sim.drop_ok(2)
    sim.incoming.append((b"$130=200", b"$130=20"))
    assert plotter.connect().travel_mm == (200, 100)
    sim.garble_ok()
    plotter.home()
    assert sim.carriage_mm() == pytest.approx((199, 1), abs=0.01)


def test_a_move_that_is_always_refused_leaves_the_position_trusted():
    plotter, sim, _ = ready()
    sim.outgoing += [(b"G53", b"G5")] * 3
    with pytest.raises(MoveFailed):
        plotter.move(-30, -40)
    assert plotter.position() == (-1, -1)


def test_a_short_hold_is_waited_out_and_a_long_one_fails_the_move():
    plotter, sim, clock = ready()
    sim.schedule(clock.now() + 0.3, sim.press_hold)
    sim.schedule(clock.now() + 8, sim.press_resume)
    plotter.move(-100, -1)
    sim.schedule(clock.now() + 0.3, sim.press_hold)
    with pytest.raises(MoveFailed, match="Hold"):
        plotter.move(-1, -1)
    plotter.move(-1, -1)
    assert sim.carriage_mm() == pytest.approx((199, 1), abs=0.01)


@given(
    st.sampled_from(["reboot", "unplug", "trip_limit"]),
    st.floats(-3, 0.9),
    st.sampled_from(FIRMWARES),
    st.booleans(),
    st.booleans(),
)
def test_a_lost_position_is_never_missed(fault, delay, firmware, homing, damaged_banner):
    plotter, sim, clock = ready(firmware=firmware, homing=homing, start_mm=(150, 10))
    plotter.move(-5, -5)
    sim.incoming += [(b"Grbl", b"G*bl")] * damaged_banner
    sim.schedule(clock.now() + 3 + delay, getattr(sim, fault))
    clock.sleep(3)
    with pytest.raises(PositionLost):
        plotter.move(-60, -5)
    clock.sleep(0.1)
    assert (sim.moving, plotter.connected, plotter.bounds) == (False, False, None)
    sim.replug()
    if plotter.connect().can_home:
        plotter.home()
    before, (x, y) = sim.carriage_mm(), plotter.position()
    plotter.move(x - 2, y - 3)
    assert sim.carriage_mm() == pytest.approx((before[0] - 2, before[1] + 3), abs=0.02)


def test_a_restart_with_an_unknown_greeting_is_caught_before_the_head_moves():
    plotter, sim, clock = ready(homing=False)
    plotter.move(5, -5)
    sim.incoming.append((b"Grbl 1.1h ['$' for help]", b"Engraver ready"))
    sim.reboot()
    clock.sleep(3)
    with pytest.raises(PositionLost):
        plotter.move(6, -5)
    assert sim.carriage_mm() == pytest.approx((15, 15))


def test_a_runaway_is_slow_and_is_halted():
    plotter, sim, _ = ready(homing=False)
    sim.outgoing.append((b"X1.000", b"X1000"))
    with pytest.raises(PositionLost):
        plotter.move(1, 0)
    assert not sim.moving
    assert sim.carriage_mm()[0] < 10 + 30


def test_an_unlock_is_not_taken_for_homing_nor_a_damaged_report_for_a_setting():
    plotter, sim, _ = build()
    plotter.connect()
    sim.outgoing.append((b"$H", b"$X"))
    sim.incoming.append((b"MPos", b"MPms"))
    plotter.home()
    assert sim.carriage_mm() == pytest.approx((199, 1), abs=0.01)


def test_a_damaged_target_is_caught():
    plotter, sim, _ = ready()
    sim.outgoing.append((b"X-30", b"X-38"))
    with pytest.raises(PositionLost, match=r"X-38\.00"):
        plotter.move(-30, -40)


@pytest.mark.parametrize("left_over", [b"G1 X90 F300\n", b"G1 X5", b"M3 S900\n", b"!", b"G20 G91\n"])
def test_connects_to_a_board_that_does_not_reboot(left_over):
    plotter, sim, clock = build(firmware="grblHAL", homing=False)
    sim.open()
    clock.sleep(1)
    sim.write(left_over)
    clock.sleep(0.1)
    plotter.connect()
    assert (sim.moving, sim.laser_on) == (False, False)
    plotter.move(3, -4)
    assert sim.carriage_mm() == pytest.approx((13, 14), abs=0.02)


@pytest.mark.parametrize("homing", [True, False])
@pytest.mark.parametrize("line", ["M3 S500", "M3 S500 G1 X100 F300"])
def test_a_dangerous_startup_line_is_undone_and_refused(line, homing):
    plotter, sim, _ = build(startup_line=line, homing=homing)
    with pytest.raises(PlotterError, match=r"M3S500.*\$N0="):
        plotter.connect()
    assert (sim.moving, sim.laser_on, plotter.connected) == (False, False, False)


@pytest.mark.parametrize("chatter", [b"", b"$GPGGA,1,2\r\n", b"\xff\xfe"])
def test_another_device_on_the_port_is_sent_no_line(chatter):
    plotter, sim, clock = build()
    sim.read = lambda timeout: clock.sleep(0.05 if chatter else timeout) or chatter
    with pytest.raises(PlotterError, match="answers as a GRBL"):
        plotter.connect()
    assert set(sim.written) == {b"?", b"\x18"}
    assert clock.now() < 30
