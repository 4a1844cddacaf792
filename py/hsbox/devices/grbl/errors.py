"""How the plotter fails. The type tells a caller whether the head's position can still be trusted."""

from hsbox.errors import DeviceError, InputError, Stopped


class PlotterError(DeviceError):
    """The plotter is missing, unsafe to use, or not ready for what was asked."""


class MoveFailed(PlotterError):
    """The head stopped short of its target. Its position is trusted, so the move can be tried again."""


class PositionLost(PlotterError):
    """Nobody knows where the head is. The port is closed: connect again, then home or confirm the origin."""


class MoveCancelled(Stopped):
    """The cancel callback halted the head."""


class OutOfTravel(InputError):
    """A target lies outside the travel. Nothing has moved."""
