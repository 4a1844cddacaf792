"""Whether a stack of known materials can be read through, estimated from the built-in table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from hsbox.errors import InputError
from hsbox.physics.materials import MAX_ABSORBANCE, Material, ink_transmittance, material

_MARGINAL_ABSORBANCE = 5.6  # 18 pages of copy paper, where bold text needs the deep profile
_LAYERS = re.compile(r"(?:(?P<count>\d{1,6}(?:[.,]\d+)?) *(?P<mm>mm)? *[x*:\N{MULTIPLICATION SIGN}]? *)?(?P<name>\D+)")


@dataclass(frozen=True)
class Outlook:
    answer: Literal["yes", "marginal", "no"]
    reason: str
    absorbance: float | None
    thickness_mm: float


def parse_layers(text: str) -> tuple[Material, float]:
    """A material and its thickness in mm, from "12xpaper", "3mm:pvc" or "pvc"."""
    match = _LAYERS.fullmatch(text.strip().lower())
    if match is None:
        raise InputError(f"{text!r} is not a part of a stack.", "Write it like 12xpaper or 3mm:pla-white.")
    found, amount = material(match["name"]), float((match["count"] or "1").replace(",", "."))
    return found, amount if match["mm"] else amount * found.layer_mm


def outlook(parts: Sequence[tuple[Material, float]], ink: str = "toner") -> Outlook:
    """Judge (material, mm) parts. Their slopes add; the loss to scattering, the intercept, is paid once."""
    parts = [(part, mm) for part, mm in parts if mm > 0]
    thickness = sum(mm for _, mm in parts)
    passes = ink_transmittance(ink)
    if opaque := [part.description for part, _ in parts if part.opaque]:
        return Outlook("no", f"{opaque[0]} lets no measurable light through.", None, thickness)
    absorbance = max((part.intercept for part, _ in parts), default=0.0)
    absorbance += sum((part.absorbance_per_mm or 0) * mm for part, mm in parts)
    figure = f"The absorbance is about {absorbance:.1f}, and the paper's scanner measures up to {MAX_ABSORBANCE:g}."
    if passes == 1:
        return Outlook("no", f"{ink.capitalize()} ink is invisible in the near infrared.", absorbance, thickness)
    if absorbance <= MAX_ABSORBANCE + 1e-9:
        return Outlook("yes", figure, absorbance, thickness)
    if absorbance <= _MARGINAL_ABSORBANCE:
        return Outlook("marginal", f"{figure} Try bold writing with --profile deep.", absorbance, thickness)
    return Outlook("no", figure, absorbance, thickness)
