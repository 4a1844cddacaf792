import numpy as np
import pytest

from hsbox.devices.nirscan.channel import Channel
from hsbox.devices.nirscan.protocol import SCANNING, Command, to_reports
from hsbox.formats.nirscan.config import Kind, ScanConfig, Section, paper_config
from hsbox.formats.nirscan.decode import decode_many, split_blacks
from hsbox.formats.nirscan.scan import parse_scan
from hsbox.layers.acquisition import Acquisition, brightness
from hsbox.layers.extract import extract
from hsbox.physics.cube import Cube
from hsbox.physics.detector import stack_spectrum
from hsbox.physics.materials import MATERIALS
from hsbox.sim.nirscan.optics import DARK_DRIFT, DARK_MEMORY_S, STRAY_SHARE
from hsbox.sim.sample import blank_sample, text_sample
from tests.sim.nirscan.bench import Bench

PAPER = Acquisition("paper", paper_config(), 64)


def column(width=6, repeats=1):
    return ScanConfig("column", (Section(Kind.COLUMN, width, 900, 1700, 228),), repeats)


def blacks(scan):
    return split_blacks(scan, scan.adc[None])[1][0]


def test_the_paper_s_settings_match_the_real_scan():
    bench = Bench(text_sample("EUREKA", (78, 18), layers=15)).light(paper_config())
    wavelengths, counts = decode_many(bench.raster(18, 78))
    cube = Cube(counts.reshape(18, 78, -1).astype(np.float32), wavelengths)
    for method, real in (("raw", 0.385), ("smoothed", 0.403), ("paper", 0.504)):
        result = extract(cube, method)
        assert result.mean_difference == pytest.approx(real, abs=0.03)
    truth = bench.world.truth((0, 0), 1, 18, 78)
    assert np.corrcoef(result.image.ravel(), truth.ravel())[0, 1] == pytest.approx(0.84, abs=0.05)


@pytest.mark.parametrize(("config", "width"), [(column(), 6), (column(18), 18), (paper_config(), 6)])
def test_light_is_summed_over_the_lit_columns(config, width):
    bench = Bench(blank_sample((20, 20), layers=1, material="pla-white")).light(config, gain=32)
    wavelengths, counts = decode_many(bench.raws(9))
    expected = stack_spectrum(wavelengths, MATERIALS["pla-white"], 1) * width / 6 / 2
    assert np.abs(counts.mean(axis=0) - expected).max() < 0.04 * expected.max()


@pytest.mark.parametrize(("config", "noise"), [(column(repeats=6), 204), (paper_config(6), 46)])
def test_noise_is_that_of_real_files(config, noise):
    counts = decode_many(Bench(blank_sample((20, 20), layers=30)).light(config).raws(20))[1]
    assert counts.std() == pytest.approx(noise, rel=0.08)


def test_stray_light_and_dark_drift_are_sized_from_real_black_samples(shared):
    scans = {path.stem: parse_scan(path.read_bytes()) for path in (shared / "data/nirscan/dat").glob("*.dat")}
    for name, scan in scans.items():
        counts = decode_many([(shared / f"data/nirscan/dat/{name}.dat").read_bytes()])[1][0]
        all_mirrors = counts.sum() * 3.2 / 6  # points are 6 columns wide and 3.2 apart
        assert blacks(scan).mean() / all_mirrors == pytest.approx(STRAY_SHARE, rel=0.25)
    change_in_14_s = abs(blacks(scans["hadamard_juice_2"]).mean() - blacks(scans["hadamard_juice_1"]).mean())
    assert DARK_DRIFT * np.sqrt(2 * 14 / DARK_MEMORY_S) == pytest.approx(change_in_14_s, rel=0.05)


def test_the_dark_level_wanders_by_that_much():
    bench = Bench(blank_sample((20, 20), layers=30)).light(paper_config(60))  # 13 s a scan
    levels = [blacks(parse_scan(raw)).mean() for raw in bench.raws(150)]
    assert np.diff(levels).std() == pytest.approx(105, rel=0.2)  # a mean over each scan sees 0.82 of the change


@pytest.mark.parametrize(("config", "seconds"), [(column(repeats=6), 1.40 + 0.035), (column(), 0.36)])
def test_scans_take_their_documented_time(config, seconds):
    bench = Bench().light(config)
    began = bench.clock.now()
    bench.raws(10)
    assert (bench.clock.now() - began) / 10 == pytest.approx(seconds, abs=0.015)


def test_a_default_scan_lights_its_own_lamp_and_takes_as_long_as_a_real_one():
    bench = Bench()
    channel, began = Channel(bench.unit), bench.clock.now()
    channel.call(Command.START_SCAN, b"\0")
    assert bench.unit.lamp_lit
    while channel.call(Command.STATUS)[0] & SCANNING:
        bench.clock.sleep(0.01)
    assert 2.4 < bench.clock.now() - began < 2.7
    assert not bench.unit.lamp_lit


def test_unknown_commands_get_an_error_and_bad_headers_nothing():
    unit = Bench().unit
    unit.write(to_reports(0x40, 9, b"\x16\x02")[0])  # a read, sent as a write
    assert unit.read(1)[:4] == b"\x50\x09\0\0"
    unit.write(to_reports(0xC4, 9, b"\x16\x02")[0])
    assert unit.read(1) == b""


def test_a_head_that_moves_in_a_scan_smears_it():
    bench = Bench(blank_sample((20, 20), layers=4).with_flap([(10, 0), (20, 0), (20, 20), (10, 20)], 30))
    still = brightness(PAPER, [bench.light(paper_config()).raw_at((5, 10))])
    halfway = bench.clock.now() + 0.37
    bench.world.head = lambda time: (5 if time < halfway else 15, 10)
    assert brightness(PAPER, bench.raws(1)) == pytest.approx(still / 2, rel=0.2)


def test_the_seed_decides_the_noise():
    first, again, other = (Bench(seed=seed).light(paper_config()).raws(2) for seed in (1, 1, 2))
    assert first == again != other


def test_dead_lamp_daylight_and_heat():
    bench = Bench().light(paper_config())
    cold, lit = bench.spectrometer.temperature_c(), brightness(PAPER, bench.raws(1))[0]
    bench.clock.sleep(3600)
    assert bench.spectrometer.temperature_c() == pytest.approx(cold + 12, abs=0.2)
    bench.world.lamp_strength, bench.world.ambient_c = 0.0, 60
    reading = bench.spectrometer.scan()
    assert (reading.lamp_level, round(reading.temperature_c)) == (0, 72)
    assert abs(brightness(PAPER, [reading.raw])[0]) < lit / 20
    bench.world.daylight = 1
    assert brightness(PAPER, [bench.spectrometer.scan_dark().raw])[0] > lit
