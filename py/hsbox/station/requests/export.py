"""The request to copy runs to the USB stick."""

from typing import Annotated

from msgspec import Meta

from hsbox.station.requests.base import StrictRequest


class Export(StrictRequest, frozen=True, tag="export"):
    runs: Annotated[tuple[str, ...], Meta(min_length=1)]  # numbers or absolute folders


Request = Export
