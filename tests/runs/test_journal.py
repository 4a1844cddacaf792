import errno
import os
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsbox.errors import InputError, StorageError
from hsbox.runs import journal
from hsbox.runs.journal import JournalReader, JournalWriter, encode_record
from tests.support import PATIENCE_S

records = st.lists(st.tuples(st.integers(0, 255), st.binary(max_size=60)), min_size=1, max_size=12)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("journal") / "journal.bin"


def encoded(items):
    return b"".join(encode_record(*item) for item in items)


@given(records, records, st.binary(max_size=100), st.integers(1, 11))
def test_a_torn_record_and_junk_cost_nothing_else(path, before, after, junk, cut):
    path.write_bytes(encoded(before) + encode_record(1, b"the point in flight")[:-cut] + b"?" + junk + encoded(after))
    assert list(JournalReader(path).read()) == before + after


@given(records, st.data())
def test_a_flipped_byte_costs_one_record(path, items, data):
    content = bytearray(encoded(items))
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    found = list(JournalReader(path).read())
    assert any(found == items[:lost] + items[lost + 1 :] for lost in range(len(items)))


@given(records, st.data())
def test_a_follower_sees_each_record_once_however_the_file_grows(path, items, data):
    content, reader, found = encoded(items), JournalReader(path), []
    for length in [*sorted(data.draw(st.lists(st.integers(0, len(content))))), len(content)]:
        path.write_bytes(content[:length])
        found += reader.read()
    assert found == items


def test_records_and_damage_span_chunks(path):
    items = [(1, os.urandom(1000 + n % 7)) for n in range(2500)]
    path.write_bytes(encoded(items) + bytes(3 * 2**20) + encoded(items))
    assert list(JournalReader(path).read()) == items * 2


def test_newer_version_is_refused(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(journal, "JOURNAL_VERSION", 2)
        path.write_bytes(encode_record(1, b"x"))
    with pytest.raises(InputError, match="newer hsbox"):
        list(JournalReader(path).read())


def test_a_stalled_sync_holds_up_no_append_and_a_failed_one_is_reported(tmp_path, monkeypatch):
    stalled, release = threading.Event(), threading.Event()

    def bad_card(descriptor):
        stalled.set()
        release.wait()
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(journal, "SYNC_INTERVAL_S", 0.01)
    writer = JournalWriter(tmp_path / "journal.bin")
    monkeypatch.setattr(os, "fsync", bad_card)
    assert stalled.wait(PATIENCE_S)
    writer.append(1, b"point")
    assert list(JournalReader(tmp_path / "journal.bin").read()) == [(1, b"point")]
    release.set()
    with pytest.raises(StorageError, match="Input/output"), writer:
        pass
