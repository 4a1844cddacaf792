import errno
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsbox.errors import InputError, Stopped, StorageError
from hsbox.job import Job
from hsbox.runs.folder import Run, RunStore
from hsbox.station import export_copy, usb
from hsbox.station.export import describe_export, export_to_folder, export_to_stick
from tests.station.sticks import Sticks, disk, part


def make_run(folder):
    run = RunStore(folder).create("scan", simulated=True, settings={})
    with run.working():
        (run.path / "journal.bin").write_bytes(os.urandom(1_500_000))
        (run.path / "report.html").write_text("<p>report</p>")
    return run


def content(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def run(home):
    return make_run(home / "runs")


@pytest.fixture
def sticks(tmp_path, monkeypatch):
    return Sticks(tmp_path, monkeypatch)


def test_the_copy_is_whole_and_a_second_export_changes_nothing(hsbox, run, tmp_path):
    assert hsbox.json("export", "1", "--to", tmp_path)["exported"] == [
        {"run": "0001", "path": str(tmp_path / "0001"), "state": "complete", "already_there": False}
    ]
    subprocess.run(["sha256sum", "--check", "--strict", "SHA256SUMS"], cwd=tmp_path / "0001", check=True)
    assert content(run.path).items() < content(tmp_path / "0001").items()
    (tmp_path / "0001" / "my notes.txt").write_text("mine")
    before = content(tmp_path)
    assert "already" in hsbox("export", "last", "--to", tmp_path).stdout
    assert content(tmp_path) == before


def test_other_folders_of_the_same_name_are_left_alone(run, tmp_path):
    out = tmp_path / "out"
    export_to_folder([make_run(tmp_path / "other box")], out)
    export_to_folder([run], out)
    (out / "0001-2" / "report.html").write_text("<p>edited</p>")
    before = content(out)
    assert export_to_folder([run], out)["exported"][0]["path"] == str(out / "0001-3")
    assert before.items() < content(out).items()


def test_a_growing_run_is_exported_as_unfinished(run, tmp_path):
    class Growing(Job):
        def checkpoint(self, make_safe=None):
            with (run.path / "journal.bin").open("ab") as journal:
                journal.write(bytes(2**20))

    (run.path / ".partial-image.png").touch()
    with run.working():
        result = export_to_folder([run], tmp_path, Growing())
    copy = content(tmp_path / "0001")
    assert "(unfinished)" in describe_export(result)
    assert Run(tmp_path / "0001").state == "interrupted"
    assert (run.path / "journal.bin").read_bytes().startswith(copy["journal.bin"])
    assert sorted(copy) == ["SHA256SUMS", "journal.bin", "report.html", "run.json"]


@pytest.mark.parametrize("failing_sync", range(5))
def test_a_pulled_stick_keeps_nothing_that_looks_like_a_run(run, sticks, monkeypatch, failing_sync):
    sticks.insert()
    source, outcomes = content(run.path), iter([False] * failing_sync)

    def fsync(_):
        if next(outcomes, True):
            raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as pulled:
        pulled.setattr(os, "fsync", fsync)
        pulled.setattr(export_copy.shutil, "rmtree", lambda *_, **__: None)
        with pytest.raises(StorageError, match="Input/output"):
            export_to_stick([run])
    assert not list(sticks.top.glob("hsbox/*/run.json"))
    assert content(run.path) == source
    export_to_stick([run])
    assert [path.name for path in (sticks.top / "hsbox").iterdir()] == ["0001"]


def test_a_full_disk_a_bad_read_back_and_a_stop_leave_nothing(run, tmp_path, monkeypatch):
    stopped = Job()
    stopped.stop()
    with pytest.raises(Stopped):
        export_to_folder([run], tmp_path, stopped)
    with pytest.raises(StorageError, match="FAT32"):
        export_copy.copy_run(run, tmp_path, Job(), largest_file=10**6)
    monkeypatch.setattr(os, "fsync", lambda descriptor: os.pwrite(descriptor, b"worn out", 3))
    with pytest.raises(StorageError, match="read back"):
        export_to_folder([run], tmp_path)
    monkeypatch.setattr(os, "statvfs", lambda _: os.statvfs_result((4096, 4096, 999, 99, 99, 0, 0, 0, 0, 255)))
    with pytest.raises(StorageError, match=r"needs 1\.5 MB.* 0\.4 MB free"):
        export_to_folder([run], tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_driver_that_empties_a_folder_as_it_renames_it_is_caught(run, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "rename", lambda _, target: target.mkdir())
    with pytest.raises(StorageError, match="lost its files"):
        export_to_folder([run], tmp_path)


def test_a_run_is_not_exported_into_itself(run):
    with pytest.raises(InputError, match="inside"):
        export_to_folder([run], run.path / "copy")


def test_files_that_users_add_get_names_that_fat_takes(run, tmp_path):
    for name in ("12:30 note?.txt", "Report.html", "aux.txt", "RUN.JSON"):
        (run.path / name).write_text(name)
    (run.path / "link").symlink_to(run.path / "report.html")
    export_to_folder([run], tmp_path)
    copy = content(tmp_path / "0001")
    assert len({name.lower() for name in copy}) == len(copy) == 8
    assert (copy["12_30 note_.txt"], copy["_aux.txt"]) == (b"12:30 note?.txt", b"aux.txt")
    assert copy["report.html"] == b"<p>report</p>"


@given(st.text() | st.text(min_size=300))
def test_any_name_becomes_a_fat_name(name):
    safe = export_copy.fat_name(name)
    assert 0 < len(safe.encode()) <= 240
    assert not set(safe) & set('"*/:<>?\\|\n\0')
    assert safe[-1] not in ". "


def test_safe_to_remove_is_said_only_once_unmounted(run, sticks):
    sticks.insert()
    assert describe_export(export_to_stick([run])) == "Run 0001 copied to hsbox/0001\nIt is safe to remove FIELD."
    assert (sticks.mounted, Run(sticks.top / "hsbox/0001").state) == (False, "complete")
    sticks.refuse("unmount")
    with pytest.raises(StorageError, match=r"target is busy\. Do not pull"):
        export_to_stick([run])


@pytest.mark.parametrize(
    ("attached", "chosen"),
    [
        (disk("/dev/sda", part("/dev/sda1", "vfat"), part("/dev/sda2", "ext4", places=["/"])), []),
        (disk("/dev/sda", part("/dev/sda1", "vfat"), part("/dev/sda2", "ext4", places=["/media/root-ro"])), []),
        (disk("/dev/sda", part("/dev/sda1", "vfat"), part("/dev/sda2", "swap", places=["[SWAP]"])), []),
        (disk("/dev/sda", part("/dev/sda1", "ext4", places=["/media/data"])), []),
        (disk("/dev/sda", part("/dev/sda1", "vfat"), tran="sata"), []),
        (disk("/dev/sda", part("/dev/sda1", "vfat", ro=True)), []),
        (disk("/dev/sda", part("/dev/sda1", "vfat", size=2 * 10**8), part("/dev/sda2", "exfat")), ["/dev/sda2"]),
        (part("/dev/sdb", "vfat", tran="usb", places=["/media/pi/STICK"]), ["/dev/sdb"]),
    ],
)
def test_only_a_stick_is_ever_chosen(sticks, attached, chosen):
    sticks.attach(attached)
    assert [stick.partition for stick in usb.find_sticks([Path("/media/data/runs/0001")])] == chosen


def test_no_stick_or_two_is_an_error(hsbox, run, sticks):
    assert "No USB stick" in hsbox("export", "1", "--usb", code=5).stderr
    sticks.attach(part("/dev/sda", "vfat", tran="usb", label="A"), part("/dev/sdb", "vfat", tran="usb", label="B"))
    with pytest.raises(StorageError, match="A, B"):
        export_to_stick([run])
