"""What clients and the station say to each other: one JSON object a line, and one reply to each command."""

import contextlib
import os
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta

from hsbox.config import Home
from hsbox.errors import HsboxError
from hsbox.files import to_json
from hsbox.job import Notice, Progress, Question
from hsbox.station.requests import doctor, export, layers, mask, measure
from hsbox.station.requests.simulation import Simulation

MAX_LINE_BYTES = 2**20
_SOCKET_NAME = "station.sock"
_MAX_SOCKET_PATH_BYTES = 100

Request = layers.Request | measure.Request | mask.Request | export.Request | doctor.Request


class _Message(msgspec.Struct, frozen=True, tag=str.lower, forbid_unknown_fields=True):
    pass


class Start(_Message, frozen=True):
    request: Request
    simulation: Simulation | None = None


class Look(_Message, frozen=True):
    """Ask about one job, or the latest. The reply waits up to `wait_s` for that job to end."""

    job: int | None = None
    wait_s: Annotated[float, Meta(ge=0, le=5)] = 0.0


class Pause(_Message, frozen=True):
    paused: bool = True


class Stop(_Message, frozen=True):
    job: int | None = None


class Answer(_Message, frozen=True):
    question: int
    text: str


Command = Start | Look | Pause | Stop | Answer


class Failure(msgspec.Struct, frozen=True):
    cause: str
    remedy: str
    exit_code: int

    @classmethod
    def of(cls, error: HsboxError) -> Self:
        return cls(error.cause, error.remedy, error.exit_code)

    def error(self) -> HsboxError:
        kinds = {kind.exit_code: kind for kind in HsboxError.__subclasses__()}
        return kinds.get(self.exit_code, HsboxError)(self.cause, self.remedy)


JobState = Literal["running", "pausing", "paused", "asking", "stopping", "done", "stopped", "failed"]


class JobStatus(msgspec.Struct, frozen=True, kw_only=True):
    number: int
    kind: str
    state: JobState
    simulated: bool
    progress: Progress
    notices: list[Notice]
    live: dict[str, Any]
    question: Question | None
    result: dict[str, Any] | None
    failure: Failure | None

    @property
    def ended(self) -> bool:
        return self.state in ("done", "stopped", "failed")

    def describe(self) -> str:
        """For example "scan, running: Scanning 120/1404 (9 %), 19 min left"."""
        return f"{'simulated ' * self.simulated}{self.kind}, {self.state}: {self.progress.describe()}"


class Status(msgspec.Struct, frozen=True):
    pid: int
    job: JobStatus | None  # the job asked about, else the running one, else the last to end


class Reply(msgspec.Struct, frozen=True):
    status: Status
    failure: Failure | None = None


def encode(message: Command | Reply) -> bytes:
    return to_json(message) + b"\n"


@contextlib.contextmanager
def socket_address(home: Home) -> Iterator[str]:
    """The socket's path. The kernel takes only about 100 bytes, so a deep home is reached through a descriptor."""
    path = home.root / _SOCKET_NAME
    if len(bytes(path)) <= _MAX_SOCKET_PATH_BYTES:
        yield str(path)
        return
    descriptor = os.open(home.root, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/{_SOCKET_NAME}"
    finally:
        os.close(descriptor)
