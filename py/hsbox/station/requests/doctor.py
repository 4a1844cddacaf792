"""The request to talk to each device and record what passes."""

from hsbox.station.requests.base import StrictRequest


class Probe(StrictRequest, frozen=True, tag="doctor"):
    """Nothing moves, and the lamp stays off."""


Request = Probe
