"""The guided measurement of a material."""

from typing import Annotated

from msgspec import Meta

from hsbox.config import Offset
from hsbox.station.requests.base import StrictRequest


class MeasureMaterial(StrictRequest, frozen=True, kw_only=True, tag="material"):
    """Scan no sample, then ever thicker stacks until the light is gone. Each scan is a run of its own."""

    layer_mm: Annotated[float, Meta(ge=0.001, le=100)]
    max_mm: Annotated[float, Meta(gt=0, le=1000)] = 9.0  # the room under the head of the paper's scanner
    name: Annotated[str, Meta(max_length=100)] = "material"
    origin_mm: tuple[Offset, Offset] | None = None
    confirm_origin: bool = False


Request = MeasureMaterial
