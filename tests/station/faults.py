"""Everything that can go wrong in a scan, as (what happens, what the user then does)."""

import errno
from unittest import mock

from hsbox.runs import journal


def _nothing(devices):
    pass


def _world(**values):
    return lambda devices: vars(devices.world).update(values)


def _fill_disk(devices):
    encode = journal.encode_record

    def refuse_once(kind, payload):
        journal.encode_record = encode
        raise OSError(errno.ENOSPC, "No space left on device")

    journal.encode_record = refuse_once


def _jump_wall_clock(devices):
    devices.wall_clock = mock.patch("time.time", return_value=0.0)
    devices.wall_clock.start()


def _in_mid_move(name):
    return lambda devices: devices.plotter.schedule(devices.clock.now() + 0.05, getattr(devices.plotter, name))


FAULTS = {
    "plotter unplugged": (_in_mid_move("unplug"), lambda devices: devices.plotter.replug()),
    "controller reboot": (_in_mid_move("reboot"), _nothing),
    "limit alarm": (_in_mid_move("trip_limit"), _nothing),
    "garbled ok": (lambda devices: devices.plotter.garble_ok(), _nothing),
    "missing ok": (lambda devices: devices.plotter.drop_ok(), _nothing),
    "lost steps": (lambda devices: devices.plotter.lose_steps(2.0, 1.5), _nothing),
    "spectrometer unplugged": (
        lambda devices: devices.spectrometer.unplug(),
        lambda devices: devices.spectrometer.replug(),
    ),
    "USB glitch": (lambda devices: devices.spectrometer.drop_link(), _nothing),
    "hibernation": (lambda devices: devices.spectrometer.hibernate(), lambda devices: devices.spectrometer.replug()),
    "failed scan": (lambda devices: devices.spectrometer.inject("failed"), _nothing),
    "many failed scans": (lambda devices: devices.spectrometer.inject("failed", 4), _nothing),
    "stale scan": (lambda devices: devices.spectrometer.inject("stale"), _nothing),
    "saturated scan": (lambda devices: devices.spectrometer.inject("saturated"), _nothing),
    "dead lamp": (_world(lamp_strength=0.0), _world(lamp_strength=1.0)),
    "daylight": (_world(daylight=1.0), _world(daylight=0.0)),
    "overheating": (_world(ambient_c=70.0), _world(ambient_c=22.0)),
    "disk full": (_fill_disk, _nothing),
    "clock jump": (_jump_wall_clock, lambda devices: devices.wall_clock.stop()),
}
