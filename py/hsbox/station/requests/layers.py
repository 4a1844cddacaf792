"""Requests that move the plotter or use the spectrometer. Lengths are mm along the picture's axes."""

from typing import Annotated

from msgspec import Meta

from hsbox.config import Length, Method, Offset, Profile, Step
from hsbox.station.requests.base import StrictRequest


class Scan(StrictRequest, frozen=True, kw_only=True, tag="scan"):
    size_mm: tuple[Length, Length]
    step_mm: Step = 1.0
    # None is the bed's corner on a plotter that homes, and where the head stands on one that cannot.
    origin_mm: tuple[Offset, Offset] | None = None
    profile: Profile = "auto"
    dwell_s: Annotated[float, Meta(gt=0, le=3600)] | None = None
    full_spectrum: bool = False
    method: Method = "best"
    name: str = ""
    confirm_origin: bool = False  # the user has said yes in advance
    unattended: bool = False  # nobody can be asked, as after a press of the button


class Resume(StrictRequest, frozen=True, kw_only=True, tag="resume"):
    run: str  # the run's folder
    add_pass: bool = False  # go over a finished run once more
    method: Method | None = None
    confirm_origin: bool = False


class Jog(StrictRequest, frozen=True, kw_only=True, tag="jog"):
    """Home, move, trace and look, in that order. With nothing set, it only reports where the head is."""

    home: bool = False
    to_mm: tuple[Offset, Offset] | None = None
    by_mm: tuple[Offset, Offset] | None = None
    # Go slowly round a region of this size, lamp off. On a plotter with no switches, that confirms the region.
    trace_mm: tuple[Length, Length] | None = None
    confirm_origin: bool = False
    look: bool = False  # light the lamp for one spectrum


class Setup(StrictRequest, frozen=True, kw_only=True, tag="setup"):
    pass


Request = Scan | Resume | Jog | Setup
