"""Assembling the devices, real or virtual."""

import contextlib
import functools
import socket
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from hsbox.clock import Clock, SystemClock
from hsbox.config import AxesConfig, Config, Home
from hsbox.errors import HsboxError, StationError
from hsbox.job import Job
from hsbox.runs.folder import RunStore
from hsbox.station.requests.simulation import Simulation

if TYPE_CHECKING:
    from hsbox.devices.camera.interface import Bench, Camera
    from hsbox.devices.nirscan.channel import Link
    from hsbox.devices.nirscan.driver import Spectrometer
    from hsbox.layers.acquisition import Acquisition
    from hsbox.layers.scan.stage import Stage
    from hsbox.station.virtual import VirtualDevices

_HARDWARE_LOCK = "\0hsbox-hardware"  # an abstract socket name: machine-wide, and gone with its process


class Rig:
    """Opens each device when a job first asks for it. The plotter then stays open; the rest last for one job."""

    def __init__(self, home: Home, config: Config, simulation: Simulation | None) -> None:
        self.home = home
        self.config = config
        self.runs = RunStore(home.runs)
        self.clock: Clock = SystemClock()
        self.virtual: VirtualDevices | None = None
        self._real_plotter = simulation is None or simulation.plotter_port is not None
        if simulation is not None:
            from hsbox.station.virtual import VirtualDevices as Devices

            self.virtual = Devices(simulation)
            self.clock = self.virtual.clock
        self.lamp_in_doubt = False  # the spectrometer went out of reach with its lamp lit
        self.last_look: Acquisition | None = None  # how the last single spectrum was taken
        self._kept_awake = False
        self._stage: Stage | None = None
        self._spectrometer: Spectrometer | None = None
        self._camera: Camera | None = None
        self._bench: Bench | None = None
        self._closers: list[Callable[[], Any]] = []
        self._lock: socket.socket | None = None

    @property
    def simulation(self) -> Simulation | None:
        return self.virtual.options if self.virtual else None

    @property
    def simulated(self) -> bool:
        return self.virtual is not None

    @property
    def holds_hardware(self) -> bool:
        """Whether closing would lose a real plotter's position."""
        return self._real_plotter and self._stage is not None and self._stage.plotter.connected

    @property
    def axes(self) -> AxesConfig:
        """The stored axes describe the user's plotter, not the virtual one."""
        return self.config.axes if self._real_plotter or self.virtual is None else self.virtual.axes

    def stage(self, job: Job, axes: AxesConfig | None = None) -> "Stage":
        from hsbox.devices.grbl.driver import Plotter
        from hsbox.devices.grbl.link import SerialLink, choose_port
        from hsbox.layers.scan.stage import Stage

        connected = self._stage is not None and self._stage.still_connected(job)
        if self.virtual is not None and not self._real_plotter:
            self._stage = self._stage or Stage(Plotter(self.virtual.plotter, self.clock), self.clock)
        elif self._stage is None or not connected:  # after a replug, the port may have another name
            port = self.simulation.plotter_port if self.simulation else choose_port(self.config.plotter.port)
            self._claim_hardware()
            self._stage = Stage(Plotter(SerialLink(port or ""), self.clock), self.clock)
            if self.virtual is not None:
                self.virtual.holds = None  # its world followed the old stage
        self._stage.attend(job, self.config.plotter, axes or self.axes)
        return self._stage

    def spectrometer(self, tap: "Callable[[Link], Link]" = lambda link: link) -> "Spectrometer":
        """The spectrometer, open and with its lamp off. `tap` can listen in on its link."""
        from hsbox.devices.nirscan.driver import Spectrometer
        from hsbox.devices.nirscan.hid import HidLink, attached_units

        if self._spectrometer is None:
            if self.virtual is None and attached_units():
                self._claim_hardware()
            link = self.virtual.spectrometer if self.virtual else HidLink(self.config.spectrometer.serial)
            self._spectrometer = Spectrometer(tap(link), self.clock)
            self._closers.append(functools.partial(self._close_spectrometer, self._spectrometer))
            self._spectrometer.open()
            self.lamp_in_doubt, self._kept_awake = False, True
        return self._spectrometer

    def camera(self) -> "Camera":
        from hsbox.devices.camera.picamera import open_camera

        if self._camera is None:
            if self.virtual is not None:
                self._camera, self._bench = self.virtual.camera()
            else:
                self._camera = open_camera(self.config.camera.index)
            self._closers.append(self._camera.close)
        return self._camera

    def bench(self) -> "Bench | None":
        """What stands in for the user's hands in front of a virtual camera; None for a real one."""
        self.camera()
        return self._bench

    def put_out_lamp(self) -> None:
        """Safe from any thread."""
        spectrometer = self._spectrometer
        if spectrometer is not None and spectrometer.lamp_lit:
            with contextlib.suppress(HsboxError):
                spectrometer.lamp_off()

    def tend_spectrometer(self) -> None:
        """Between jobs: if a unit is there, put out its lamp and keep it from hibernating."""
        with contextlib.suppress(HsboxError):
            self.spectrometer()
        self.release()

    def release(self) -> None:
        """End a job: head still, lamp off, camera closed. One step's failure does not skip the others."""
        with contextlib.ExitStack() as steps:
            if not self.holds_hardware:
                steps.callback(self._release_hardware)
            while self._closers:
                steps.callback(self._closers.pop(0))
            self._spectrometer = self._camera = self._bench = None
            if self._stage is not None:
                with contextlib.suppress(HsboxError):  # the driver has then let go of the position
                    self._stage.plotter.stop()

    def close(self) -> None:
        if self._stage is not None:
            self._stage.plotter.close()
        self.release()
        if self._kept_awake:
            with contextlib.suppress(HsboxError):
                self.spectrometer().close()  # which lets it hibernate again
            self._closers.clear()
            self.release()
            self._kept_awake = False

    def _close_spectrometer(self, spectrometer: "Spectrometer") -> None:
        spectrometer.close(stay_awake=True)
        self.lamp_in_doubt |= spectrometer.lamp_in_doubt

    def _claim_hardware(self) -> None:
        """Keep a station with another home from the same devices."""
        if self._lock is None and sys.platform == "linux":
            lock = socket.socket(socket.AF_UNIX)
            try:
                lock.bind(_HARDWARE_LOCK)
            except OSError as error:
                lock.close()
                raise StationError(
                    "Another hsbox station on this computer has the hardware.",
                    "Use the same HSBOX_HOME as that one, or end it.",
                ) from error
            self._lock = lock

    def _release_hardware(self) -> None:
        if self._lock is not None:
            self._lock.close()
            self._lock = None
