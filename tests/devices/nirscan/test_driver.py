import numpy as np
import pytest

from hsbox.devices.nirscan.driver import Spectrometer
from hsbox.devices.nirscan.errors import ScanFailed, SpectrometerLost
from hsbox.errors import InputError
from hsbox.formats.nirscan.config import paper_config
from hsbox.formats.nirscan.scan import parse_scan
from hsbox.layers.recipes import FULL
from hsbox.sim.sample import blank_sample
from tests.sim.nirscan.bench import Bench


@pytest.fixture(params=[paper_config(), FULL.trial.config], ids=["hadamard", "slew"])
def bench(request):
    return Bench().light(request.param)


def test_a_reading_ends_at_its_last_sample():
    reading = Bench().light(paper_config(), gain=16).spectrometer.scan()
    scan = parse_scan(reading.raw)
    assert (scan.config, scan.header.pga, len(reading.raw)) == (paper_config(), 16, 245 + 4 * 246)
    assert not reading.saturated
    assert reading.temperature_c == pytest.approx(23, abs=0.5)


@pytest.mark.parametrize("earlier_scans", [0, 1])
@pytest.mark.parametrize(("fault", "cause"), [("failed", "did not stream"), ("stale", "previous scan|damaged data")])
def test_failed_and_stale_scans_are_caught_and_the_next_is_good(bench, fault, cause, earlier_scans):
    bench.raws(earlier_scans)
    bench.unit.inject(fault)
    with pytest.raises(ScanFailed, match=cause):
        bench.spectrometer.scan()
    assert not bench.spectrometer.scan().saturated


def test_old_samples_under_a_new_config_s_label_are_stale():
    bench = Bench().light(FULL.recipes[0].config)
    bench.raws(1)
    bench.light(FULL.recipes[1].config).unit.inject("stale")
    with pytest.raises(ScanFailed, match="previous scan"):
        bench.spectrometer.scan()


def test_saturation_is_flagged_on_that_scan_alone(bench):
    bench.world.place(blank_sample((20, 20), layers=8).with_hole((5, 5), 4), (0, 0))
    flags = []
    for position in ((15, 15), (5, 5), (15, 15)):
        bench.move_to(position)
        flags.append(bench.spectrometer.scan().saturated)
    assert flags == [False, True, False]


def test_an_unplugged_unit_is_lost_until_it_is_opened_again(bench):
    bench.spectrometer.start()
    bench.unit.unplug()
    with pytest.raises(SpectrometerLost, match="USB cable"):
        bench.spectrometer.wait()
    bench.spectrometer.close()
    with pytest.raises(SpectrometerLost):
        bench.spectrometer.open()
    bench.unit.replug()
    bench.spectrometer.open()
    assert parse_scan(bench.light(paper_config(), 8).raws(1)[0]).header.pga == 8


def test_a_phone_is_named_as_the_cause(bench):
    bench.unit.phone_connected = True
    with pytest.raises(SpectrometerLost, match="phone"):
        bench.spectrometer.scan()


def test_the_unit_stays_awake_only_while_it_is_open(bench):
    bench.clock.sleep(3600)
    bench.spectrometer.scan()
    bench.spectrometer.close()
    bench.clock.sleep(3600)
    with pytest.raises(SpectrometerLost):
        bench.spectrometer.open()


def test_the_lamp_goes_out_on_closing_even_in_a_scan(bench):
    bench.spectrometer.start()
    bench.clock.sleep(0.1)
    assert bench.unit.lamp_lit
    bench.spectrometer.close()
    bench.spectrometer.close()
    assert not bench.unit.lamp_lit


def test_the_lamp_goes_out_even_if_a_reply_is_lost(bench, monkeypatch):
    read = bench.unit.read

    def lose_one(timeout_s):
        monkeypatch.setattr(bench.unit, "read", read)
        return b""

    monkeypatch.setattr(bench.unit, "read", lose_one)
    bench.spectrometer.lamp_off()
    assert not bench.unit.lamp_lit


def test_opening_clears_up_after_a_program_that_died_in_mid_request(bench):
    bench.unit.write(bytes.fromhex("40 07 9d 00 1e 02").ljust(64, b"\0"))
    with Spectrometer(bench.unit, bench.clock) as second:
        assert not bench.unit.lamp_lit
        assert second.identity.firmware == "2.1.0"


def test_scanning_never_lights_the_lamp_unasked(bench):
    bench.spectrometer.lamp_off()
    lit_for = bench.world.lamp_seconds
    with pytest.raises(ScanFailed, match="lamp is off"):
        bench.spectrometer.scan()
    dark = bench.spectrometer.scan_dark()
    assert np.ptp(parse_scan(dark.raw).adc) < 4000  # noise alone
    assert (dark.lamp_level, bench.world.lamp_seconds) == (0, lit_for)


def test_a_scan_that_never_ends_is_given_up(bench, monkeypatch):
    monkeypatch.setattr("hsbox.sim.nirscan.firmware._LAST_SENSORS_S", 1000)
    with pytest.raises(SpectrometerLost, match="never finished"):
        bench.spectrometer.scan()
    bench.spectrometer.close()
    assert not bench.unit.lamp_lit


def test_a_gain_that_would_fail_every_scan_is_refused_with_the_lamp_off():
    bench = Bench()
    with pytest.raises(InputError, match="gain 3"):
        bench.spectrometer.lamp_on(3)
    assert not bench.unit.lamp_lit
