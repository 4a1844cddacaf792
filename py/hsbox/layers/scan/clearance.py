"""Making sure, before a scan, that the head knows where it is and has room to move."""

from typing import Literal

from hsbox.devices.grbl.facts import Box
from hsbox.errors import InputError, SafetyError
from hsbox.job import Job
from hsbox.layers.scan.plan import Place
from hsbox.layers.scan.stage import SLACK_MM, Stage, clamp, describe_box

# How a plotter with no switches gets its confirmation: by asking, already given, or not at all (the button).
Consent = Literal["ask", "given", "none"]


def clear_region(
    stage: Stage, job: Job, origin: Place | None, size: Place, consent: Consent, rehome: bool = False
) -> Place:
    """Home, or have the user confirm the region, and return its origin. A region that cannot fit moves nothing."""
    if stage.can_home:
        origin = origin or (0.0, 0.0)
        _require_inside(_box(origin, size), stage.reach() or _box((0.0, 0.0), stage.travel_mm))
        # Motors that let go leave the head free to be pushed, and the controller cannot tell.
        if rehome or not stage.homed or not stage.plotter.facts.holds_motors:
            stage.home(job)
            _require_inside(_box(origin, size), stage.reach())  # hard limits take a little off the travel
        return origin
    _require_inside(_box((0.0, 0.0), size), _box((0.0, 0.0), stage.travel_mm))
    if consent == "none" and stage.confirmed is not None:
        origin = (stage.confirmed.x_min, stage.confirmed.y_min)
    origin = origin or stage.position()
    region = _box(origin, size)
    if stage.confirmed is None or not _holds(stage.confirmed, region):
        _confirm(stage, job, region, consent)
    stage.confine(region)
    return origin


def trace_outline(stage: Stage, job: Job, origin: Place, size: Place) -> None:
    """Go slowly round a region, so that the user can watch the gap under the head. The lamp must be off."""
    (left, top), (width, height) = origin, size
    corners = [(left, top), (left + width, top), (left + width, top + height), (left, top + height), (left, top)]
    for done, corner in enumerate(corners):
        job.checkpoint()
        job.progress("Tracing the outline", done, len(corners))
        stage.move(clamp(corner, stage.reach()), stage.settings.trace_mm_per_min)


def _confirm(stage: Stage, job: Job, region: Box, consent: Consent) -> None:
    origin, size = (region.x_min, region.y_min), (region.x_max - region.x_min, region.y_max - region.y_min)
    here = stage.position()
    right, down = origin[0] - here[0], origin[1] - here[1]
    corner = "under the head" if origin == here else f"{right:g} mm right of the head and {down:g} mm down"
    remedy = "Put the head over the region's top-left corner with `hsbox jog`, then run the scan with --confirm-origin."
    if consent == "none":
        raise SafetyError(
            "This plotter has no switches, and this region has not been confirmed since its reset.", remedy
        )
    question = (
        f"This plotter has no switches. Is the top-left corner of the region {corner}, "
        f"with {size[0]:g} mm of free travel to the right and {size[1]:g} mm down?"
    )
    if consent == "ask" and job.ask(question, ("yes", "no")) != "yes":
        raise SafetyError("The origin was not confirmed.", remedy)
    trace_outline(stage, job, origin, size)
    if consent == "ask" and job.ask("Did the head clear the sample and the frame all the way?", ("yes", "no")) != "yes":
        stage.distrust()
        raise SafetyError("The head touched something.", "Raise the head or move the sample, then start again.")
    stage.confirmed = region


def _box(origin: Place, size: Place) -> Box:
    return Box(*origin, origin[0] + size[0], origin[1] + size[1])


def _holds(outer: Box, inner: Box) -> bool:
    return outer.contains(inner.x_min + SLACK_MM, inner.y_min + SLACK_MM) and outer.contains(
        inner.x_max - SLACK_MM, inner.y_max - SLACK_MM
    )


def _require_inside(region: Box, travel: Box | None) -> None:
    if travel is not None and not _holds(travel, region):
        raise InputError(
            f"The region ({describe_box(region)}) is outside the plotter's travel ({describe_box(travel)}).",
            "Make it smaller or move its origin. If the plotter is larger than that, correct its $130 and $131.",
        )
