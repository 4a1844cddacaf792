"""Choosing how to measure a sample, by probing it. docs/profiles.md describes each profile."""

import contextlib
import math
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from hsbox.clock import Clock
from hsbox.devices.nirscan.driver import GAINS, Spectrometer
from hsbox.devices.nirscan.errors import CommandRefused, ScanFailed
from hsbox.errors import DeviceError, InputError
from hsbox.formats.nirscan.tpl import BlobError
from hsbox.job import Job
from hsbox.layers.acquisition import Acquisition
from hsbox.layers.probe import Probe, Trial
from hsbox.layers.recipes import FULL, PAPER, PLAIN, WIDE, Family, Recipe
from hsbox.physics.detector import FULL_SCALE, MAX_GAIN

MAX_DWELL_S = 3600.0

_Spot = TypeVar("_Spot")


class _Aim(NamedTuple):
    signal_to_noise: float
    max_seconds: float


# At 40 the paper's own texture is twice the noise, so more time would buy nothing.
# A later aim counts only if the earlier one falls short of it.
_AIMS = {
    "auto": (_Aim(40, 0.72),),
    "paper": (),
    "fast": (_Aim(20, 0.19),),
    "deep": (_Aim(40, 0.72), _Aim(15, 18.7)),
}
PROFILES = tuple(_AIMS)

_HOLE = 30  # times the light of the sample: more than two layers of ink can explain
_INK = 6  # times: the most that one layer of ink explains
_HEADROOM = 8  # every spot may have been on ink, and a signal that needs a lower gain has noise to spare
_SURVEY_SCANS = _CHECK_SCANS = 4
_DECISIVE, _CLEAR = 2.5, 1.5  # standard errors on each side: to win outright, and to win a run-off
_RUN_OFF_POINTS, _MAX_RUN_OFF_S = 10, 25.0  # for each of two families that the first trials leave level
_NOISE_SURPRISE = 1.6
_READABLE = 2.0
_UNUSABLE = (BlobError, CommandRefused, ScanFailed)
_QUALITIES = (
    (20, "a clear picture"),
    (6, "a good picture"),
    (_READABLE, "a grainy picture, in which bold writing is readable"),
    (1, "a faint picture, in which writing may not be readable"),
)


class _Choice(NamedTuple):
    family: Family
    recipe: Recipe
    scans: int
    trial: Trial  # of the family's trial recipe
    check: Trial  # of the chosen recipe

    @property
    def expected_noise(self) -> float:
        return self.trial.noise * self.recipe.relative_noise / self.family.trial.relative_noise


def seconds_per_point_range(profile: str) -> tuple[float, float]:
    """The least and the most time that a profile spends on a point, without motion."""
    aims = _aims(profile, None)
    return (WIDE[0].recipes[0].seconds, aims[-1].max_seconds) if aims else (PAPER.seconds, PAPER.seconds)


def choose_acquisition(
    profile: str,
    spectrometer: Spectrometer,
    clock: Clock,
    spots: Sequence[_Spot],
    move_to: Callable[[_Spot], object],
    *,
    dwell_s: float | None = None,
    full_spectrum: bool = False,
    job: Job,
    before_scan: Callable[[float], object] = lambda seconds: None,
) -> Acquisition:
    """Probe the sample at `spots`, and return with the lamp on and the chosen config and gain in force.

    `dwell_s` fixes the measuring time of a point. `full_spectrum` keeps all 228 bands. `before_scan` is told how
    long each scan will take; to spare the sample it may put the lamp out, or raise.
    """
    aims = _aims(profile, dwell_s)
    candidates = [] if profile == "paper" else [FULL] if full_spectrum else [*WIDE, FULL]
    probe = Probe(spectrometer, clock, job, before_scan)
    try:
        job.progress("Probing the sample")
        spot, brightest = _survey(probe, candidates, spots, move_to)
        move_to(spot)
        choice = _paper(probe, dwell_s) if profile == "paper" else _best(probe, candidates, aims, job)
        acquisition = _describe(profile, choice, _gain(choice.check.peak * brightest))
        spectrometer.apply(acquisition.config)
        spectrometer.lamp_on(acquisition.gain)
    except BaseException:
        with contextlib.suppress(DeviceError):
            spectrometer.lamp_off()
        raise
    return acquisition


def _aims(profile: str, dwell_s: float | None) -> tuple[_Aim, ...]:
    if profile not in _AIMS:
        raise InputError(f"There is no profile {profile!r}.", f"Choose one of: {', '.join(PROFILES)}.")
    if dwell_s is None:
        return _AIMS[profile]
    if not 0 < dwell_s <= MAX_DWELL_S:
        raise InputError(f"A dwell of {dwell_s:g} s is out of range.", f"Give more than 0 and at most {MAX_DWELL_S:g}.")
    return (_Aim(math.inf, dwell_s),)


def _survey(
    probe: Probe, candidates: Sequence[Family], spots: Sequence[_Spot], move_to: Callable[[_Spot], object]
) -> tuple[_Spot, float]:
    """A spot of bare sample, and how many times brighter the brightest spot that is no hole is."""

    def visit(family: Family) -> list[Trial]:
        trials = []
        for spot in spots:
            move_to(spot)
            trials.append(probe.measure(family.trial, 1, _SURVEY_SCANS if candidates else 1))
        return trials

    try:
        trials = visit(candidates[0] if candidates else PLAIN)
    except _UNUSABLE:
        trials = visit(PLAIN)
    floor = 3 * statistics.median(trial.noise for trial in trials)
    order = sorted(range(len(spots)), key=lambda i: trials[i].level)
    dim = trials[order[1 if len(order) > 3 else 0]].level  # the very dimmest may be under a clamp
    sample = [i for i in order if trials[i].level <= _HOLE * max(dim, floor)]
    typical = statistics.median_low(trials[i].level for i in sample)
    bare = [i for i in sample if trials[i].level <= _INK * max(typical, floor)]
    chosen = bare[-2 if len(bare) > 3 else -1]  # the very brightest may be at the rim of a hole
    return spots[chosen], max(trials[sample[-1]].peak / max(trials[chosen].peak, floor), 1.0)


