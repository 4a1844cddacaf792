"""From a freshly opened port, in any state, to a known controller at rest with its output off."""

import re

from hsbox.devices.grbl import commands
from hsbox.devices.grbl.channel import ATTEMPTS, Channel
from hsbox.devices.grbl.errors import PlotterError, PositionLost
from hsbox.devices.grbl.facts import Facts
from hsbox.devices.grbl.link import Link
from hsbox.devices.grbl.replies import XY, Banner, Message, Reply, Setting, Startup, Status

_VERSION = re.compile(r"\d\.\d+[a-z]?")
_WORK_SYSTEM = re.compile(r"\bG5[4-9]\b")
_OFFSET = re.compile(r"(-?\d+\.\d+),(-?\d+\.\d+)")


def identify(channel: Channel, link: Link) -> Facts:
    """Wake the controller and read what it is. Refuses one whose startup lines could move it or fire a laser."""
    boot, status = _wake(channel, link)
    if unsafe := _unsafe_lines(boot):
        _undo_startup(channel, status)
    elif status.state not in ("Idle", "Alarm"):
        raise PlotterError(
            f"The plotter stays in its {status.state} state.", "Close its door and release any hold or stop button."
        )
    else:
        unsafe = _unsafe_lines(_listing(channel, commands.STARTUP_LINES))
        if status.state == "Idle":
            channel.ask(commands.OUTPUT_OFF)
    if unsafe:
        raise PlotterError(
            f"The plotter runs '{unsafe[0]}' at every reset, which could move it or fire a laser.",
            "Clear its startup lines by sending $N0= and $N1= from a serial terminal.",
        )
    firmware = _firmware(boot + channel.ask(commands.BUILD_INFO, optional=True))
    listing = _listing(channel, commands.SETTINGS)
    return Facts(firmware, {reply.number: reply.value for reply in listing if isinstance(reply, Setting)})


def set_modes(channel: Channel) -> None:
    """Output off; millimetres, absolute, feed per minute. Needed after every reset and after homing."""
    channel.ask(commands.OUTPUT_OFF)
    channel.ask(commands.MODES)


def work_offset(channel: Channel) -> XY:
    """Machine position minus work position, in report units, for controllers that report only the latter."""
    modes = " ".join(reply.text for reply in channel.ask(commands.MODAL_STATE) if isinstance(reply, Message))
    system = match[0] if (match := _WORK_SYSTEM.search(modes)) else "G54"
    x = y = 0.0
    for reply in channel.ask(commands.OFFSETS):
        if isinstance(reply, Message) and reply.tag in (system, "G92") and (offset := _OFFSET.match(reply.text)):
            x, y = x + float(offset[1]), y + float(offset[2])
    return x, y


def _wake(channel: Channel, link: Link) -> tuple[list[Reply], Status]:
    """The boot output and a first report. Many boards do not reboot as the port opens, so we reset those."""
    boot = channel.await_boot()
    for attempt in range(ATTEMPTS):
        status = _first_report(channel)
        # Banners vary, so after our own reset a report is proof enough.
        if status is not None and (boot is not None or attempt > 0):
            return boot or [], status
        if status is not None and status.state != "Idle":
            channel.hold()
        if attempt == ATTEMPTS - 2:
            link.pulse_dtr()
            boot = channel.await_boot()
        elif attempt < ATTEMPTS - 2:
            boot = channel.reset()
    raise PlotterError(
        "Nothing on the plotter's port answers as a GRBL controller.",
        "Check its power, that it runs at 115200 baud, and plotter.port in the config.",
    )


def _first_report(channel: Channel) -> Status | None:
    try:
        return channel.try_status()
    except PositionLost:  # a slow boot or an old alarm: no position has been taken on trust yet
        return channel.try_status()


def _unsafe_lines(replies: list[Reply]) -> list[str]:
    return [reply.gcode for reply in replies if isinstance(reply, Startup) and not commands.is_harmless(reply.gcode)]


def _undo_startup(channel: Channel, status: Status) -> None:
    if status.state == "Run":
        # A clean abort would run the line again. A reset in motion ends in an alarm, which skips it.
        channel.reset()
    elif status.state == "Idle":
        channel.ask(commands.OUTPUT_OFF)


def _firmware(replies: list[Reply]) -> str:
    text = " ".join(reply.text for reply in replies if isinstance(reply, Banner | Message))
    family = next((name for name in ("FluidNC", "grblHAL") if name.lower() in text.lower()), "Grbl")
    version = _VERSION.search(text)
    return f"{family} {version[0]}" if version else family


def _listing(channel: Channel, command: str) -> list[Reply]:
    """A listing, once two readings agree: the line has no checksum, and a dropped digit is still a number."""
    readings: list[list[Reply]] = []
    for _ in range(2 * ATTEMPTS):
        replies = channel.ask(command, optional=command != commands.SETTINGS)
        reading: list[Reply] = [reply for reply in replies if isinstance(reply, Setting | Startup)]
        if reading in readings:
            return reading
        readings.append(reading)
    raise PlotterError(
        "The plotter's settings read differently each time.", "Use a short, shielded USB cable away from the motors."
    )
