"""One run, close up."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, cast

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from hsbox.errors import explain
from hsbox.runs.folder import Run
from hsbox.tui.dialogs import Reader
from hsbox.tui.page import Page, Refresher, arrow_keys, key
from hsbox.tui.run_actions import export, title_of
from hsbox.tui.threads import in_thread
from hsbox.tui.widgets.gallery import Gallery
from hsbox.tui.widgets.panel import Panel
from hsbox.tui.widgets.plot import Graph, Plot
from hsbox.tui.widgets.viewport import Viewport
from hsbox.tui.words import Part, lines

if TYPE_CHECKING:
    from hsbox.tui.study import Pane, ScanStudy, Study

_SCAN_MODES = ("compare", "enhance", "separate")
_BUSY = {"compare": "Comparing.", "enhance": "Enhancing.", "separate": "Separating."}
_PAN_SHARE = 4  # a press of an arrow pans by this part of the view


class ViewerPage(Page):
    TAB = "Runs"
    ABOUT = "Looking changes nothing. Enhanced and separated pictures are stored in the run."
    BINDINGS: ClassVar[list[BindingType]] = [
        *arrow_keys("cursor", "Cursor", "Move the cursor, and see the spectrum under it."),
        key("plus,equals_sign", "zoom(2)", "Zoom", "Zoom in or out, round the cursor.", "+-"),
        key("minus", "zoom(0.5)"),
        key("p", "pan", "Pan", "Let the arrows move in long strides, or short ones again."),
        key("f", "flip", "Flip", "Mirror the picture, for writing seen from behind."),
        key("r", "rotate", "Rotate", "Turn it a quarter clockwise."),
        key("full_stop", "band(1)", "Bands", "Step through the bands. < and > take ten at a time.", ", ."),
        key("comma", "band(-1)"),
        key("greater_than_sign", "band(10)"),
        key("less_than_sign", "band(-10)"),
        key("g", "graph", "Graphs", "Spectrum, histogram, selected wavelengths and weights."),
        key("c", "mode('compare')", "Compare", "Show the paper's method beside ours."),
        key("e", "mode('enhance')", "Enhance", "Denoise and sharpen with a network."),
        key("s", "mode('separate')", "Separate", "Split two overlapping layers of writing."),
        key("i", "details", "Info", "Read all that is known, such as a long QR text."),
        key("u", "export", "To USB", "Copy the run to the USB stick."),
        key("escape", "back", "Back", "Back to the picture, and from there to the list.", "Esc"),
    ]

    run: Run

    def __init__(self) -> None:
        super().__init__()
        self.gallery = Gallery()
        self.plot = Plot("Spectrum", "", id="graph")
        self._facts = Panel("Result", id="facts")
        self._lower = Horizontal(self.plot, self._facts, id="lower")
        self.study: Study | None = None
        self._mode: str | int = "overview"  # or a band's index
        self._last_band: int | None = None
        self._graphs: list[Graph] = []
        self._graph = 0  # the spectrum, or else one of the above, counting from 1
        self._details: list[Part] = []
        self._panning = False
        self._worker = Refresher(self, self._work)

    @property
    def simulated(self) -> bool:
        return self.run.record.simulated

    def body(self) -> ComposeResult:
        yield self.gallery
        yield self._lower

    def enter(self, subject: Any = None) -> None:
        self.run, self.study = subject, None
        self._mode, self._last_band, self._graphs, self._graph, self._details = "overview", None, [], 0, []
        self._panning = False
        self._lower.display = True
        self.gallery.show([(title_of(self.run), None, "Reading the run.")])
        self._look(Viewport())
        self._facts.show("")
        self._worker.request()
        super().enter()

    def leave(self) -> None:
        self.study = None  # it holds the whole cube

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "mode" or self.run.record.kind == "scan"

    def action_cursor(self, right: int, down: int) -> None:
        self._look(self.gallery.step(right, down, _PAN_SHARE if self._panning else None))

    def action_zoom(self, factor: float) -> None:
        self._look(self.gallery.view.zoomed(factor))
        self.box.say(f"Zoom {self.gallery.view.zoom} x.")

    def action_pan(self) -> None:
        self._panning = not self._panning
        self.box.say("The arrows now pan." if self._panning else "The arrows now move point by point.")

    def action_flip(self) -> None:
        self._look(self.gallery.view.flipped())

    def action_rotate(self) -> None:
        self._look(self.gallery.view.rotated())

    def action_band(self, change: int) -> None:
        if (study := self.study) is not None:
            if isinstance(self._mode, int):
                self._last_band = min(max(self._mode + change, 0), study.bands - 1)
            elif self._last_band is None:
                self._last_band = study.bands // 2
            self._change(self._last_band)

    def action_graph(self) -> None:
        self._graph = (self._graph + 1) % (len(self._graphs) + 1)
        self._change("overview" if self._mode in _SCAN_MODES else self._mode)

    def action_mode(self, mode: str) -> None:
        self._change("overview" if mode == self._mode else mode)

    def action_details(self) -> None:
        self.box.open(Reader(title_of(self.run), lines([*self._details, "", (str(self.run.path), "$quiet")])))

    def action_export(self) -> None:
        export(self.box, [self.run])

    def action_back(self) -> None:
        if self._mode == "overview":
            self.box.go("runs", self.run)
        else:
            self._change("overview")

    def _change(self, mode: str | int) -> None:
        self._mode = mode
        self.box.say(_BUSY.get(str(mode), ""))
        self._show_graph()
        self._worker.request()

    def _look(self, view: Viewport) -> None:
        self.gallery.look(view)
        self.set_class(self.gallery.pictures[0].upright, "upright")
        self._show_graph()

    def _show_graph(self) -> None:
        if (study := self.study) is None:
            self.plot.show(None)
        elif self._graph:
            self.plot.show(self._graphs[self._graph - 1])
        else:
            band = self._mode if isinstance(self._mode, int) else None
            self.plot.show(study.spectrum(*self.gallery.view.pixel(study.cube.values.shape), band))

    async def _work(self) -> None:
        run = self.run
        try:
            if self.in_use and (study := self.study or await self._open(run)):
                await self._fill(study)
        except Exception as error:
            if run is self.run and self.in_use:
                failed_mode, self._mode = self._mode, "overview"
                self.box.say("")
                if self.study is None:
                    self.gallery.show([(title_of(run), None, explain(error).cause)])
                elif failed_mode != "overview":
                    self._worker.request()
                raise

    async def _open(self, run: Run) -> "Study | None":
        study = await in_thread(_open_study, run)
        if run is not self.run or not self.in_use:
            return None
        self.study = study
        return study

    async def _fill(self, study: "Study") -> None:
        mode = self._mode
        panes = await in_thread(_maker(study, mode))
        if study is self.study and mode == self._mode:
            self._lower.display = len(panes) == 1
            self.gallery.show(panes)
            self._look(self.gallery.view)
            if mode in _BUSY:
                self.box.say("Esc goes back to one picture.")
        if not self._graphs:
            graphs, details = await in_thread(lambda: (study.graphs(), study.describe()))
            if study is self.study:
                self._graphs, self._details = graphs, details
                self._facts.show(lines(details))


def _open_study(run: Run) -> "Study":
    from hsbox.tui.study import open_study

    return open_study(run)


def _maker(study: "Study", mode: str | int) -> Callable[[], list["Pane"]]:
    if isinstance(mode, int):
        return functools.partial(study.band, mode)
    if mode == "overview":
        return study.overview
    scan = cast("ScanStudy", study)
    return scan.comparison if mode == "compare" else functools.partial(scan.inference, mode == "separate")