def _paper(probe: Probe, dwell_s: float | None) -> _Choice:
    scans = max(int(dwell_s / PAPER.seconds), 1) if dwell_s else 1
    return _Choice(PLAIN, PAPER, scans, probe.measure(PLAIN.trial), probe.measure(PAPER, 1, 1))


def _best(probe: Probe, candidates: Sequence[Family], aims: Sequence[_Aim], job: Job) -> _Choice:
    """The family with the most signal to noise per second that passes its checks; else the plain spectrum."""
    plain = probe.measure(PLAIN.trial)
    trials = _sound_trials(probe, candidates, aims, plain)
    while trials:
        family = _winner(probe, trials, min(_RUN_OFF_POINTS * aims[-1].max_seconds, _MAX_RUN_OFF_S))
        trial = trials.pop(family)
        if plain.beats(trial, _DECISIVE):
            break
        with contextlib.suppress(*_UNUSABLE):
            choice = _try(probe, family, trial, aims)
            if choice.check.agrees_with(trial) and not choice.check.saturated:
                return choice
    if not plain.saturated:
        job.notice("Dark patterns and wide bands did not work well on this spectrometer, so it takes plain spectra.")
    return _try(probe, PLAIN, plain, aims)


def _sound_trials(
    probe: Probe, candidates: Sequence[Family], aims: Sequence[_Aim], plain: Trial
) -> dict[Family, Trial]:
    trials = {}
    for family in candidates:
        with contextlib.suppress(*_UNUSABLE):
            trial = probe.measure(family.trial)
            if not trial.saturated and (plain.saturated or trial.fits_spectrum(plain)):
                trials[family] = trial
                if aims[0].signal_to_noise < math.inf and _plan(family, trial, aims) == (WIDE[0].recipes[0], 1):
                    break  # nothing can be quicker
    return trials


def _winner(probe: Probe, trials: dict[Family, Trial], run_off_s: float) -> Family:
    """In faint light trials differ mostly by chance, so the first family stays unless another proves better."""
    first, challenger = next(iter(trials)), max(trials, key=lambda family: trials[family].rate())
    if challenger is first or trials[challenger].beats(trials[first], _DECISIVE):
        return challenger
    with contextlib.suppress(*_UNUSABLE):
        for family in (challenger, first):
            trials[family] = probe.measure(family.trial, most=round(run_off_s / family.trial.seconds))
        if trials[challenger].beats(trials[first], _CLEAR):
            return challenger
    return first


def _plan(family: Family, trial: Trial, aims: Sequence[_Aim]) -> tuple[Recipe, int]:
    """A recipe and a number of scans. Faint light is taken to be fainter still, as the probe cannot be sure."""
    signal = max(trial.level - trial.error, 0) / trial.noise * family.trial.relative_noise
    plans = [family.plan(signal / aim.signal_to_noise, aim.max_seconds) for aim in aims]
    return min(plans, key=lambda plan: plan[0].relative_noise / math.sqrt(plan[1]))


def _try(probe: Probe, family: Family, trial: Trial, aims: Sequence[_Aim]) -> _Choice:
    recipe, scans = _plan(family, trial, aims)
    return _Choice(family, recipe, scans, trial, probe.measure(recipe, most=_CHECK_SCANS))


def _gain(peak: float) -> int:
    return max((gain for gain in GAINS if peak * gain / MAX_GAIN * _HEADROOM <= FULL_SCALE), default=GAINS[0])


def _outlook(profile: str, signal_to_noise: float, error: float) -> str:
    remedy = "fewer layers" if profile == "deep" else "`--profile deep` or fewer layers"
    if signal_to_noise < 3 * error:
        if signal_to_noise + 2 * error >= _READABLE:
            return "The light is too faint for a short probe to measure: expect a grainy picture at best"
        return f"The probe saw little or no light through the sample, so there may be no picture: try {remedy}"
    words = next((words for least, words in _QUALITIES if signal_to_noise >= least), "no readable picture")
    outlook = f"Expect {words} (signal to noise {signal_to_noise:.{0 if signal_to_noise >= 10 else 1}f})"
    return outlook if signal_to_noise >= _READABLE else f"{outlook}: try {remedy}"


def _describe(profile: str, choice: _Choice, gain: int) -> Acquisition:
    trial, check = choice.trial, choice.check
    noise = check.noise if check.noise > _NOISE_SURPRISE * choice.expected_noise else choice.expected_noise
    weights = [trial.error**-2, len(check.raws) / noise**2]
    level = max(statistics.fmean([trial.level, check.level], weights), 0.0)
    per_count = math.sqrt(choice.scans) / noise
    seconds = check.seconds * choice.scans
    outlook = _outlook(profile, level * per_count, sum(weights) ** -0.5 * per_count)
    if check.saturated:
        outlook = "The detector saturates even at its lowest gain: check that the sample covers the region"
    return Acquisition(
        profile,
        choice.recipe.config,
        gain,
        choice.scans,
        choice.recipe.dark_sections,
        overlap=profile != "paper",
        seconds_per_point=seconds,
        level=level,
        noise=noise,
        signal_to_noise=level * per_count,
        quality=f"{outlook}. Measuring {choice.family.description} for {seconds:.2g} s a point at gain {gain}.",
    )
