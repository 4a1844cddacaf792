"""Stand-ins for lsblk and udisksctl, on the PATH, with a folder for the stick."""

import json
import os
import shutil


def part(path, fstype, size=10**10, places=(), **more):
    """A block device as `lsblk --json` prints it."""
    plain = {"tran": None, "ro": False, "label": None}
    return plain | {"path": path, "fstype": fstype, "size": size, "mountpoints": [*places] or [None]} | more


def disk(path, *children, tran="usb"):
    return part(path, None, tran=tran, children=[*children])


SD_CARD = disk(
    "/dev/mmcblk0",
    part("/dev/mmcblk0p1", "vfat", places=["/boot/firmware"]),
    part("/dev/mmcblk0p2", "ext4", places=["/"]),
    tran="mmc",
)


class Sticks:
    def __init__(self, folder, monkeypatch):
        self.folder, self.top = folder, folder / "media" / "FIELD"
        self.top.mkdir(parents=True)
        monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
        monkeypatch.setattr("hsbox.station.usb._REMOVABLE_PLACES", ("/media/", f"{folder}/media/"))
        self._program("lsblk", "if [ -e is-mounted ]; then cat mounted.json; else cat listing.json; fi")
        self._program(
            "udisksctl",
            'if [ -e "refuse-$1" ]; then echo "Error: GDBus.Error: target is busy" >&2; exit 1; fi\n'
            'if [ "$1" = mount ]; then touch is-mounted; else rm is-mounted; fi',
        )
        self.attach()

    @property
    def mounted(self):
        return (self.folder / "is-mounted").exists()

    def attach(self, *disks, file="listing.json"):
        (self.folder / file).write_text(json.dumps({"blockdevices": [SD_CARD, *disks]}))

    def insert(self):
        for file, places in (("listing.json", []), ("mounted.json", [str(self.top)])):
            self.attach(disk("/dev/sda", part("/dev/sda1", "vfat", label="FIELD", places=places)), file=file)

    def refuse(self, action):
        (self.folder / f"refuse-{action}").touch()

    def _program(self, name, script):
        (self.folder / name).write_text(f"#!{shutil.which('sh')}\ncd '{self.folder}'\n{script}\n")
        (self.folder / name).chmod(0o755)
