"""The virtual optical bench: lights, a printed mask, a relay lens and a sensor's colour filters.

Every constant here is an estimate; none was measured on hardware.
"""

from functools import cached_property
from pathlib import Path

import numpy as np

from hsbox.physics import mask, sensor
from hsbox.physics.frame import CameraMode
from hsbox.physics.light import Datasheets, Light
from hsbox.physics.mask import WAVELENGTHS_NM, Floats
from hsbox.physics.spot import FWHM_PER_SIGMA
from hsbox.sim.camera.scene import load_scene, still_life

# Peak and width of LEDs that are easy to buy.
LEDS = tuple(
    Light("led", peak, width)
    for peak, width in [
        (405, 16), (425, 18), (450, 20), (470, 25), (500, 30), (525, 35),
        (565, 30), (590, 16), (610, 17), (635, 18), (660, 22), (690, 25),
    ]
)  # fmt: skip
WHITE_CARD = 0.9
VIGNETTING = 0.25  # light lost in the corners, which is part of the camera's response
SOURCE_FALLOFF = 0.05  # how much dimmer a calibration source is in the corners
SWEEP_TILT, LED_TILT = 0.02, 0.15  # brightness at one edge over that at the centre, less one


class VirtualBench:
    """A `Bench`. `mask_seed` fixes the mask and its inks, so a calibration outlasts a change of `seed` or scene.

    `shift_px` moves the mask right and down. `led_errors_nm` is how far each LED's true peak is from its datasheet's.
    """

    def __init__(
        self,
        scene: Path | Floats | None = None,
        seed: int = 0,
        shift_px: tuple[float, float] = (0.0, 0.0),
        *,
        shape: tuple[int, int] = (512, 512),
        pattern: str = "BGGR",
        mask_seed: int = 0,
        inks: Floats | None = None,
        drop_px: float = mask.PAPER_DROP_PX,
        blur_px: float = 0.7,
        infrared_cut: bool = False,
        led_errors_nm: Floats | None = None,
    ) -> None:
        self.scene, self.seed, self.shift_px, self.shape, self.pattern = scene, seed, shift_px, shape, pattern
        rng = np.random.default_rng(mask_seed)
        self._inks = mask.synthetic_inks(7, rng) if inks is None else inks
        self._led_powers = rng.uniform(2, 12, len(LEDS))
        self._led_errors_nm = np.zeros(len(LEDS)) if led_errors_nm is None else led_errors_nm
        self._mask_rng, self._drop_px, self._blur_px = rng, drop_px, blur_px
        self._curves = sensor.mono_curve() if pattern == sensor.MONO else sensor.bayer_curves()
        if infrared_cut:
            self._curves = self._curves * sensor.infrared_cut()
        self._source_power = (0.5 + (WAVELENGTHS_NM - 400) / 60).astype(np.float32)  # a halogen lamp's slope
        self._light = Light("scene")
        self._rendered: tuple[object, Floats] | None = None

    def show(self, light: Light) -> None:
        self._light = light

    def datasheets(self) -> Datasheets:
        return Datasheets(self._source_power, LEDS, self._inks, self._curves)

    def truth(self, mode: CameraMode) -> Floats:
        return self._scene()[self.window(mode.size)]

    def window(self, size: tuple[int, int]) -> tuple[slice, slice]:
        """The middle of the sensor, which a cropped mode of this (width, height) reads."""
        top, left = (self.shape[0] - size[1]) // 4 * 2, (self.shape[1] - size[0]) // 4 * 2
        return slice(top, top + size[1]), slice(left, left + size[0])

    def signal(self, size: tuple[int, int]) -> Floats:
        """Eq. 6 for the present light, in a mode of this size."""
        key = (self._light, self.shift_px, size, id(self.scene))
        if self._rendered is None or self._rendered[0] != key:
            window = self.window(size)
            response = self.response(window)
            if self._light.kind == "scene":
                self._rendered = key, mask.coded_frame(response, self._scene()[window])
            else:
                spectrum, evenness = self._source()
                self._rendered = key, response @ spectrum.astype(np.float32) * evenness[window]
        return self._rendered[1]

    def response(self, window: tuple[slice, slice]) -> Floats:
        """The true Φ of these pixels, with the mask where it is now."""
        if not any(self.shift_px):
            return self._unmoved[window]
        moved = self._film
        for axis, shift in ((1, self.shift_px[0]), (0, self.shift_px[1])):
            whole, length = round(shift), moved.shape[axis]
            moved = np.roll(moved, whole, axis)
            if shift != whole:  # by its phases, because moving a film does not blur it as mixing neighbours would
                phases = np.exp(-2j * np.pi * (shift - whole) * np.fft.rfftfreq(length))
                waves = np.fft.rfft(moved, axis=axis) * phases.reshape(-1, *[1] * (2 - axis))
                moved = np.fft.irfft(waves, length, axis).clip(0).astype(np.float32)
        return self._behind(moved)[window]

    @cached_property
    def _film(self) -> Floats:
        amounts = mask.print_amounts(self.shape, len(self._inks), self._mask_rng, drop_px=self._drop_px)
        return mask.transmittance(amounts, self._inks, self._blur_px)

    @cached_property
    def _unmoved(self) -> Floats:
        return self._behind(self._film)

    @cached_property
    def _position(self) -> tuple[Floats, Floats]:
        """Down and across, from -1 to 1."""
        down, across = (np.linspace(-1, 1, size, dtype=np.float32) for size in self.shape)
        return down[:, None], across[None, :]

    def _falloff(self, in_corners: float) -> Floats:
        down, across = self._position
        return 1 - np.float32(in_corners / 2) * (down**2 + across**2)

    def _behind(self, film: Floats) -> Floats:
        response = sensor.apply_sensor(film, self._curves, self.pattern)
        response *= self._falloff(VIGNETTING)[..., None]
        return response

    def _scene(self) -> Floats:
        if self.scene is None:
            self.scene = still_life(self.shape, np.random.default_rng(self.seed))
        elif isinstance(self.scene, Path):
            self.scene = load_scene(self.scene, self.shape)
        return self.scene

    def _source(self) -> tuple[Floats, Floats]:
        """The present source's spectrum, and its brightness over the frame."""
        light, tilt, angle = self._light, SWEEP_TILT, 0.0
        if light.kind == "led":
            index = int(np.argmin([abs(led.peak_nm - light.peak_nm) for led in LEDS]))
            spectrum = self._led_powers[index] * _led_spectrum(
                light.peak_nm + self._led_errors_nm[index], light.width_nm
            )
            tilt, angle = LED_TILT, 2 * np.pi * index / len(LEDS)  # they stand in a ring behind the diffuser
        elif light.kind == "line":
            spectrum = self._source_power * np.isclose(WAVELENGTHS_NM, light.peak_nm)
        else:
            level = WHITE_CARD if light.kind == "white" else 0.0  # a card is lit as evenly as the scene
            return np.full(len(WAVELENGTHS_NM), level, np.float32), np.ones(self.shape, np.float32)
        down, across = self._position
        slope = 1 + tilt * (np.cos(angle) * across + np.sin(angle) * down)
        return spectrum, (slope * self._falloff(SOURCE_FALLOFF)).astype(np.float32)


def _led_spectrum(peak_nm: float, width_nm: float) -> Floats:
    """Unlike the Gaussian that calibration assumes, a real LED has wide skirts."""
    sigma = width_nm / FWHM_PER_SIGMA
    spectrum = 0.85 * mask.bell(peak_nm, 0.92 * sigma) + 0.15 * mask.bell(peak_nm, 1.9 * sigma)
    shares: Floats = spectrum / spectrum.sum()
    return shares
