"""Finding a USB stick with lsblk, and mounting it through udisks, which needs no root."""

import contextlib
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from hsbox.errors import StorageError

_LIST_DEVICES = ("lsblk", "--json", "--bytes", "--tree", "-o", "PATH,TRAN,RO,FSTYPE,LABEL,SIZE,MOUNTPOINTS")
_FILE_SYSTEMS = ("vfat", "exfat", "ntfs", "ext2", "ext3", "ext4")
_REMOVABLE_PLACES = ("/media/", "/run/media/", "/mnt/")
_OVERLAY_ROOT = "/media/root-ro"  # where raspi-config's overlay puts the system
_FAT32_LARGEST_FILE = 2**32 - 1
_TIMEOUT_S = 120.0


class _Block(msgspec.Struct, frozen=True):
    """A disk or a partition, as lsblk lists it."""

    path: str
    tran: str | None = None
    ro: bool = False
    fstype: str | None = None
    label: str | None = None
    size: int | None = None
    mountpoints: tuple[str | None, ...] = ()
    children: tuple["_Block", ...] = ()

    def family(self) -> list["_Block"]:
        return [self, *(member for child in self.children for member in child.family())]

    def places(self) -> list[str]:
        return [place for place in self.mountpoints if place]


class _Listing(msgspec.Struct):
    blockdevices: list[_Block]


class Stick(NamedTuple):
    """The partition to write to, and the disk that holds it."""

    disk: str
    partition: str
    name: str
    size_bytes: int
    largest_file: int | None


def find_sticks(keep_off: Sequence[Path] = ()) -> list[Stick]:
    """USB disks that we can write to. Never the system's disk, nor one that holds a path in `keep_off`."""
    sticks = []
    for disk in _disks():
        members = disk.family()
        if disk.tran != "usb" or any(_in_use(place, keep_off) for member in members for place in member.places()):
            continue
        if usable := [member for member in members if member.fstype in _FILE_SYSTEMS and not member.ro]:
            best = max(usable, key=lambda member: member.size or 0)  # not the small EFI partition that Macs add
            label = "".join(filter(str.isprintable, best.label or ""))
            limit = _FAT32_LARGEST_FILE if best.fstype == "vfat" else None
            sticks.append(Stick(disk.path, best.path, label or best.path, best.size or 0, limit))
    return sticks


def the_stick(keep_off: Sequence[Path] = ()) -> Stick:
    sticks = find_sticks(keep_off)
    if not sticks:
        raise StorageError(
            "No USB stick that can be written to is plugged in.",
            "Insert one formatted as FAT32 or exFAT, with its write lock off.",
        )
    if len(sticks) > 1:
        raise StorageError(
            f"Several USB sticks are plugged in: {', '.join(stick.name for stick in sticks)}.",
            "Leave only one, or mount yours and use --to.",
        )
    return sticks[0]


@contextlib.contextmanager
def mounted(stick: Stick) -> Iterator[Path]:
    """The stick's top folder. A normal end means that the whole stick is unmounted and safe to pull out."""
    if stick.partition not in _mounts(stick):
        _udisks("mount", stick.partition, "Insert it again, or run `hsbox doctor` to check permissions.")
    place = _mounts(stick).get(stick.partition)
    if place is None:
        raise StorageError(f"The stick {stick.name} vanished while it was being mounted.", "Insert it again.")
    try:
        yield Path(place)
    except BaseException:
        with contextlib.suppress(StorageError):  # keep the first cause
            _unmount(stick)
        raise
    _unmount(stick)


def _unmount(stick: Stick) -> None:
    # Ours is named even if lsblk has dropped it, so that a stick pulled early is an error.
    for partition in dict.fromkeys([stick.partition, *_mounts(stick)]):
        _udisks("unmount", partition, "Do not pull it out yet: close whatever is using it, and export again.")


def _in_use(place: str, keep_off: Sequence[Path]) -> bool:
    if place == _OVERLAY_ROOT or not f"{place}/".startswith(_REMOVABLE_PLACES):
        return True
    return any(path.resolve().is_relative_to(place) for path in keep_off)


def _mounts(stick: Stick) -> dict[str, str]:
    members = [member for disk in _disks() if disk.path == stick.disk for member in disk.family()]
    return {member.path: member.places()[0] for member in members if member.places()}


def _disks() -> list[_Block]:
    listing = _run(_LIST_DEVICES, "Cannot list the disks", "Mount the stick yourself and use --to.")
    return msgspec.json.decode(listing, type=_Listing).blockdevices


def _udisks(action: str, partition: str, remedy: str) -> None:
    _run(("udisksctl", action, "-b", partition, "--no-user-interaction"), f"Cannot {action} {partition}", remedy)


def _run(command: Sequence[str], failure: str, remedy: str) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT_S
        )
    except FileNotFoundError as error:
        raise StorageError(
            f"{failure}: {command[0]} is not installed.", "Run `sudo apt install udisks2`, or use --to."
        ) from error
    except subprocess.TimeoutExpired as error:
        raise StorageError(f"{failure}: no answer in {_TIMEOUT_S:.0f} s.", remedy) from error
    if done.returncode:
        raise StorageError(f"{failure}: {done.stderr.strip().rpartition(': ')[2].rstrip('.')}.", remedy)
    return done.stdout
