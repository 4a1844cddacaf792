"""Deciding what a resumed scan may keep, from old points measured again."""

import msgspec
import numpy as np

from hsbox.errors import SafetyError
from hsbox.layers.scan.head import Head
from hsbox.layers.scan.plan import Raster
from hsbox.layers.scan.proof import Match, match_position
from hsbox.layers.scan.recording import Recording, ScanSettings
from hsbox.layers.scan.reference import check_stray_light

_PATCHES_TO_PROVE = 6


def regain_position(recording: Recording, head: Head, raster: Raster, position_known: bool) -> ScanSettings:
    """The settings with which the run can go on at `raster`. Nothing is stored, so a refusal changes nothing.

    Unless `position_known`, the old points must prove the position. Points that no check has vouched for are
    given up if they disagree with the others or with the light of today.
    """
    settings, job = recording.settings, head.job
    head.stage.move(raster.place(0))
    check_stray_light(head)
    patches = 1 if position_known else _PATCHES_TO_PROVE
    levels, unchecked = recording.levels() / settings.scale, recording.stretches >= settings.unchecked_from
    checked = match_position(head, raster, np.where(unchecked, np.nan, levels), patches)
    recent = Match("unclear")
    if checked.position != "different":
        recent_levels = np.where(unchecked, levels / checked.dimming, np.nan)
        recent = match_position(head, raster, recent_levels, 1 if checked.position == "same" else patches)
    position = recent.position if checked.position == "unclear" else checked.position
    if position == "different":
        head.stage.distrust()
        raise SafetyError(
            "Points measured again do not match the scan: the head or the sample is not where it was.",
            "Put the sample back, and on a plotter with no switches jog the head to the scan's top-left corner.",
        )
    first_dropped = recording.next_stretch
    if position == "unclear" and not position_known and recording.points:
        if recording.counts.min() >= settings.acquisition.scans_per_point:
            raise SafetyError(
                "This scan is too faint to prove the position, which the plotter has lost since.",
                "Start a new scan, with `--profile deep` for more signal.",
            )
        first_dropped = 0
        job.notice("The points so far show too little to prove the position, so all will be measured again.")
    elif recent.position == "different" or recent.dimming != 1:
        first_dropped = settings.unchecked_from
        job.notice("The points since the last check no longer fit, and will be measured again.")
    scales = settings.scales
    if checked.dimming != 1:
        scales += ((recording.next_stretch, settings.scale * checked.dimming),)
        job.notice(f"The light is {1 / checked.dimming:.0%} of what it was. New points are scaled to match the old.")
    return msgspec.structs.replace(
        settings.without(range(first_dropped, recording.next_stretch)),
        raster=raster,
        frame=head.stage.frame,
        scales=scales,
    )
