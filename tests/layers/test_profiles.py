import msgspec
import numpy as np
import pytest

from hsbox.devices.nirscan.protocol import Command, Outcome
from hsbox.errors import InputError, Stopped
from hsbox.formats.nirscan.config import check_config, paper_config, parse_config
from hsbox.formats.nirscan.decode import decode_many
from hsbox.job import Job
from hsbox.layers.acquisition import Acquisition, brightness, to_spectra
from hsbox.layers.profiles import PROFILES, choose_acquisition, seconds_per_point_range
from hsbox.layers.recipes import FULL, PAPER, PLAIN, WIDE
from hsbox.sim.nirscan.device import VirtualSpectrometer
from hsbox.sim.nirscan.optics import Detector
from hsbox.sim.sample import blank_sample, image_sample
from tests.sim.nirscan.bench import Bench

SIZE = (60, 20)
SPOTS = [(x, 10) for x in range(5, 60, 10)]


def stack(layers, **options):
    return Bench(blank_sample(SIZE, layers=layers, **options))


def choose(bench, profile="auto", job=None, **options):
    job = job or Job()
    return choose_acquisition(profile, bench.spectrometer, bench.clock, SPOTS, bench.move_to, job=job, **options)


def test_every_recipe_is_valid_short_and_quieter_than_the_one_before():
    for family in (*WIDE, FULL, PLAIN):
        for recipe in family.recipes:
            check_config(recipe.config)
            assert recipe.seconds < 2.1
        assert (np.diff([recipe.relative_noise for recipe in family.recipes]) < 0).all()


def test_paper_is_the_prototype_s_acquisition_and_decoding():
    bench = stack(15)
    chosen = choose(bench, "paper")
    assert (chosen.config, chosen.gain, chosen.scans_per_point, chosen.overlap) == (paper_config(3), 64, 1, False)
    raws = bench.raws(2)
    assert np.array_equal(to_spectra(chosen, raws)[1], decode_many(raws)[1])


@pytest.mark.parametrize("profile", PROFILES)
def test_the_promised_level_noise_and_time_are_those_of_the_scan(profile):
    bench = stack(14)
    chosen = choose(bench, profile)
    assert msgspec.json.decode(msgspec.json.encode(chosen), type=Acquisition) == chosen
    levels = brightness(chosen, bench.raws(100))
    assert levels.mean() == pytest.approx(chosen.level, rel=0.2)
    assert levels.std() == pytest.approx(chosen.noise, rel=0.3)
    least, most = seconds_per_point_range(profile)
    assert least - 0.02 < chosen.seconds_per_point < most + 0.02


def test_auto_spends_time_only_where_it_is_needed():
    easy, middling, hard = (choose(stack(layers)).seconds_per_point for layers in (5, 13, 20))
    assert easy < 0.17 < middling < hard < PAPER.seconds


def test_wide_bands_have_several_times_the_paper_s_signal_to_noise():
    bench = stack(15)
    paper, auto = (brightness(choose(bench, profile), bench.raws(100)) for profile in ("paper", "auto"))
    assert auto.mean() / auto.std() > 3.5 * paper.mean() / paper.std()


def test_the_bands_go_where_the_material_passes_light():
    lit = choose(stack(28, material="vinyl-red")).config.sections[1]
    assert lit.start_nm < 1500 < lit.end_nm


@pytest.mark.parametrize(("full_spectrum", "bands"), [(False, 7), (True, 228)])
def test_spectra_leave_out_dark_patterns_and_do_not_depend_on_gain(full_spectrum, bands):
    bench = stack(2)
    chosen = choose(bench, full_spectrum=full_spectrum)
    wavelengths, high = to_spectra(chosen, bench.raws(1))
    bench.spectrometer.set_gain(4)
    _, low = to_spectra(msgspec.structs.replace(chosen, gain=4), bench.raws(1))
    assert len(wavelengths) == bands
    assert (np.diff(wavelengths) > 0).all()
    assert np.abs(low - high).mean() < 0.03 * high.mean()


