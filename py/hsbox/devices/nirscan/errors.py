"""The spectrometer's failures, by what the caller can do about them."""

from hsbox.errors import DeviceError


class SpectrometerLost(DeviceError):
    """It is missing, silent or talking nonsense. It forgets its settings, so open and set it up again."""


class CommandRefused(DeviceError):
    """It answered, and said no."""


class ScanFailed(DeviceError):
    """One scan gave no new data. The link is sound, so scan again."""
