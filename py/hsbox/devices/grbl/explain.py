"""The controller's alarm and error codes, in words for someone standing at the machine."""

from hsbox.devices.grbl.errors import PlotterError, PositionLost
from hsbox.devices.grbl.replies import Alarm, Rejected

_LIMIT = ("a limit switch closed", "Free the carriage, and keep the switch wires away from the motor wires.")
_SOFT_LIMIT = ("a target was beyond its soft limits", "Set $130 and $131 to the real travel.")
_ABORT = ("it was reset while moving", "Check its reset button and wiring.")
_NO_SWITCH = (
    "homing found no switch",
    "Check the motor supply and the switches. Stock GRBL homes Z first: with no Z switch, set $22=0.",
)
_HOMING_CUT = ("homing was interrupted", "Check its reset and door inputs.")
_OTHER_ALARM = ("see its firmware's manual", "Release any emergency stop and check the switches.")

# Codes from 10 up mean different things on Grbl, grblHAL and FluidNC.
_ALARMS = {
    "1": _LIMIT,
    "Hard limit": _LIMIT,
    "2": _SOFT_LIMIT,
    "Soft limit": _SOFT_LIMIT,
    "3": _ABORT,
    "Abort during cycle": _ABORT,
    "6": _HOMING_CUT,
    "7": _HOMING_CUT,
    "8": ("a switch stayed closed after homing", "Check the switch, or raise the pull-off $27."),
    "9": _NO_SWITCH,
    "Homing fail": _NO_SWITCH,
}

_DAMAGED = "The line was probably damaged on the way: use a short, shielded USB cable."
_ERROR_REMEDIES = {
    "5": "Homing is off in its settings ($22).",
    "8": "It is still busy: wait until it stands still.",
    "9": "It is locked by an alarm: switch it off and on.",
    "13": "Close its safety door.",
    "50": "Release its emergency stop.",
    "79": "Clear the critical event by switching it off and on.",
}


def alarm_error(alarm: Alarm) -> PositionLost:
    meaning, remedy = _ALARMS.get(alarm.code, _OTHER_ALARM)
    return PositionLost(f"The plotter stopped with an alarm ({alarm.code}): {meaning}.", remedy)


def rejection_error(line: str, rejected: Rejected) -> PlotterError:
    return PlotterError(
        f"The plotter refused '{line}' (error {rejected.code}).", _ERROR_REMEDIES.get(rejected.code, _DAMAGED)
    )
