"""Reading users' text, and writing whole files that survive a pulled plug."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from hsbox.errors import PARTIAL_PREFIX, InputError

MAX_TEXT_BYTES = 64 * 2**20


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Return a text file's content, saved as UTF-8, UTF-16 or Windows-1252, without its byte order mark."""
    from charset_normalizer import from_bytes

    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Check the path and its permissions.") from error
    if len(data) > max_bytes:
        raise InputError(f"{path} is over the limit of {max_bytes:,} bytes.", "Check that it is the right file.")
    # Columns of numbers look like noise to the library, so its ranking by plausible prose is not used.
    readings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=float("inf"))
    text = max(readings, key=lambda reading: reading.encoding.startswith("utf"), default=None)
    if text is None:
        raise InputError(f"{path} is not a text file.", "Check that it is the right file, and save it as UTF-8.")
    return str(text)


def sync(path: Path) -> None:
    """Force a file, or a folder's list of names, onto the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path`, with the same ending; once written, it is synced and becomes `path`.

    Whatever happens, `path` holds either its old content or all of the new.
    """
    partial = path.with_name(PARTIAL_PREFIX + path.name)
    try:
        yield partial
        with contextlib.suppress(OSError):  # a new file, or FAT32
            shutil.copymode(path, partial)  # under one user's umask, a shared file must stay readable to the service
        sync(partial)
        partial.replace(path)
        sync(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def to_json(value: object) -> bytes:
    """Plain data or msgspec structs as JSON. Arrays become lists, paths strings and NaN null."""
    return msgspec.json.encode(value, enc_hook=_plain)


def _plain(item: Any) -> Any:
    # A name from a stick need not be UTF-8, which JSON must be.
    return item.tolist() if hasattr(item, "tolist") else os.fsencode(str(item)).decode(errors="replace")


def write_json(path: Path, value: object) -> None:
    """Replace `path` with `value` as indented JSON."""
    with replacing(path) as partial:
        partial.write_bytes(msgspec.json.format(to_json(value)) + b"\n")
