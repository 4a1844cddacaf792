"""A mask calibration, its file, and the folder that keeps them.

The file is an uncompressed .npz, so it can be memory-mapped and any cube reader opens it. Beside `cube` (Φ) and
`wavelengths_nm` it has `saturated` (pixels to leave out), `calibration` (JSON) and, optionally, the dark frame.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from hsbox.errors import InputError, SafetyError, require_known_version
from hsbox.formats.assemble import assemble, facts_of
from hsbox.formats.blocks import release
from hsbox.formats.cube_options import CubeOptions
from hsbox.formats.cubes import open_variables
from hsbox.formats.numpy_files import write_npz
from hsbox.formats.variables import damaged
from hsbox.mask.reconstruct import check_calibration
from hsbox.physics.cube import Cube
from hsbox.physics.frame import CameraMode, FrameKind
from hsbox.physics.mask import Floats

CALIBRATION_VERSION = 1

Route = Literal["sweep", "leds"]


class CalibrationInfo(msgspec.Struct, frozen=True, kw_only=True):
    version: int = CALIBRATION_VERSION
    route: Route
    mode: CameraMode
    frame_kind: FrameKind  # of the frames that it was made from
    simulated: bool = False
    assumed: tuple[str, ...] = ()  # curves that were guessed, not measured


class _Version(msgspec.Struct):
    version: int


@dataclass(frozen=True, eq=False)
class Dark:
    """What each pixel reads without light: `offset`, plus `per_s` for each second of exposure."""

    offset: Floats
    per_s: Floats | None = None

    def at(self, exposure_s: float | None) -> Floats:
        level = np.array(self.offset)
        release(self.offset)
        if self.per_s is not None:
            level += self.per_s * np.float32(exposure_s or 0)
            release(self.per_s)
        return level


@dataclass(frozen=True, eq=False)
class Calibration:
    """Each pixel's response in `cube`. A plain cube from elsewhere has no `info` and no `dark`."""

    cube: Cube
    info: CalibrationInfo | None = None
    dark: Dark | None = None
    path: Path | None = None

    def __post_init__(self) -> None:
        check_calibration(self.cube)

    @property
    def mode(self) -> CameraMode:
        return self.info.mode if self.info else CameraMode(self.cube.values.shape[1], self.cube.values.shape[0])

    def require_mode(self, mode: CameraMode) -> None:
        """Refuse a frame whose pixels do not see the parts of the mask that these did."""
        if differences := mode.differences(self.mode):
            raise SafetyError(
                f"The camera mode differs from the calibration's: the frame has {'; '.join(differences)}.",
                f"Shoot in the calibrated mode ({self.mode}), or run `hsbox mask calibrate` in this one.",
            )


def save_calibration(path: Path, calibration: Calibration) -> Calibration:
    """Write the file, and return the calibration as read back from it."""
    arrays = {"cube": calibration.cube.values, **facts_of(calibration.cube)}
    if calibration.info is not None:
        arrays["calibration"] = np.array(msgspec.json.encode(calibration.info))
    if calibration.dark is not None:
        arrays |= {f"dark_{name}": value for name, value in vars(calibration.dark).items() if value is not None}
    path.parent.mkdir(parents=True, exist_ok=True)
    write_npz(path, arrays)
    return load_calibration(path)


def load_calibration(path: Path) -> Calibration:
    """Open a stored calibration, or any cube of responses. Large ones are memory-mapped."""
    variables = open_variables(path)
    cube, info, dark = assemble(variables, CubeOptions()), None, None
    if (text := variables.scalar("calibration")) is not None:
        try:
            require_known_version(path, msgspec.json.decode(text, type=_Version).version, CALIBRATION_VERSION)
            info = msgspec.json.decode(text, type=CalibrationInfo)
        except (msgspec.DecodeError, TypeError) as error:
            raise damaged(path, str(error)) from error
    if "dark_offset" in variables:
        dark = Dark(variables["dark_offset"], variables.get("dark_per_s"))
    return Calibration(cube, info, dark, path)


class CalibrationStore:
    """Numbered calibrations of the real camera, or of the virtual one. The two never mix. The newest is in use."""

    def __init__(self, root: Path, simulated: bool) -> None:
        self.simulated = simulated
        self.folder = root / "simulated" if simulated else root
        self.unfinished = self.folder / "unfinished"

    def paths(self) -> list[Path]:
        """Oldest first."""
        numbered = (path for path in self.folder.glob("*.npz") if path.stem.isdecimal())
        return sorted(numbered, key=lambda path: int(path.stem))

    def next_path(self) -> Path:
        paths = self.paths()
        return self.folder / f"{int(paths[-1].stem) + 1 if paths else 1:04d}.npz"

    def open(self, path: Path | None = None) -> Calibration:
        """The calibration at `path`, or else the newest, provided that it belongs to this kind of camera."""
        if path is None and not self.paths():
            raise InputError("The mask has not been calibrated.", "Run `hsbox mask calibrate` first.")
        calibration = load_calibration(path or self.paths()[-1])
        if calibration.cube.simulated != self.simulated:
            made_on, other = (
                ("virtual rig", "real camera") if calibration.cube.simulated else ("real camera", "virtual rig")
            )
            raise SafetyError(
                f"{calibration.path} is a calibration of the {made_on}, so it is no use on the {other}.",
                f"Run `hsbox mask calibrate{' --sim' if self.simulated else ''}`, or give another --calibration.",
            )
        return calibration
