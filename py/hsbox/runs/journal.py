"""An append-only, checksummed log that a pulled plug can shorten but not spoil.

Each record is a marker, a format version, a kind, a length, a CRC-32 and the payload. There is no file header,
so damage anywhere costs only the records that it touches.
"""

import os
import struct
import threading
import zlib
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import Self

from hsbox.errors import StorageError, require_known_version
from hsbox.files import sync

JOURNAL_VERSION = 1
SYNC_INTERVAL_S = 1.0
_MARKER = b"\xa5HJ\x5a"
_FIELDS = struct.Struct("<BBH")  # version, kind, payload length
_HEADER = struct.Struct(f"<{len(_MARKER)}s{_FIELDS.size}sI")
_CHUNK_BYTES = 2**20


def encode_record(kind: int, payload: bytes) -> bytes:
    fields = _FIELDS.pack(JOURNAL_VERSION, kind, len(payload))
    return _HEADER.pack(_MARKER, fields, zlib.crc32(payload, zlib.crc32(fields))) + payload


class JournalWriter:
    """Hands each record to the kernel at once, and syncs on its own thread, because an SD card can stall a sync."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path.open("ab", buffering=0)
        sync(path.parent)
        self._sync_failure: OSError | None = None
        self._closing = threading.Event()
        self._syncer = threading.Thread(target=self._keep_synced, daemon=True)
        self._syncer.start()

    def append(self, kind: int, payload: bytes) -> None:
        try:
            rest = encode_record(kind, payload)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise self._failure(error) from error
        if self._sync_failure is not None:
            raise self._failure(self._sync_failure)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._closing.set()
        self._syncer.join()
        self._file.close()
        if error is None and self._sync_failure is not None:
            raise self._failure(self._sync_failure)

    def _keep_synced(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(SYNC_INTERVAL_S)
            try:
                os.fsync(self._file.fileno())
            except OSError as error:
                self._sync_failure = error

    def _failure(self, error: OSError) -> StorageError:
        return StorageError(f"Cannot write {self._path}: {error.strerror}.", "Free some space, or check the SD card.")


class JournalReader:
    """Reads a journal a piece at a time. Each call of `read` goes on from the last, so it can follow a live scan."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0

    def read(self) -> Iterator[tuple[int, bytes]]:
        """Yield (kind, payload) for each sound record not yet seen."""
        if not self._path.exists():
            return
        with self._path.open("rb") as file:
            while True:
                file.seek(self._offset)
                chunk = file.read(_CHUNK_BYTES)
                start = self._offset
                for kind, payload, end in self._records(chunk):
                    self._offset = start + end
                    yield kind, payload
                if len(chunk) < _CHUNK_BYTES:
                    return
                # Step over a long damaged stretch, but not over a record that the chunk's end has cut.
                self._offset = max(self._offset, start + _CHUNK_BYTES - _HEADER.size - 0xFFFF)

    def _records(self, chunk: bytes) -> Iterator[tuple[int, bytes, int]]:
        at = 0
        while 0 <= (at := chunk.find(_MARKER, at)) <= len(chunk) - _HEADER.size:
            _, fields, checksum = _HEADER.unpack_from(chunk, at)
            version, kind, length = _FIELDS.unpack(fields)
            end = at + _HEADER.size + length
            payload = chunk[at + _HEADER.size : end]
            if len(payload) < length or zlib.crc32(payload, zlib.crc32(fields)) != checksum:
                at += 1
                continue
            require_known_version(self._path, version, JOURNAL_VERSION)
            yield kind, payload, end
            at = end
