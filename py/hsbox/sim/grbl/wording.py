"""How each firmware words its replies. The grblHAL and FluidNC forms follow lines quoted from real machines."""

from hsbox.devices.grbl.facts import MM_PER_INCH
from hsbox.sim.grbl.carriage import XYZ
from hsbox.sim.grbl.gcode import ZERO, Modal
from hsbox.sim.grbl.machine import Machine

_BANNERS = {
    "1.1": "Grbl 1.1h ['$' for help]",
    "0.9": "Grbl 0.9j ['$' for help]",
    "grblHAL": "GrblHAL 1.1f ['$' or '$HELP' for help]",
    "FluidNC": "Grbl 3.7 [FluidNC v3.7.3 (wifi) '$' for help]",
}
_BUILD_INFO = {
    "1.1": ["[VER:1.1h.20190830:]", "[OPT:V,15,128]"],
    "0.9": ["[0.9j.20160726:]"],
    "grblHAL": ["[VER:1.1f.20230519:]", "[OPT:VNMSL,35,1024,3,0]", "[AXS:3:XYZ]", "[FIRMWARE:grblHAL]"],
    "FluidNC": ["[VER:3.7 FluidNC v3.7.3:]", "[OPT:MPHS]"],
}
_OLD_ERRORS = {
    1: "Expected command letter",
    2: "Bad number format",
    5: "Setting disabled",
    9: "Alarm lock",
    20: "Unsupported command",
    22: "Undefined feed rate",
}
_OLD_ALARMS = {1: "Hard limit", 2: "Soft limit", 3: "Abort during cycle"}
_DECIMAL_SETTINGS = (11, 12, 24, 25, 27)

HELP = "[HLP:$$ $# $G $I $N $x=val $Nx=line $J=line $SLP $C $X $H ~ ! ? ctrl-x]"


class Wording:
    """Formats one controller's lines, and counts down to the fields that only some reports carry."""

    def __init__(self, machine: Machine, settings: dict[int, float]) -> None:
        self.banner = _BANNERS[machine.firmware]
        self.build_info = _BUILD_INFO[machine.firmware]
        self.until_offset = self.until_overrides = 0
        self._firmware = machine.firmware
        self._old = machine.firmware == "0.9"
        self._settings = settings

    def error(self, code: int) -> str:
        return f"error: {_OLD_ERRORS.get(code, f'Invalid gcode ID:{code}')}" if self._old else f"error:{code}"

    def alarm(self, code: int) -> str:
        return f"ALARM: {_OLD_ALARMS.get(code, 'Homing fail')}" if self._old else f"ALARM:{code}"

    def message(self, text: str) -> str:
        return f"[{text}]" if self._old else f"[MSG:{text}]"

    def settings(self) -> list[str]:
        lines = []
        for number, value in self._settings.items():
            if (self._old and 30 <= number <= 32) or (self._firmware == "FluidNC" and number < 10):
                continue
            decimals = 3 if number >= 100 or number in _DECIMAL_SETTINGS else 0
            lines.append(f"${number}={value:.{decimals}f}" + (" (setting)" if self._old else ""))
        return lines

    def modal_state(self, modal: Modal) -> str:
        codes = list(modal.modes.values())
        if self._old:
            return f"[{' '.join(codes[:6])} M0 {' '.join(codes[6:])} T0 F{modal.feed:.0f}. S{modal.power:.0f}.]"
        return f"[GC:{' '.join(codes)} T0 F{modal.feed:.0f} S{modal.power:.0f}]"

    def offsets(self, modal: Modal) -> list[str]:
        names = ("G54", "G55", "G56", "G57", "G58", "G59", "G28", "G30")
        stored = [f"[{name}:{self._triple(modal.stored.get(name, ZERO))}]" for name in names]
        return [*stored, f"[G92:{self._triple(modal.g92)}]", "[TLO:0.000]", f"[PRB:{self._triple(ZERO)}:0]"]

    def status(self, state: str, position: XYZ, modal: Modal, feed: float, free: tuple[int, int]) -> str:
        """`free` is the room left in the planner and in the receive buffer."""
        mask, offset = int(self._settings[10]), modal.offset
        work = (position[0] - offset[0], position[1] - offset[1], position[2] - offset[2])
        if self._old:
            extras = ((4, f"Buf:{15 - free[0]}"), (8, f"RX:{128 - free[1]}"), (16, "Lim:000"))
            known = ((1, f"MPos:{self._triple(position)}"), (2, f"WPos:{self._triple(work)}"), *extras)
            return f"<{','.join([state.partition(':')[0], *(text for bit, text in known if mask & bit)])}>"
        fields = [state, f"MPos:{self._triple(position)}" if mask & 1 else f"WPos:{self._triple(work)}"]
        if mask & 2:
            fields.append(f"Bf:{free[0]},{free[1]}")
        spindle = modal.modes["spindle"]
        rate = f"{feed / MM_PER_INCH:.1f}" if self._settings[13] else f"{feed:.0f}"
        fields.append(f"FS:{rate},{0 if spindle == 'M5' else modal.power:.0f}")
        fields += self._occasional_fields(offset, spindle, busy=state not in ("Idle", "Alarm"))
        return f"<{'|'.join(fields)}>"

    def _occasional_fields(self, offset: XYZ, spindle: str, *, busy: bool) -> list[str]:
        fields = []
        self.until_offset -= 1
        if self.until_offset < 0:
            self.until_offset = 29 if busy else 9
            self.until_overrides = max(self.until_overrides, 1)
            fields.append(f"WCO:{self._triple(offset)}")
        self.until_overrides -= 1
        if self.until_overrides < 0:
            self.until_overrides = 19 if busy else 9
            fields.append("Ov:100,100,100" + {"M3": "|A:S", "M4": "|A:C", "M5": ""}[spindle])
        return fields

    def _triple(self, position: XYZ) -> str:
        x, y, z = position
        if self._settings[13]:
            return f"{x / MM_PER_INCH:.4f},{y / MM_PER_INCH:.4f},{z / MM_PER_INCH:.4f}"
        return f"{x:.3f},{y:.3f},{z:.3f}"
