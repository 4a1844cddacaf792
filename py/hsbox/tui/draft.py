"""The scan that the user is putting together."""

from dataclasses import dataclass, replace
from typing import Self, get_args

from msgspec import inspect

from hsbox.config import Length, Offset, PresetConfig, Profile, Step
from hsbox.layers.scan.plan import Place, Raster
from hsbox.tui.entry import Field

_STEPS_MM = (0.25, 0.5, 1.0, 1.5, 2.0, 3.0)
_DECIMALS = 3


@dataclass(frozen=True)
class Draft:
    """`corners` are any two opposite ones. `placed` says that the user, and not the preset, put them there."""

    corners: tuple[Place, Place]
    step_mm: float
    profile: Profile
    placed: bool = False

    @classmethod
    def of(cls, preset: PresetConfig) -> Self:
        return cls(_corners(preset.origin_mm, preset.size_mm), preset.step_mm, preset.profile)

    @property
    def origin_mm(self) -> Place:
        (x0, y0), (x1, y1) = self.corners
        return min(x0, x1), min(y0, y1)

    @property
    def size_mm(self) -> Place:
        (x0, y0), (x1, y1) = self.corners
        return round(abs(x1 - x0), _DECIMALS), round(abs(y1 - y0), _DECIMALS)

    def raster(self) -> Raster:
        """Raises `InputError` if the region has no point, or too many."""
        return Raster(self.origin_mm, self.size_mm, self.step_mm)

    def expected_seconds(self, seconds_per_mm_step: float | None) -> tuple[float, float]:
        from hsbox.layers.scan.session import expected_seconds

        return expected_seconds(self.raster(), self.profile, seconds_per_mm_step)

    def with_corner(self, which: int, place: Place) -> Self:
        return replace(self, corners=(self.corners[0], place) if which else (place, self.corners[1]), placed=True)

    def moved_to(self, origin_mm: Place) -> Self:
        return replace(self, corners=_corners(origin_mm, self.size_mm))

    def next_step(self) -> Self:
        return replace(self, step_mm=next((step for step in _STEPS_MM if step > self.step_mm), _STEPS_MM[0]))

    def next_profile(self) -> Self:
        profiles = get_args(Profile)
        return replace(self, profile=profiles[(profiles.index(self.profile) + 1) % len(profiles)])

    def fields(self) -> list[Field]:
        """The lines of a form, in the order of the arguments of `typed`."""
        labels = ("Width", "Height", "Left", "Top", "Step")
        values = (*self.size_mm, *self.origin_mm, self.step_mm)
        kinds = map(inspect.type_info, (Length, Length, Offset, Offset, Step))
        return [Field(*each) for each in zip(labels, values, kinds, strict=True)]

    def typed(self, width: float, height: float, left: float, top: float, step_mm: float) -> Self:
        placed = self.placed or (left, top) != self.origin_mm
        draft = replace(self, corners=_corners((left, top), (width, height)), step_mm=step_mm, placed=placed)
        draft.raster()
        return draft


def _corners(origin: Place, size: Place) -> tuple[Place, Place]:
    return origin, (round(origin[0] + size[0], _DECIMALS), round(origin[1] + size[1], _DECIMALS))
