"""Home: the state of the instrument, and what to do next."""

import functools
import shutil
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from hsbox.config import Config, Home
from hsbox.errors import HsboxError
from hsbox.runs.folder import Run, RunStore
from hsbox.station.requests.simulation import Simulation
from hsbox.tui.page import Page, Refresher, key, list_keys
from hsbox.tui.run_actions import resume
from hsbox.tui.threads import in_thread
from hsbox.tui.widgets.panel import Panel
from hsbox.tui.widgets.picker import Picker
from hsbox.tui.words import describe_bytes, hanging, line, lines

if TYPE_CHECKING:
    from hsbox.station.inventory import Device

_SURVEY_INTERVAL_S = 3.0
_LOW_SPACE_BYTES = 500e6
_WATCHABLE_SPEED = 60.0  # an hour's scan in a minute
_VIRTUAL_DEVICES = (
    ("Plotter", "A simulated GRBL plotter."),
    ("Spectrometer", "A simulated NIRscan Nano."),
    ("Camera", "A simulated camera behind a printed mask."),
)


class Offer(NamedTuple):
    title: str
    detail: str
    accept: Callable[[], object]


class Finding(NamedTuple):
    name: str
    state: str
    style: str
    detail: str


class HomePage(Page):
    TAB = "Home"
    ABOUT = "What is plugged in, and what you can do next. The list follows as you plug things in."
    YIELDS_TO_SCAN = True
    BINDINGS: ClassVar[list[BindingType]] = [
        *list_keys("Select what to do."),
        key("enter", "accept", "Go", "Do it.", "Enter"),
        key("v", "switch_rig", "Virtual or real rig", "Change between the virtual rig and the real hardware."),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._state = Panel("Instrument", id="state")
        self.menu = Picker(_describe_offer, id="menu", title="What next?")
        self.devices: list[Device] = []
        self._storage: list[Finding] = []
        self._unfinished: Run | None = None
        self._job_seen: object = None
        self._survey = Refresher(self, self._look_around)
        self._search = Refresher(self, self._find_unfinished)

    def body(self) -> ComposeResult:
        yield self._state
        yield self.menu

    def on_mount(self) -> None:
        self.set_interval(_SURVEY_INTERVAL_S, lambda: self._survey.request() if self.in_use else None)

    def enter(self, subject: Any = None) -> None:
        super().enter()
        self.call_after_refresh(self._survey.request)
        self.call_after_refresh(self._search.request)

    def on_resize(self) -> None:
        self.call_after_refresh(self._show)

    def job_changed(self) -> None:
        job = self.box.jobs.latest
        if (seen := job and (job.number, job.ended)) != self._job_seen:
            self._job_seen = seen
            self._search.request()
        self._show()

    def action_move(self, rows: int) -> None:
        self.menu.move(rows)

    def action_accept(self) -> None:
        if offer := self.menu.item:
            offer.accept()

    def action_switch_rig(self) -> None:
        self.box.simulation = None if self.box.simulation else Simulation(speed=_WATCHABLE_SPEED)
        self.box.say("New jobs use the virtual rig." if self.box.simulation else "New jobs use the real hardware.")
        self.menu.move(-self.menu.index)
        self._show()

    async def _look_around(self) -> None:
        self.devices, self._storage = await in_thread(_survey, self.box.home)
        self._show()

    async def _find_unfinished(self) -> None:
        self._unfinished = await in_thread(_newest_unfinished, self.box.home)
        self._show()

    def _show(self) -> None:
        self.show_frame()
        findings = [*self._device_findings(), *self._storage, self._job_finding()]
        width, height = self._state.size
        rows = [
            hanging(line((name.ljust(14), "$strong"), (f"■ {state}".ljust(11), style)), detail, width)
            for name, state, style, detail in findings
        ]
        if sum(row.plain.count("\n") + 2 for row in rows) <= height:
            rows = [line("\n", row) for row in rows]
        self._state.show(lines(rows))
        offers = self._offers()
        if [offer[:2] for offer in offers] != [offer[:2] for offer in self.menu.items]:
            # The selection stays on its offer while others come and go, unless it has never been moved.
            titles, chosen = [offer.title for offer in offers], self.menu.item
            self.menu.show(
                offers, titles.index(chosen.title) if chosen and self.menu.index and chosen.title in titles else 0
            )

    def _device_findings(self) -> list[Finding]:
        if self.box.simulation is not None:
            findings = [Finding(name, "virtual", "$title", detail) for name, detail in _VIRTUAL_DEVICES]
            if port := self.box.simulation.plotter_port:
                findings[0] = Finding("Plotter", "real", "$key", f"{port} really moves: this is a dry run.")
            return findings
        return [
            Finding(
                device.name.capitalize(), *(("found", "$good") if device.found else ("missing", "$bad")), device.detail
            )
            for device in self.devices
        ]

    def _job_finding(self) -> Finding:
        if job := self.box.jobs.running:
            return Finding("Job", job.state, "$key", f"{job.kind.capitalize()}: {job.progress.describe()}")
        return Finding("Job", "none", "$quiet", "Nothing is running.")

    def _offers(self) -> list[Offer]:
        box, offers = self.box, []
        if box.jobs.scanning:
            offers.append(Offer("Watch the scan", "See the picture grow; pause or stop.", lambda: box.go("watch")))
        elif (run := self._unfinished) and not box.jobs.running:
            detail = f"{run.state.capitalize()}: {run.describe()}."
            offers.append(Offer(f"Resume run {run.path.name}", detail, functools.partial(resume, box, run)))
        if box.simulation is None and self.devices and not any(device.found for device in self.devices):
            offers.append(
                Offer(
                    "Try the virtual rig", "No hardware was found. Everything can be simulated.", self.action_switch_rig
                )
            )
        if not box.jobs.scanning:
            offers.append(Offer("Scan", "Read writing hidden in a stack of paper.", lambda: box.go("aim")))
        return [
            *offers,
            Offer("Photograph", "Take a 31-band picture through the mask.", lambda: box.go("camera")),
            Offer("Runs", "Look at results, and copy them to a USB stick.", lambda: box.go("runs")),
            Offer("Settings", "Speeds, axes, safety limits and the button.", lambda: box.go("settings")),
        ]


def _describe_offer(offer: Offer) -> Content:
    return line((offer.title.ljust(22), "$strong"), (offer.detail, "$quiet"))


def _survey(home: Home) -> tuple[list["Device"], list[Finding]]:
    from hsbox.station.inventory import attached_devices

    findings = [_space(home), _stick(home)]
    try:
        config = home.load_config()
    except HsboxError as error:
        config = Config()
        findings.append(Finding("Settings", "faulty", "$bad", str(error)))
    return attached_devices(config), findings


def _space(home: Home) -> Finding:
    free = shutil.disk_usage(next(path for path in (home.runs, *home.runs.parents) if path.exists())).free
    if free < _LOW_SPACE_BYTES:
        return Finding("Free space", "low", "$bad", f"{describe_bytes(free)}. Export old runs and delete them.")
    return Finding("Free space", "enough", "$good", describe_bytes(free))


def _stick(home: Home) -> Finding:
    from hsbox.station.usb import find_sticks

    try:
        sticks = find_sticks([home.root])
    except HsboxError as error:
        return Finding("USB stick", "unknown", "$quiet", error.cause)
    if not sticks:
        return Finding("USB stick", "none", "$quiet", "Insert one to carry results away.")
    return Finding("USB stick", "found", "$good", ", ".join(stick.name for stick in sticks))


def _newest_unfinished(home: Home) -> Run | None:
    return next((run for run in RunStore(home.runs).list()[0] if run.resumable), None)
