"""What the rest of hsbox needs from a camera, and from a bench that can change its own light."""

from typing import Protocol

from hsbox.physics.frame import CameraMode, Frame
from hsbox.physics.light import Datasheets, Light
from hsbox.physics.mask import Floats


class Camera(Protocol):
    def start(self, size: tuple[int, int] | None = None) -> CameraMode:
        """Run in the sensor mode of this (width, height), or in the best one for a mask."""

    @property
    def exposure_limits_s(self) -> tuple[float, float]:
        """The shortest and longest exposure in the present mode."""

    def grab(self, exposure_s: float) -> Frame:
        """One frame begun after this call. It records the exposure that it really had."""

    def close(self) -> None:
        """Let go of the camera. Safe to call twice."""


class Bench(Protocol):
    """The virtual rig's stand-in for the person who sets up lights and reads datasheets."""

    def show(self, light: Light) -> None:
        """Put this light in front of the lens."""

    def datasheets(self) -> Datasheets:
        """What the makers would state about the bench's parts."""

    def truth(self, mode: CameraMode) -> Floats:
        """The scene that this mode sees, (rows, columns, bands)."""
