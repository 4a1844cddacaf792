"""Copying one run so that the copy is either whole and verified, or not a run at all."""

import contextlib
import fcntl
import hashlib
import itertools
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from hsbox.errors import StorageError
from hsbox.files import sync
from hsbox.job import Job
from hsbox.runs.folder import RECORD_FILE, Run, locked

CHECKSUM_FILE = "SHA256SUMS"

_CHUNK_BYTES = 2**20
_NAME_BYTES = 200  # of 255, leaving room for a number
_NOT_ON_FAT = re.compile(r'[\x00-\x1f\x7f"*/:<>?\\|\ud800-\udfff]|[. ]$')
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def fat_name(name: str) -> str:
    """The nearest name that FAT32 and Windows accept."""
    safe = _NOT_ON_FAT.sub("_", name)
    if len(safe.encode()) > _NAME_BYTES:
        safe = safe.encode()[: _NAME_BYTES - 40].decode(errors="ignore") + safe[-10:]
    return f"_{safe}" if not safe or _DEVICE_NAME.match(safe) else safe


def copy_run(run: Run, folder: Path, job: Job, largest_file: int | None = None) -> tuple[Path, bool]:
    """Return where the copy is, and whether it was there already.

    An existing folder is never touched, as the user may have worked in it: a run that has changed since, or
    another box's run with the same number, goes beside it as 0007-2.
    """
    # Read first, so that a growing run's record never claims more than the copied data holds.
    record = (run.path / RECORD_FILE).read_bytes()
    files = _files(run, job)
    name = fat_name(run.path.resolve().name)
    for number in itertools.count(1):
        target = folder / (name if number == 1 else f"{name}-{number}")
        if not os.path.lexists(target):
            break
        if _is_copy(target, record, files, job):
            return target, True
    with _workspace(folder / f".partial-{fat_name(run.record.uid)}") as workspace:
        _check_room(folder, files, largest_file)
        _fill(workspace / name, record, files, job, f"Copying run {name}")
        (workspace / name).rename(target)
    sync(folder)
    if not all((target / place).is_file() for place in (*files, Path(RECORD_FILE))):
        raise StorageError(f"{target} lost its files when it was given its name.", "Use another disk or stick.")
    return target, False


@contextlib.contextmanager
def _workspace(path: Path) -> Iterator[Path]:
    """A hidden folder for this export alone, cleared of what a pulled stick left in it, and removed afterwards."""
    path.mkdir(exist_ok=True)
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError as error:
            raise StorageError("That run is being exported there already.", "Wait for that export to end.") from error
        stack.callback(shutil.rmtree, path, ignore_errors=True)
        for leftover in path.iterdir():
            shutil.rmtree(leftover, ignore_errors=True)
        yield path


def _files(run: Run, job: Job) -> dict[Path, Path]:
    """Each file's place in the copy, and its source. Hidden files are work in progress."""
    files: dict[Path, Path] = {}
    taken = {RECORD_FILE, CHECKSUM_FILE.lower()}
    # Our own files are in lower case, and keep their names in a clash.
    for source in sorted(run.path.rglob("*"), key=lambda path: str(path).swapcase()):
        inside = source.relative_to(run.path)
        if str(inside) in (RECORD_FILE, CHECKSUM_FILE) or any(part.startswith(".") for part in inside.parts):
            continue
        if source.is_symlink():
            job.notice(f"Left out {str(inside)!r}: it is a link.")
        elif source.is_file():
            place = Path(*map(fat_name, inside.parts))
            while str(place).lower() in taken:  # FAT ignores case
                place = place.with_name(f"_{place.name}")
            taken.add(str(place).lower())
            files[place] = source
    return files


def _is_copy(target: Path, record: bytes, files: dict[Path, Path], job: Job) -> bool:
    try:
        return (
            (target / RECORD_FILE).read_bytes() == record
            and all((target / place).stat().st_size == source.stat().st_size for place, source in files.items())
            and all(_digest(target / place, job) == _digest(source, job) for place, source in files.items())
        )
    except OSError:
        return False


def _check_room(folder: Path, files: dict[Path, Path], largest_file: int | None) -> None:
    sizes = {source: source.stat().st_size for source in files.values()}
    for source, size in sizes.items():
        if largest_file is not None and size > largest_file:
            raise StorageError(f"{source} is too large for FAT32, whose limit is 4 GiB.", "Use an exFAT stick.")
    space = os.statvfs(folder)
    # Each file wastes part of a cluster; the folder, the record and the checksums take some too.
    needed = sum(sizes.values()) + (len(sizes) + 4) * space.f_frsize
    free = space.f_bavail * space.f_frsize
    if space.f_blocks and needed > free:  # some FUSE drivers report no size at all
        raise StorageError(
            f"The run needs {needed / 1e6:.1f} MB, but {folder} has only {free / 1e6:.1f} MB free.",
            "Make room, or use another disk.",
        )


def _fill(partial: Path, record: bytes, files: dict[Path, Path], job: Job, stage: str) -> None:
    """The record goes in last: without it, what a pulled stick keeps does not open as a run."""
    partial.mkdir()
    digests = {}
    for done, (place, source) in enumerate(files.items()):
        job.progress(stage, done, len(files))
        (partial / place).parent.mkdir(parents=True, exist_ok=True)
        with source.open("rb") as file:
            digests[place] = _write(partial / place, _chunks(file, job), job)
    digests[Path(RECORD_FILE)] = hashlib.sha256(record).hexdigest()
    listing = "".join(f"{digest}  {place}\n" for place, digest in digests.items())
    _write(partial / CHECKSUM_FILE, iter([listing.encode()]), job)
    _write(partial / RECORD_FILE, iter([record]), job)
    for folder in {(partial / place).parent for place in digests}:
        sync(folder)


def _write(path: Path, chunks: Iterator[bytes], job: Job) -> str:
    """Write, sync and read back a file, and return its SHA-256."""
    digest = hashlib.sha256()
    with path.open("xb") as file:
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
        file.flush()
        os.fsync(file.fileno())
        if hasattr(os, "posix_fadvise"):  # or the read-back would come from memory
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    if _digest(path, job) != digest.hexdigest():
        raise StorageError(f"{path.name} read back differently from what was written.", "Use another disk or stick.")
    return digest.hexdigest()


def _digest(path: Path, job: Job) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for chunk in _chunks(file, job):
            digest.update(chunk)
    return digest.hexdigest()


def _chunks(file: BinaryIO, job: Job) -> Iterator[bytes]:
    """The file as long as it is now: a journal that is still growing must not keep us here."""
    left = os.fstat(file.fileno()).st_size
    while left > 0 and (chunk := file.read(min(left, _CHUNK_BYTES))):
        job.checkpoint()
        left -= len(chunk)
        yield chunk
