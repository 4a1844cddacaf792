"""Real pyserial, on a pseudo-terminal with the virtual controller at its far end."""

import os
import select
import threading
from types import SimpleNamespace

import pytest

from hsbox.clock import SystemClock
from hsbox.devices.grbl import link
from hsbox.devices.grbl.driver import Plotter
from hsbox.devices.grbl.errors import PlotterError, PositionLost
from hsbox.sim.grbl.machine import Machine
from hsbox.sim.grbl.plotter import VirtualPlotter


def relay(master, sim, unplugged):
    while not unplugged.is_set():
        if select.select([master], [], [], 0.002)[0]:
            sim.write(os.read(master, 256))
        while data := sim.read(0):
            os.write(master, data)
    os.close(master)


def test_moves_and_notices_unplugging_through_a_pty():
    master, slave = os.openpty()
    sim, unplugged = VirtualPlotter(SystemClock(), Machine(homing=False), bootloader_s=0.3), threading.Event()
    sim.open()
    far_end = threading.Thread(target=relay, args=(master, sim, unplugged))
    far_end.start()
    plotter = Plotter(link.SerialLink(os.ttyname(slave)), SystemClock())
    try:
        assert plotter.connect().firmware == "Grbl 1.1h"
        with pytest.raises(PlotterError, match="program that is using it"):
            link.SerialLink(os.ttyname(slave)).open()
        plotter.move(2, -1)
    finally:
        unplugged.set()
        far_end.join()
        os.close(slave)
    assert sim.carriage_mm() == pytest.approx((12, 11))
    with pytest.raises(PositionLost, match="unplugged"):
        plotter.move(0, 0)


@pytest.mark.parametrize("exists", [True, False])
def test_a_wrong_port_is_named(tmp_path, exists):
    if exists:
        (tmp_path / "tty").touch()
    with pytest.raises(PlotterError, match=r"tty: .*plotter\.port"):
        link.SerialLink(str(tmp_path / "tty")).open()


def test_a_port_is_chosen_only_when_there_is_no_doubt(monkeypatch):
    ports = [SimpleNamespace(device="/dev/ttyAMA0", vid=None, pid=None)]
    monkeypatch.setattr(link.list_ports, "comports", lambda: ports)
    with pytest.raises(PlotterError, match="No plotter"):
        link.choose_port(None)
    ports.append(SimpleNamespace(device="/dev/ttyUSB0", vid=0x1A86, pid=0x7523))
    assert link.choose_port(None) == "/dev/ttyUSB0"
    ports.append(SimpleNamespace(device="/dev/ttyACM0", vid=0x2341, pid=0x0043))
    with pytest.raises(PlotterError, match=r"ttyACM0 \(Arduino Uno\), /dev/ttyUSB0"):
        link.choose_port(None)
    assert link.choose_port("/dev/mine") == "/dev/mine"
