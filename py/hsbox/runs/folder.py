"""Run folders: one for each scan or photograph, named by a counter because a Pi may have no clock."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec

from hsbox.errors import HsboxError, InputError, Stopped, require_known_version
from hsbox.files import read_text, sync, write_json

RUN_VERSION = 1
RECORD_FILE = "run.json"
CUBE_FILE = "cube.hdr"
MAX_NAME_CHARACTERS = 200
_MAX_RECORD_BYTES = 4 * 2**20

State = Literal["running", "interrupted", "stopped", "failed", "complete"]


class RunRecord(msgspec.Struct, frozen=True, kw_only=True):
    """The content of run.json."""

    format_version: int
    uid: str  # tells apart runs with the same number from different boxes
    kind: str  # "scan" or "snap"
    state: State
    name: str = ""
    created: str
    simulated: bool
    software_version: str
    settings: dict[str, Any]
    devices: dict[str, Any] = {}
    results: dict[str, Any] = {}
    problem: str = ""  # why the run ended early, and what to do


class _Version(msgspec.Struct):
    format_version: int


def check_name(name: str) -> None:
    if len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
        raise InputError("That name will not do.", f"Use one line of at most {MAX_NAME_CHARACTERS} characters.")


@contextlib.contextmanager
def locked(folder: Path, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Lock a folder itself: that leaves no file behind, and the lock ends with its process."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


class Run:
    """One run folder, wherever it is. `record` is as of opening or the last `update`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = self._read()

    @property
    def state(self) -> State:
        """The stored state, or "interrupted" if that is "running" and no process is at work on the run."""
        if self.record.state != "running":
            return self.record.state
        try:
            with locked(self.path, fcntl.LOCK_SH | fcntl.LOCK_NB):
                self.record = self._read()  # it may have ended since it was opened
        except BlockingIOError:
            return "running"
        return "interrupted" if self.record.state == "running" else self.record.state

    @property
    def resumable(self) -> bool:
        return self.record.kind == "scan" and self.state not in ("running", "complete")

    def describe(self) -> str:
        """For example: simulated scan, 78 x 18 mm at 1 mm, and the name if it has one."""
        record = self.record
        parts = ["simulated " * record.simulated + record.kind]
        if raster := record.settings.get("raster"):
            parts.append("{:g} x {:g} mm at {:g} mm".format(*raster["size_mm"], raster["step_mm"]))
        return ", ".join([*parts, f'"{record.name}"'] if record.name else parts)

    def update(self, **changes: Any) -> None:
        """Change fields of run.json, keeping what another process has changed meanwhile."""
        with locked(self.path.parent):
            self.record = msgspec.structs.replace(self._read(), **changes)
            write_json(self.path / RECORD_FILE, self.record)

    def rename(self, name: str) -> None:
        """Give the run a name for lists and reports. The folder keeps its number."""
        check_name(name)
        self.update(name=name.strip())

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        """Hold the run as "running", and store how the work ended."""
        with locked(self.path):
            self.update(state="running", problem="")
            try:
                yield
            except Exception as error:
                # On a full disk this fails too; the run then reads as interrupted, and the first cause is kept.
                with contextlib.suppress(OSError, HsboxError):
                    self.update(state="stopped" if isinstance(error, Stopped) else "failed", problem=str(error))
                raise
            self.update(state="complete")

    def delete(self) -> None:
        if self.state == "running":
            raise InputError(f"Run {self.path.name} is being recorded.", "Stop it first with `hsbox stop`.")
        shutil.rmtree(self.path)

    def _read(self) -> RunRecord:
        file = self.path / RECORD_FILE
        if not file.is_file():
            raise InputError(f"{self.path} is not a run: it has no {RECORD_FILE}.", "`hsbox runs` lists the runs.")
        try:
            content = read_text(file, _MAX_RECORD_BYTES)
            require_known_version(file, msgspec.json.decode(content, type=_Version).format_version, RUN_VERSION)
            return msgspec.json.decode(content, type=RunRecord)
        except msgspec.DecodeError as error:
            raise InputError(f"{file} is damaged: {error}.", "Restore it from an exported copy.") from error


class RunStore:
    """The folder that holds all runs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def create(self, kind: str, *, simulated: bool, settings: dict[str, Any], name: str = "") -> Run:
        """Make the next run. Numbers are never reused, so a number on a stick or in a notebook stays true."""
        from importlib.metadata import version

        record = RunRecord(
            format_version=RUN_VERSION,
            uid=os.urandom(8).hex(),
            kind=kind,
            state="running",
            name=name,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            simulated=simulated,
            software_version=version("hsbox"),
            settings=settings,
        )
        self.folder.mkdir(parents=True, exist_ok=True)
        with locked(self.folder):
            # An empty marker, named by the last number, remembers that number when its run is deleted.
            markers = list(self.folder.glob(".last-[0-9]*"))
            used = [path.name.removeprefix(".last-") for path in (*markers, *self._numbered())]
            path = self.folder / f"{max(map(int, used), default=0) + 1:04d}"
            (self.folder / f".last-{path.name}").touch()
            for marker in markers:
                marker.unlink()
            unborn = self.folder / f".new-{path.name}"
            unborn.mkdir()
            write_json(unborn / RECORD_FILE, record)
            unborn.rename(path)
            sync(self.folder)
        return Run(path)

    def list(self) -> tuple[list[Run], list[InputError]]:
        """The runs, newest first, and the reason for each folder that does not open."""
        runs, problems = [], []
        for path in sorted(self._numbered(), key=lambda path: int(path.name), reverse=True):
            try:
                runs.append(Run(path))
            except InputError as error:
                problems.append(error)
        return runs, problems

    def find(self, which: str) -> Run:
        """The run with this number or path, or the newest for "last"."""
        if which.isdecimal() and (numbered := self.folder / which.lstrip("0").zfill(4)).is_dir():
            return Run(numbered)
        if Path(which).is_dir():
            return Run(Path(which).absolute())
        if which == "last" and (paths := [*self._numbered()]):
            return Run(max(paths, key=lambda path: int(path.name)))
        raise InputError(f"There is no run {which!r}.", "Give a number from `hsbox runs`, or a run's folder.")

    def _numbered(self) -> Iterator[Path]:
        return (path for path in self.folder.glob("[0-9]*") if path.name.isdecimal() and path.is_dir())
