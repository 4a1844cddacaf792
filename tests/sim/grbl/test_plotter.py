"""The physical side of the virtual plotter, which the controller's replies do not show."""

import pytest

from hsbox.devices.grbl.driver import Plotter
from hsbox.devices.grbl.errors import PositionLost
from hsbox.sim.clock import VirtualClock
from hsbox.sim.grbl.machine import Machine
from hsbox.sim.grbl.plotter import VirtualPlotter


def connected(**machine):
    clock = VirtualClock()
    sim = VirtualPlotter(clock, Machine(homing=False, start_mm=(50, 50), **machine))
    plotter = Plotter(sim, clock)
    plotter.connect()
    return plotter, sim, clock


@pytest.mark.parametrize(
    ("machine", "place"),
    [({}, (60, 47)), ({"flip_x": True}, (40, 47)), ({"flip_y": True}, (60, 53)), ({"swap_axes": True}, (53, 40))],
)
def test_axes_can_lie_any_way_on_the_bed(machine, place):
    plotter, sim, _ = connected(**machine)
    plotter.move(10, 3)
    assert sim.carriage_mm() == pytest.approx(place)


def test_backlash_parts_the_two_directions():
    plotter, sim, _ = connected(backlash_mm=(0.4, 0))
    places = []
    for x in (10, 20, 19.8, 10):
        plotter.move(x, 0)
        places.append(sim.carriage_mm()[0])
    assert places == pytest.approx([59.8, 69.8, 69.8, 60.2])


def test_the_past_of_a_move_can_be_asked_for():
    plotter, sim, clock = connected()
    start = clock.now()
    plotter.move(50, 0)
    assert [sim.carriage_mm(start + t)[0] for t in (0, 0.255, 0.505)] == pytest.approx([50, 56.25, 75], abs=0.1)


def test_lost_steps_and_a_stall_at_the_frame_show_only_on_the_bed():
    plotter, sim, clock = connected()
    sim.schedule(clock.now() + 0.1, lambda: sim.lose_steps(1.5, -2))
    plotter.move(10, 0)
    assert (sim.carriage_mm(), sim.crashed) == (pytest.approx((61.5, 48)), False)
    plotter.move(-100, 0)
    assert (plotter.position(), sim.carriage_mm(), sim.crashed) == ((-100, 0), pytest.approx((-2, 48)), True)


def test_a_hard_limit_stops_the_head_on_the_switch():
    plotter, sim, _ = connected(settings={21: 1})
    with pytest.raises(PositionLost, match="limit switch"):
        plotter.move(-100, 0)
    assert (sim.carriage_mm(), sim.crashed) == (pytest.approx((0, 50), abs=0.01), False)
