"""Jobs for the mask camera. Paths are absolute."""

from typing import Annotated, Literal

from msgspec import Meta

from hsbox.station.requests.base import StrictRequest

MAX_FRAMES = 256

Frames = Annotated[int, Meta(ge=1, le=MAX_FRAMES)]
Size = tuple[int, int]  # width, height


class PreviewRequest(StrictRequest, frozen=True, kw_only=True, tag="preview"):
    """Publish a live picture and focus figures until stopped, or for `seconds`."""

    seconds: Annotated[float, Meta(ge=0, le=7200)] = 600.0
    mode: Size | None = None  # None: the calibration's, or else the camera's best
    white: bool = False  # whether the virtual camera looks at a white card, not its scene


class CalibrateRequest(StrictRequest, frozen=True, kw_only=True, tag="calibrate"):
    """Calibrate step by step. The tables are as for `hsbox mask calibrate`; the virtual rig needs none."""

    route: Literal["sweep", "leds"] = "sweep"
    power: str | None = None
    leds: str | None = None
    inks: str | None = None
    ink_values: Literal["absorbance", "transmittance", "reflectance"] | None = None
    ink_names: tuple[str, ...] = ()
    sensor: str | None = None
    mode: Size | None = None
    frames: Frames = 8
    restart: bool = False


class CheckRequest(StrictRequest, frozen=True, kw_only=True, tag="check"):
    """Fail unless the mask and the camera mode are as calibrated."""

    calibration: str | None = None  # None: the newest


class SnapRequest(StrictRequest, frozen=True, kw_only=True, tag="snap"):
    """Take a photograph and reconstruct it, as a run."""

    calibration: str | None = None
    frames: Frames = 4
    exposure_ms: Annotated[float, Meta(gt=0)] | None = None  # None: automatic
    method: Literal["best", "linear"] = "best"
    model: str | None = None
    white_region: tuple[int, int, int, int] | None = None
    white_frame: str | None = None
    points: tuple[tuple[int, int], ...] = ()
    name: str = ""


Request = PreviewRequest | CalibrateRequest | CheckRequest | SnapRequest
