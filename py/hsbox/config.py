"""Where hsbox keeps its files, and the user's settings. docs/config.md describes each key."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, field

from hsbox.errors import InputError, require_known_version
from hsbox.files import read_text, replacing

CONFIG_VERSION = 1
SERVICE_HOME = Path("/var/lib/hsbox")
_MAX_CONFIG_BYTES = 2**20

Profile = Literal["auto", "paper", "fast", "deep"]
Method = Literal["best", "paper", "raw", "smoothed"]
Length = Annotated[float, Meta(gt=0, le=5000)]
Offset = Annotated[float, Meta(ge=-5000, le=5000)]
Step = Annotated[float, Meta(ge=0.05, le=100)]
Backlash = Annotated[float, Meta(ge=0, le=3)]
Pin = Annotated[int, Meta(ge=2, le=27)]


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class PlotterConfig(_Section, frozen=True):
    port: str = ""  # needed only where several serial adapters are attached
    feed_mm_per_min: Annotated[float, Meta(ge=1, le=60000)] = 6000.0
    trace_mm_per_min: Annotated[float, Meta(ge=1, le=6000)] = 600.0
    settle_s: Annotated[float, Meta(ge=0, le=10)] = 0.03


class AxesConfig(_Section, frozen=True):
    """With nothing set, the picture's right is machine +X and its down is machine -Y, as on most plotters."""

    swap: bool = False
    flip_x: bool = False
    flip_y: bool = False
    backlash_x_mm: Backlash = 0.0
    backlash_y_mm: Backlash = 0.0


class SpectrometerConfig(_Section, frozen=True):
    serial: str = ""  # needed only where several units are attached


class SafetyConfig(_Section, frozen=True):
    max_seconds_on_spot: Annotated[float, Meta(ge=5, le=3600)] = 60.0
    max_temperature_c: Annotated[float, Meta(ge=20, le=70)] = 50.0
    reference_interval_s: Annotated[float, Meta(ge=30, le=86400)] = 600.0


class CameraConfig(_Section, frozen=True):
    index: Annotated[int, Meta(ge=0, le=7)] = 0


class ButtonConfig(_Section, frozen=True):
    pin: Pin = 17
    led_pin: Pin = 27
    long_press_s: Annotated[float, Meta(ge=0.5, le=10)] = 2.0


class PresetConfig(_Section, frozen=True):
    """What a short press of the button starts."""

    action: Literal["scan", "snap"] = "scan"
    size_mm: tuple[Length, Length] = (78.0, 18.0)
    origin_mm: tuple[Offset, Offset] = (0.0, 0.0)
    step_mm: Step = 1.0
    profile: Profile = "auto"


class StationConfig(_Section, frozen=True):
    idle_minutes: Annotated[float, Meta(gt=0, le=1440)] = 10.0


class Config(_Section, frozen=True):
    version: Annotated[int, Meta(ge=1)] = CONFIG_VERSION
    plotter: PlotterConfig = field(default_factory=PlotterConfig)
    axes: AxesConfig = field(default_factory=AxesConfig)
    spectrometer: SpectrometerConfig = field(default_factory=SpectrometerConfig)
    safety: SafetyConfig = field(default_factory=SafetyConfig)
    camera: CameraConfig = field(default_factory=CameraConfig)
    button: ButtonConfig = field(default_factory=ButtonConfig)
    preset: PresetConfig = field(default_factory=PresetConfig)
    station: StationConfig = field(default_factory=StationConfig)


class Home(msgspec.Struct, frozen=True):
    """The one folder that holds config, runs, calibrations and the station's socket."""

    root: Path

    @classmethod
    def find(cls) -> Self:
        """`HSBOX_HOME` if set, else the installed service's folder if there is one, else the user's own."""
        if given := os.environ.get("HSBOX_HOME"):
            return cls(Path(given).expanduser().absolute())
        if sys.platform == "linux" and SERVICE_HOME.is_dir():
            return cls(SERVICE_HOME)
        import platformdirs

        return cls(platformdirs.user_data_path("hsbox"))

    @property
    def config_file(self) -> Path:
        return self.root / "config.toml"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def calibrations(self) -> Path:
        return self.root / "calibrations"

    def load_config(self) -> Config:
        """The user's settings, with defaults for whatever the file leaves out."""
        return self._validate(self._read_document().unwrap()) if self.config_file.exists() else Config()

    def usable_config(self) -> Config:
        """The settings, or the defaults if the file is wrong: for putting out the lamp, which nothing may prevent."""
        try:
            return self.load_config()
        except InputError:
            return Config()

    def update_config(self, changes: dict[str, dict[str, Any]]) -> Config:
        """Set keys, given by section, and keep the user's comments. Nothing is written unless all are valid."""
        document = self._read_document()
        document.setdefault("version", CONFIG_VERSION)
        for section, values in changes.items():
            document.setdefault(section, {}).update(msgspec.to_builtins(values))
        config = self._validate(document.unwrap())
        self.root.mkdir(parents=True, exist_ok=True)
        with replacing(self.config_file) as partial:
            partial.write_text(document.as_string(), encoding="utf-8")
        return config

    def _read_document(self) -> Any:
        import tomlkit
        from tomlkit.exceptions import TOMLKitError

        text = read_text(self.config_file, _MAX_CONFIG_BYTES) if self.config_file.exists() else ""
        try:
            return tomlkit.parse(text)
        except TOMLKitError as error:
            raise InputError(
                f"{self.config_file} is not valid TOML: {error}.",
                "Write `key = value` with a decimal point in numbers and quotes around words.",
            ) from error

    def _validate(self, values: dict[str, Any]) -> Config:
        if isinstance(version := values.get("version"), int):
            require_known_version(self.config_file, version, CONFIG_VERSION)
        try:
            return msgspec.convert(values, Config)
        except msgspec.ValidationError as error:
            raise InputError(
                f"Bad setting in {self.config_file}: {str(error).replace('$.', '')}.",
                "Correct or remove it; docs/config.md lists the keys, all in lower case.",
            ) from error
