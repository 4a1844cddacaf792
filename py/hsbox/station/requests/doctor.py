"""The request to talk to each device and record what passes."""

import msgspec


class Probe(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag="doctor"):
    """Nothing moves, and the lamp stays off."""


Request = Probe
