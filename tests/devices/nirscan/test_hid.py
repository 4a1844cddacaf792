"""The USB link, over a stand-in for hidapi that leads to virtual units."""

from types import SimpleNamespace

import pytest

from hsbox.devices.nirscan import hid
from hsbox.devices.nirscan.driver import Spectrometer
from hsbox.devices.nirscan.errors import SpectrometerLost
from hsbox.formats.nirscan.config import paper_config
from tests.sim.nirscan.bench import Bench


@pytest.fixture
def attached(monkeypatch):
    """Units by path. None stands for one that we may not open."""
    units = {}

    class Device:
        def open_path(self, path):
            self.unit = units[path]
            if self.unit is None:
                raise OSError("open failed")
            self.unit.open()

        def write(self, data):
            assert (len(data), data[0]) == (65, 0)
            self.unit.write(data[1:])
            return len(data)

        def read(self, size, timeout_ms):
            assert timeout_ms > 0
            return list(self.unit.read(timeout_ms / 1000))

        def close(self):
            self.unit.close()

    library = SimpleNamespace(device=Device, enumerate=lambda vendor, product: [{"path": path} for path in units])
    monkeypatch.setattr(hid, "_hidapi", lambda: library)
    return units


def test_the_installed_hidapi_has_the_calls_that_we_use():
    assert all(hasattr(hid._hidapi().device, name) for name in ("open_path", "read", "write", "close"))


@pytest.mark.parametrize(("serial", "others"), [("", {}), ("VIRTUAL", {b"/dev/hidraw0": None})])
def test_a_scan_through_the_link(attached, serial, others):
    bench = Bench()
    attached |= others | {b"/dev/hidraw3": bench.unit}
    with Spectrometer(hid.HidLink(serial), bench.clock) as spectrometer:
        spectrometer.apply(paper_config())
        spectrometer.lamp_on(64)
        assert spectrometer.scan().lamp_level > 0
    assert not bench.unit.lamp_lit


def test_missing_forbidden_and_ambiguous_units_are_explained(attached):
    with pytest.raises(SpectrometerLost, match="No NIRscan Nano"):
        hid.HidLink().open()
    attached[b"/dev/hidraw0"] = None
    with pytest.raises(SpectrometerLost, match="udev"):
        hid.HidLink().open()
    attached[b"/dev/hidraw1"] = Bench().unit
    with pytest.raises(SpectrometerLost, match=r"VIRTUAL.*Set `serial`"):
        hid.HidLink().open()
