"""Runs: everything that is stored, with the selected run's picture."""

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from hsbox.errors import HsboxError, explain
from hsbox.runs.folder import Run, RunStore
from hsbox.tui.dialogs import Confirm, Form
from hsbox.tui.entry import Field
from hsbox.tui.page import Page, Refresher, key, list_keys
from hsbox.tui.run_actions import describe_outcome, export, resume, title_of
from hsbox.tui.threads import in_thread
from hsbox.tui.widgets.panel import Panel
from hsbox.tui.widgets.picker import Picker
from hsbox.tui.widgets.picture import Picture
from hsbox.tui.words import line

if TYPE_CHECKING:
    from numpy.typing import NDArray

_STATE_STYLES = {"complete": "$good", "running": "$key"}


class Columns(NamedTuple):
    """What takes a look at the disk, and so is found out with the list and not while drawing it."""

    state: str
    what: str
    resumable: bool


class RunsPage(Page):
    TAB = "Runs"
    ABOUT = "Every scan and photograph is a run. The newest comes first; times are UTC."
    BINDINGS: ClassVar[list[BindingType]] = [
        *list_keys("Select a run. PgUp, PgDn, Home and End go further."),
        key("enter", "open", "Open", "Zoom, step through bands, compare and enhance.", "Enter"),
        key("n", "name", "Name", "Give the run a name."),
        key("u", "export", "USB", "Copy the run to the USB stick."),
        key("a", "export_all", "All to USB", "Copy every run that the stick lacks."),
        key("r", "resume", "Resume", "Finish a scan that ended early."),
        key("d,delete", "delete", "Delete", "Delete the run for good, after asking.", "d"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.runs = Picker[Run](self._describe, id="runs", title="Runs")
        self._columns: dict[Run, Columns] = {}
        self.picture = Picture()
        self._outcome = Panel(id="outcome")
        self._job_seen: object = None
        self._wanted: str | None = None  # the run to select once the list is read
        self._listing = Refresher(self, self._read_list)
        self._preview = Refresher(self, self._read_picture)

    @property
    def simulated(self) -> bool:
        return self.runs.item.record.simulated if self.runs.item else super().simulated

    def body(self) -> ComposeResult:
        yield self.runs
        yield self.picture
        yield self._outcome

    def enter(self, subject: Any = None) -> None:
        self._job_seen, self._wanted = (), subject.path.name if subject else ""
        super().enter()

    def job_changed(self) -> None:
        job = self.box.jobs.latest
        if (seen := job and (job.live.get("run_dir"), job.ended)) != self._job_seen:
            self._job_seen = seen
            self._listing.request()
        self.show_frame()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        run = self.runs.item
        if action == "resume":
            return run is not None and self._columns[run].resumable
        return run is not None or action not in ("move", "open", "name", "export", "export_all", "delete")

    def on_picker_moved(self) -> None:
        self._show()

    def action_move(self, rows: int) -> None:
        self.runs.move(rows)
        self._show()

    def action_open(self) -> None:
        self.box.go("viewer", self._run)

    def action_name(self) -> None:
        run = self._run

        def rename(name: str) -> None:
            run.rename(name)
            self._listing.request()

        self.box.open(Form(f"Name run {run.path.name}", "", [Field("Name", run.record.name)], rename))

    def action_export(self) -> None:
        export(self.box, [self._run])

    def action_export_all(self) -> None:
        export(self.box, self.runs.items)

    def action_resume(self) -> None:
        resume(self.box, self._run)

    def action_delete(self) -> None:
        run = self._run

        async def delete() -> None:
            await in_thread(run.delete)
            self.box.say(f"Run {run.path.name} is deleted.")
            self._listing.request()

        text = f"Delete run {run.path.name} ({run.describe()}) for good?"
        self.box.open(Confirm("Delete", text, lambda: self.box.spawn(delete)))

    @property
    def _run(self) -> Run:
        return self.runs.items[self.runs.index]

    async def _read_list(self) -> None:
        self._columns, problems = await in_thread(_list, RunStore(self.box.home.runs))
        runs = list(self._columns)
        if self._wanted is None and self.runs.item is not None:
            self._wanted = self.runs.item.path.name
        numbers = [run.path.name for run in runs]
        self.runs.empty = "There are no runs yet. Press 2 to scan, or 3 to take a photograph."
        self.runs.show(runs, numbers.index(self._wanted) if self._wanted in numbers else None if self._wanted else 0)
        self._wanted = None
        if problems:
            self.box.say(f"{len(problems)} not listed. {problems[0]}")
        self._show()

    def _show(self) -> None:
        run = self.runs.item
        self.runs.border_subtitle = f"{self.runs.index + 1} of {len(self.runs.items)}" if run else ""
        outcome = describe_outcome(run.record.results)[:-1] if run else []
        self._outcome.show(
            (run.record.problem, "$bad") if run and run.record.problem else Content("   ").join(map(line, outcome))
        )
        self._preview.request()
        self.show_frame()

    def _describe(self, run: Run) -> Content:
        record, (state, what, _) = run.record, self._columns[run]
        return line(
            (f"{run.path.name}  ", "$strong"),
            (f"{record.created[:16].replace('T', ' ')}  ", "$quiet"),
            (state.ljust(12), _STATE_STYLES.get(state, "$bad")),
            ("sim " if record.simulated else "    ", "$title"),
            f"{what:<13} ",
            (record.name, "$strong"),
        )

    async def _read_picture(self) -> None:
        if (run := self.runs.item) is None:
            self.picture.show(None, "")
            return
        values, note = await in_thread(_picture, run)
        if run is self.runs.item:
            self.picture.show(values, title_of(run), note)


def _picture(run: Run) -> tuple["NDArray[Any] | None", str]:
    """A damaged run must not interrupt browsing, so its error takes the picture's place."""
    from hsbox.tui.pictures import stored_picture

    try:
        return stored_picture(run), "This run has no picture."
    except Exception as error:
        return None, explain(error).cause


def _list(store: RunStore) -> tuple[dict[Run, Columns], list[str]]:
    """The runs, newest first, and why each of the others is left out."""
    runs, unreadable = store.list()
    columns, problems = {}, [str(error) for error in unreadable]
    for run in runs:
        try:
            raster = run.record.settings.get("raster")
            what = "{:g} x {:g} mm".format(*raster["size_mm"]) if raster else "photograph"
            columns[run] = Columns(run.state, what, run.resumable)
        except (HsboxError, OSError, LookupError, TypeError, ValueError):
            problems.append(f"The run.json of {run.path} is damaged or gone.")
    return columns, problems
