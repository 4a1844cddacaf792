"""The request to copy runs to the USB stick."""

from typing import Annotated

import msgspec
from msgspec import Meta


class Export(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag="export"):
    runs: Annotated[tuple[str, ...], Meta(min_length=1)]  # numbers or absolute folders


Request = Export