@pytest.mark.parametrize("holes", [1, 4])
@pytest.mark.parametrize("profile", ["paper", "auto"])
def test_holes_among_the_spots_spoil_neither_gain_nor_dwell(profile, holes):
    sample = blank_sample(SIZE, layers=15)
    whole = choose(Bench(sample), profile)
    for spot in SPOTS[:holes]:
        sample = sample.with_hole(spot, 5)
    holed = choose(Bench(sample), profile)
    assert (holed.gain, holed.config) == (64, whole.config)
    assert holed.level == pytest.approx(whole.level, rel=0.3)


def test_the_level_is_that_of_paper_not_of_ink():
    inked = choose(Bench(image_sample([[1, 0, 1, 1, 0, 1]], SIZE, layers=12)))
    assert inked.level == pytest.approx(choose(stack(12)).level, rel=0.2)


@pytest.mark.parametrize("profile", ["paper", "auto"])
def test_the_open_beam_gets_a_gain_that_does_not_clip(profile):
    bench = stack(0)
    assert choose(bench, profile).gain == 1
    assert not bench.spectrometer.scan().saturated


def test_no_light_is_said_so_without_blaming_the_device():
    job = Job()
    assert "no light" in choose(stack(1, material="copper"), job=job).quality
    assert not job.notices


@pytest.mark.parametrize("dwell_s", [0.5, 3, 30])
def test_a_dwell_is_used_up_but_not_exceeded(dwell_s):
    assert 0.75 * dwell_s < choose(stack(8), dwell_s=dwell_s).seconds_per_point <= dwell_s


class WithoutSlew(VirtualSpectrometer):
    def _execute(self, firmware, request):
        applying = request.body[:2] == Command.APPLY_CONFIG.code.to_bytes(2, "little")
        if applying and parse_config(request.body[2:]).slew:
            return Outcome.ERROR, b""
        return super()._execute(firmware, request)


def test_a_unit_that_refuses_slew_configs_takes_plain_spectra():
    job = Job()
    chosen = choose(Bench(blank_sample(SIZE), unit=WithoutSlew), job=job)
    assert not chosen.config.slew
    assert "plain spectra" in job.notices[0].text


@pytest.mark.parametrize(
    "spoil",
    [
        lambda adc, shown, rng: adc + 20_000 * (shown.lit.sum(axis=1) > 10),
        lambda adc, shown, rng: adc // 10,
        lambda adc, shown, rng: adc + rng.normal(0, 3000, len(adc)),
    ],
    ids=["offset", "lost light", "noise"],
)
def test_long_exposures_that_misbehave_are_not_chosen(monkeypatch, spoil):
    measure, rng = Detector.measure, np.random.default_rng(0)

    def spoiled(self, shown, start, gain):
        adc, clipped = measure(self, shown, start, gain)
        return (spoil(adc, shown, rng).astype(np.int32) if shown.exposure_us.max() > 635 else adc), clipped

    monkeypatch.setattr(Detector, "measure", spoiled)
    assert all(section.exposure == 0 for section in choose(stack(11)).config.sections)


def test_failed_scans_in_the_probe_are_retried():
    bench = stack(12)
    bench.unit.inject("failed", 2)
    assert choose(bench).config.name == "hsbox wide"


def test_the_caller_may_rest_the_lamp_or_stop_and_the_lamp_is_then_off():
    bench, job = stack(12), Job()
    assert choose(bench, before_scan=lambda _: bench.spectrometer.lamp_off()).signal_to_noise > 20
    with pytest.raises(Stopped):
        choose(bench, job=job, before_scan=lambda _: job.stop())
    assert not bench.unit.lamp_lit


@pytest.mark.parametrize("options", [{"profile": "slow"}, {"dwell_s": 0}, {"dwell_s": float("nan")}])
def test_bad_options_are_refused_before_the_lamp_is_lit(options):
    bench = stack(12)
    with pytest.raises(InputError):
        choose(bench, **options)
    assert bench.world.lamp_seconds == 0
