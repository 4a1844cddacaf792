"""Scan, before it starts: move the head, mark the region, choose how to measure."""

import functools
import math
from typing import Any, ClassVar

import msgspec
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from hsbox.config import PresetConfig
from hsbox.errors import InputError
from hsbox.layers.scan.plan import Raster
from hsbox.station.requests.layers import Jog, Scan
from hsbox.tui.dialogs import Confirm, Form
from hsbox.tui.draft import Draft
from hsbox.tui.jogger import Jogger
from hsbox.tui.page import Page, Refresher, arrow_keys, key
from hsbox.tui.screens.aim_panels import describe_plan, describe_signal, map_bed
from hsbox.tui.threads import in_thread
from hsbox.tui.widgets.bed import BedMap
from hsbox.tui.widgets.panel import Panel
from hsbox.tui.widgets.plot import Graph, Plot

_STRIDES_MM = (0.1, 1.0, 5.0, 10.0)


class AimPage(Page):
    TAB = "Scan"
    ABOUT = "Mark two opposite corners, trace the outline to see that the head clears the sample, and start."
    YIELDS_TO_SCAN = True
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "start", "Start", "Start the scan. It goes on if you quit.", "Enter"),
        *arrow_keys("nudge", "Move", "Move the head."),
        key("plus,equals_sign", "stride(1)", "Stride", "How far each press of an arrow moves it.", "+-"),
        key("minus", "stride(-1)"),
        key("h", "home", "Home", "Find the bed's corner, on a plotter with switches."),
        key("a", "corner(0)", "Corners", "Put a corner of the region where the head is.", "a b"),
        key("b", "corner(1)"),
        key("g", "go", "Go to corner", "Send the head to corner a, and from there to b."),
        key("e", "edit", "Type", "Type the region and the step."),
        key("t", "trace", "Trace", "Go slowly round the region, lamp off."),
        key("l", "light", "Lamp", "Live spectrum. It ends at the time limit for one spot."),
        key("s", "step", "Step", "The distance between points."),
        key("p", "profile", "Profile", "How each point is measured."),
        key("w", "store", "For button", "Store this scan as the one that the button starts."),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.draft = Draft.of(PresetConfig())
        self.jogger = Jogger(self, self._jogged)
        self._source: object = None  # the rig and the preset that the draft began from
        self._stride = 1
        self._seconds: tuple[float, float] | None = None
        self._estimate = Refresher(self, self._work_out_time)
        self._bed = BedMap()
        self._plan = Panel("Plan", id="plan")
        self._spectrum = Plot("Spectrum", "Press l to light the lamp.", id="spectrum")
        self._signal = Panel("Signal", id="signal")

    def body(self) -> ComposeResult:
        yield Horizontal(self._bed, self._plan, id="upper")
        yield Horizontal(self._spectrum, self._signal, id="lower")

    def enter(self, subject: Any = None) -> None:
        super().enter()
        simulation, known = self.box.simulation, self.jogger.plotter is not None
        self.jogger.plotter = self.jogger.reading = None  # another job may have moved the head
        self._show()
        preset = self.box.home.load_config().preset
        if self._source != (simulation, preset):
            self._source, known = (simulation, preset), False
            self.draft = Draft.of(preset)
        # Opening a real plotter's port resets it, so that waits for a key.
        if (known or (simulation is not None and not simulation.plotter_port)) and self.box.jobs.free:
            self.jogger.add(Jog())
        self._revise(self.draft)

    def leave(self) -> None:
        self.jogger.halt()

    def halt(self) -> None:
        self.jogger.halt()

    def action_nudge(self, right: int, down: int) -> None:
        stride = _STRIDES_MM[self._stride]
        self.jogger.nudge(right * stride, down * stride)

    def action_stride(self, change: int) -> None:
        self._stride = min(max(self._stride + change, 0), len(_STRIDES_MM) - 1)
        self._show()

    def action_home(self) -> None:
        self.jogger.add(Jog(home=True))

    def action_light(self) -> None:
        self.jogger.look(not self.jogger.looking)
        self._show()

    def action_corner(self, which: int) -> None:
        def mark() -> None:
            if place := self.jogger.require_position():
                self._revise(self.draft.with_corner(which, place))

        self.jogger.add(mark)

    def action_go(self) -> None:
        def go() -> Jog | None:
            if (place := self.jogger.require_position()) is None:
                return None
            first, second = self.draft.corners
            return Jog(to_mm=second if math.dist(place, first) < _STRIDES_MM[0] else first)

        self.jogger.add(go)

    def action_edit(self) -> None:
        def typed(*values: float) -> None:
            self._revise(self.draft.typed(*values))

        self.box.open(Form("Region", "Lengths are mm, to the right and down.", self.draft.fields(), typed))

    def action_step(self) -> None:
        self._revise(self.draft.next_step())

    def action_profile(self) -> None:
        self._revise(self.draft.next_profile())

    def action_trace(self) -> None:
        raster = self.draft.raster()
        self.jogger.look(False)
        self.jogger.add(lambda: Jog(to_mm=self._origin(raster), trace_mm=raster.size_mm))

    def action_store(self) -> None:
        raster = self.draft.raster()
        preset = msgspec.structs.asdict(raster) | {"action": "scan", "profile": self.draft.profile}
        self._source = (self.box.simulation, self.box.home.update_config({"preset": preset}).preset)
        self.box.say(f"The button now scans {raster.describe_size()} at {raster.step_mm:g} mm.")

    def action_start(self) -> None:
        raster, box = self.draft.raster(), self.box

        def start() -> None:
            self.jogger.halt()
            scan = Scan(
                size_mm=raster.size_mm,
                step_mm=raster.step_mm,
                origin_mm=self._origin(raster),
                profile=self.draft.profile,
            )
            box.spawn(functools.partial(box.jobs.carry_out, scan, box.simulation))

        self.jogger.look(False)
        text = (
            f"{raster.describe_size()} at {raster.step_mm:g} mm is {raster.points:,} points. "
            "The head will pass close over the sample. Is its way clear?"
        )
        box.open(Confirm("Start the scan", text, lambda: self.jogger.add(start)))

    def _origin(self, raster: Raster) -> tuple[float, float] | None:
        """With no switches, a stored origin means nothing: until a corner is marked, it is where the head is."""
        plotter = self.jogger.plotter
        return raster.origin_mm if self.draft.placed or (plotter is not None and plotter.can_home) else None

    def _jogged(self) -> None:
        plotter = self.jogger.plotter
        if plotter is not None and plotter.position_mm is not None and not (plotter.can_home or self.draft.placed):
            self.draft = self.draft.moved_to(plotter.position_mm)
        self._estimate.request()
        self._show()

    def _revise(self, draft: Draft) -> None:
        self.draft, self._seconds = draft, None
        self._estimate.request()
        self._show()

    async def _work_out_time(self) -> None:
        draft, plotter = self.draft, self.jogger.plotter
        try:
            seconds = await in_thread(draft.expected_seconds, plotter.seconds_per_mm_step if plotter else None)
        except InputError:
            return  # the plan says what is wrong with the region
        if draft == self.draft:
            self._seconds = seconds
            self._show()

    def _show(self) -> None:
        plotter, reading = self.jogger.plotter, self.jogger.reading
        self._bed.show(*map_bed(self.draft, plotter))
        self._plan.show(describe_plan(self.draft, plotter, _STRIDES_MM[self._stride], self._seconds))
        self._signal.show(describe_signal(reading, self.jogger.looking))
        if reading is not None:
            self._spectrum.show(Graph("Spectrum (counts)", reading["wavelengths_nm"], reading["intensity"], "nm"))
