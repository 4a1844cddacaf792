"""The controller's main loop: boot, read a line, run it, acknowledge it; and what follows an alarm."""

import math
import re

from hsbox.sim.grbl.board import Aborted, Board, Steps
from hsbox.sim.grbl.carriage import XYZ
from hsbox.sim.grbl.gcode import Block, Modal, Refused, read_block
from hsbox.sim.grbl.wording import HELP

_BOOT_S = 0.026
_PARSE_S = 0.0004
_ALARM_PAUSE_S = 0.5
_DWELL_TICK_S = 0.05
_LONGEST_LINE = 79
_Z_SWITCH_MM = 5.0

_LINE_END = re.compile(rb"[\r\n]")
_IGNORED = re.compile(r"\([^)]*\)?|;.*|[\x00- ]")
_ASSIGNMENT = re.compile(r"\$(\d+)=(-?\d+\.?\d*)")


class Firmware:
    """Runs on a `Board`, and holds what survives a power cut besides the settings: the startup lines."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._startup = [_IGNORED.sub("", board.machine.startup_line).upper(), ""]
        self._answer_owed = False
        self._sticky_error = 0

    def run(self) -> Steps:
        """From power-on, for ever."""
        board = self._board
        board.locked, board.alarm = bool(board.settings[22]), 0
        while True:
            try:
                yield from self._boot()
                yield from self._serve()
            except Aborted:
                yield from self._wind_up()

    def _boot(self) -> Steps:
        board = self._board
        board.stop_everything()
        board.deaf, board.homing, self._answer_owed, self._sticky_error = True, False, False, 0
        board.received.clear()
        yield from board.stall(_BOOT_S)
        board.deaf = board.reset_wanted = False
        board.modal = Modal(board.on_steps(board.carriage.last.end), board.modal.stored)
        board.wording.until_offset = board.wording.until_overrides = 0
        board.say("", board.wording.banner)
        if board.locked:
            board.say(board.wording.message("'$H'|'$X' to unlock"))
        else:
            yield from self._run_startup_lines()

    def _wind_up(self) -> Steps:
        """The aborted line still gets its `ok`. A limit alarm then ignores everything but a fresh reset."""
        board = self._board
        alarm, board.deaf = board.alarm, True
        if alarm == 1 and self._answer_owed:  # the switch's interrupt ends the wait before the alarm is printed
            board.say("ok")
            self._answer_owed = False
        if alarm:
            board.locked = True
            board.say(board.wording.alarm(alarm))
            yield from board.stall(_ALARM_PAUSE_S)
        if alarm in (1, 2):
            board.say(board.wording.message("Reset to continue"))
            board.reset_wanted = False
            while not board.reset_wanted:
                yield math.inf
        board.alarm = 0
        if self._answer_owed:
            board.say("ok")

    def _serve(self) -> Steps:
        board, pending = self._board, bytearray()
        while True:
            end = _LINE_END.search(board.received)
            taken = end.end() if end else len(board.received)
            pending += board.received[:taken]
            del board.received[:taken]
            if end is None:
                yield from board.wait()
                continue
            line = _IGNORED.sub("", pending.decode("latin-1")).upper()
            pending.clear()
            self._answer_owed = True
            yield from board.wait_until(board.now + _PARSE_S)
            try:
                yield from self._run_line(line)
                board.say("ok")
            except Refused as refusal:
                board.say(board.wording.error(refusal.code))
                if board.machine.firmware == "grblHAL" and not line.startswith("$"):
                    self._sticky_error = refusal.code
            self._answer_owed = False

    def _run_line(self, line: str) -> Steps:
        if len(line) > _LONGEST_LINE:
            raise Refused(11)
        if not line or line[0] == "$":
            self._sticky_error = 0
            if line:
                yield from self._run_system(line)
        elif self._sticky_error or self._board.state in ("Alarm", "Jog"):
            raise Refused(self._sticky_error or 9)
        else:
            yield from self._run_gcode(read_block(line))

    def _run_gcode(self, block: Block) -> Steps:
        board, modal, once = self._board, self._board.modal, block.codes.get("once")
        modal.check(block)
        board.jogging = False
        if modal.mode(block, "spindle") != modal.modes["spindle"]:
            yield from board.wait_for_rest()
            board.wording.until_overrides = 0
        modal.set_modes(block)
        if once == "G4":
            yield from board.wait_for_rest()
            yield from board.wait_until(board.now + math.ceil(block.values["P"] / _DWELL_TICK_S - 1e-9) * _DWELL_TICK_S)
        if once in ("G10", "G92"):
            modal.set_offset(block)
            board.wording.until_offset = 0
        elif block.has_axes:
            target = modal.target(block)
            if self._beyond_soft_limits(target):
                board.raise_alarm(2)
                raise Aborted
            yield from self._move(target, modal.feed if modal.modes["motion"] == "G1" else math.inf)
        board.laser_fired |= board.laser_on(board.now)

    def _move(self, target: XYZ, feed: float) -> Steps:
        yield from self._board.wait_for_block()
        self._board.queue_move(target, feed)
        self._board.modal.position = target

    def _beyond_soft_limits(self, target: XYZ) -> bool:
        board = self._board
        if not board.settings[20]:
            return False
        positive_axes = int(board.settings[23]) if board.machine.origin_at_home else 0
        return any(
            not 0 <= (value if positive_axes >> axis & 1 else -value) <= board.settings[130 + axis]
            for axis, value in enumerate(target)
        )

    def _run_system(self, line: str) -> Steps:
        board = self._board
        if line == "$":
            board.say(HELP)
        elif line == "$G":
            board.say(board.wording.modal_state(board.modal))
        elif line == "$X":
            if board.locked:
                board.say(board.wording.message("Caution: Unlocked"))
            board.locked = False
        elif line.startswith("$J=") and board.machine.firmware != "0.9":
            yield from self._jog(line[3:])
        elif board.state not in ("Idle", "Alarm"):
            raise Refused(8)
        elif line == "$H":
            yield from self._home()
        else:
            self._read_or_store(line)

    def _read_or_store(self, line: str) -> None:
        board = self._board
        if line == "$$":
            board.say(*board.wording.settings())
        elif line == "$#":
            board.say(*board.wording.offsets(board.modal))
        elif line == "$I":
            board.say(*board.wording.build_info)
        elif line == "$N":
            board.say(*(f"$N{index}={text}" for index, text in enumerate(self._startup)))
        elif line[:4] in ("$N0=", "$N1="):
            self._startup[int(line[2])] = line[4:]
        elif match := _ASSIGNMENT.fullmatch(line):
            self._store_setting(int(match[1]), float(match[2]))
        else:
            raise Refused(2)

    def _store_setting(self, number: int, value: float) -> None:
        settings = self._board.settings
        refusals = {
            3: number not in settings,
            4: value < 0,
            6: number == 0 and value < 3,
            10: number == 20 and value != 0 and not settings[22],
        }
        for code, applies in refusals.items():
            if applies:
                raise Refused(code)
        settings[number] = value
        if number == 13:
            self._board.wording.until_offset = 0

    def _jog(self, text: str) -> Steps:
        board = self._board
        if board.state not in ("Idle", "Jog"):
            raise Refused(8)
        block = read_block(text)
        if not block.codes.keys() <= {"units", "distance", "once"}:
            raise Refused(16)
        if not block.values.get("F"):
            raise Refused(22)
        target = board.modal.target(block)
        if self._beyond_soft_limits(target):
            raise Refused(15)
        board.jogging = True
        yield from self._move(target, block.values["F"] * board.modal.scale(block))

    def _home(self) -> Steps:
        """Z first, then X and Y together: seek, back off, creep onto the switch, back off."""
        board, settings = self._board, self._board.settings
        if not settings[22]:
            raise Refused(5)
        board.homing = True
        board.carriage.stop_dead(board.now, count=(0.0, 0.0, 0.0))
        if not board.machine.switches_work:
            yield from self._shift((0.0, 0.0, 1.5 * settings[132]), settings[25])
            board.raise_alarm(9)
            raise Aborted
        sides = [-1.0 if int(settings[23]) >> axis & 1 else 1.0 for axis in range(3)]
        motors, travel = board.carriage.true_at(board.now)[0], board.machine.travel_mm
        gaps = [(0.0 if sides[axis] > 0 else -travel[axis]) - motors[axis] for axis in (0, 1)]
        yield from self._find_switches((0.0, 0.0, sides[2] * _Z_SWITCH_MM), (0.0, 0.0, sides[2]))
        yield from self._find_switches((gaps[0], gaps[1], 0.0), (sides[0], sides[1], 0.0))
        x, y, z = (self._homed_count(axis, side) for axis, side in enumerate(sides))
        board.carriage.stop_dead(board.now, count=(x, y, z))
        board.modal.position = (x, y, z)
        if board.report_wanted:
            board.say_status()
        board.homing = board.locked = board.report_wanted = False
        yield from self._run_startup_lines()

    def _homed_count(self, axis: int, side: float) -> float:
        settings = self._board.settings
        if self._board.machine.origin_at_home:
            return 0.0
        return -settings[27] if side > 0 else settings[27] - settings[130 + axis]

    def _find_switches(self, gap: XYZ, towards: XYZ) -> Steps:
        settings = self._board.settings
        x, y, z = (side * settings[27] for side in towards)
        for shift, feed in ((gap, 25), ((-x, -y, -z), 25), ((x, y, z), 24), ((-x, -y, -z), 25)):
            yield from self._shift(shift, settings[feed])
            yield from self._board.wait_until(self._board.now + settings[26] / 1000)

    def _shift(self, shift: XYZ, feed: float) -> Steps:
        x, y, z = self._board.carriage.last.end
        self._board.queue_move((x + shift[0], y + shift[1], z + shift[2]), feed)
        yield from self._board.wait_for_rest()

    def _run_startup_lines(self) -> Steps:
        for line in filter(None, self._startup):
            try:
                yield from self._run_gcode(read_block(line))
                self._board.say(f">{line}:ok")
            except Refused as refusal:
                self._board.say(f">{line}:{self._board.wording.error(refusal.code)}")
