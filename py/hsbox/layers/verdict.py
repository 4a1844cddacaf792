"""What a scan shows, in words: the Rust core's finding, its reason and what to try."""

from dataclasses import asdict, dataclass
from typing import Literal

from hsbox import _core

Kind = Literal["writing", "structure", "no_light", "saturated", "no_ink", "too_few_points"]

# Below this signal to noise in a square millimetre, even a bold word may be missed.
_DIM = 1.0
_MOSTLY = 0.5

_WORDS: dict[Kind, tuple[str, str, str]] = {
    "writing": (
        "Writing found",
        "The scan has marks that noise, paper texture and folds do not explain.",
        "",
    ),
    "structure": (
        "Structure, but no writing",
        "The scan shows holes, or straight edges such as folds and flaps, and no marks besides.",
        "Flatten the sample and cover its holes, or scan another or a larger region.",
    ),
    "no_light": (
        "Too little light",
        "Too little light reaches the detector to tell whether there is writing.",
        "Check that the lamp is lit and under the head, then try `--profile deep` or fewer pages.",
    ),
    "saturated": (
        "Saturated",
        "The detector saturated at most points, so they hold no picture.",
        "Check that the sample covers the whole region and that no daylight gets in, or add blank pages.",
    ),
    "no_ink": (
        "No infrared-absorbing ink found",
        "Light gets through, but it shows nothing beyond noise and paper texture. "
        "There may still be writing: ballpoint and most dye inks are invisible here.",
        "Try another region, or `--profile deep` for fine or faint strokes.",
    ),
    "too_few_points": (
        "Too few points",
        "There are too few points to tell writing from noise.",
        "Scan at least 24 points.",
    ),
}


@dataclass(frozen=True)
class Verdict:
    """Whether a scan holds writing.

    Attributes:
        kind: only "writing" counts as content.
        headline: a short title.
        reason: why, in whole sentences.
        advice: what to try; empty when writing was found.
        p_value: an upper bound on the chance that bare paper shows as much contrast as this scan.
    """

    kind: Kind
    headline: str
    reason: str
    advice: str
    p_value: float

    def summary(self) -> dict[str, str | float]:
        """The fields, for JSON."""
        return asdict(self)


def judge(estimate: _core.Estimate | None, saturated_share: float, step_mm: float | None) -> Verdict:
    """The verdict on a scan. `estimate` is None if every point saturated."""
    kind = _kind(estimate, saturated_share, step_mm) if estimate else "saturated"
    return Verdict(kind, *_WORDS[kind], estimate.p_value if estimate else 1.0)


def _kind(estimate: _core.Estimate, saturated_share: float, step_mm: float | None) -> Kind:
    if estimate.finding != "writing" and saturated_share >= _MOSTLY:
        return "saturated"
    if estimate.finding != "nothing":
        return estimate.finding
    if saturated_share or estimate.hole_pixels:
        return "structure"
    return "no_light" if estimate.signal_to_noise / min(step_mm or 1.0, 1.0) < _DIM else "no_ink"
