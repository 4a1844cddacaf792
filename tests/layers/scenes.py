"""Small synthetic cubes with their truth, for testing extraction without the virtual rig."""

import functools
from dataclasses import dataclass, field

import numpy as np

from hsbox.physics.cube import Cube
from hsbox.physics.lettering import text_ink
from hsbox.physics.spot import cell_centres, cell_means, through_spot
from hsbox.physics.texture import paper_texture

PX_MM = 0.25
MARGIN_MM = 5  # the sheet goes on beyond the scan
PAGE = 0.65  # the share of light that one more page lets through
FONTS = ["STIXGeneralBol", "DejaVuSansMono-Bold", "DejaVuSans-BoldOblique", "DejaVuSerif-BoldItalic"]
WORDS = ["MARBLE", "Quartz", "WINDOW", "7 SEALS", "PAPYRUS"]

_lettering = functools.cache(text_ink)


def correlation(image, truth):
    return float(np.corrcoef(image.ravel(), truth.ravel())[0, 1]) if image.std() else 0.0


@dataclass
class Scene:
    """A sheet to draw on and then scan. The drawing methods return the scene."""

    seed: int = 0
    size_mm: tuple = (78, 18)
    step_mm: float = 1.0
    ink: np.ndarray = field(init=False)
    passed: np.ndarray = field(init=False)

    def __post_init__(self):
        self.rng = np.random.default_rng(self.seed)
        axes = [cell_centres(round((length + 2 * MARGIN_MM) / PX_MM), PX_MM, -MARGIN_MM) for length in self.size_mm]
        self.x, self.y = np.meshgrid(*axes, sparse=True)
        self.ink = np.zeros((self.y.size, self.x.size))
        self.passed = np.ones_like(self.ink)

    def write(self, text=None, size_mm=None, at_mm=(0, 0), fill=0.8):
        word = text or WORDS[self.seed % len(WORDS)]
        letters = _lettering(word, size_mm or self.size_mm, PX_MM, FONTS[self.seed % len(FONTS)], fill)
        left, top = (round((at + MARGIN_MM) / PX_MM) for at in at_mm)
        self.ink[top : top + letters.shape[0], left : left + letters.shape[1]] = letters
        return self

    def cells(self, cell_mm):
        across, down = ((axis // cell_mm).astype(int) for axis in (self.x, self.y))
        self.ink[:] = (self.rng.random((down.max() + 1, across.max() + 1)) < 0.5)[down, across]
        return self

    def block(self, left, top, right, bottom):
        self.ink[(self.x > left) & (self.x < right) & (self.y > top) & (self.y < bottom)] = 1
        return self

    def _somewhere(self):
        return self.rng.uniform(0.2, 0.8, 2) * self.size_mm

    def _beyond_a_line(self, through, angle):
        return (self.x - through[0]) * np.cos(angle) + (self.y - through[1]) * np.sin(angle)

    def fold(self):
        distance = self._beyond_a_line(self._somewhere(), self.rng.uniform(0, np.pi))
        self.passed[abs(distance) < self.rng.uniform(0.7, 3)] *= PAGE**2
        return self

    def flap(self, pages=1, edges=1):
        corner, angle = self._somewhere(), self.rng.uniform(0, 2 * np.pi)
        sides = [self._beyond_a_line(corner, angle + edge * np.pi / 2) > 0 for edge in range(edges)]
        self.passed[np.all(sides, axis=0)] *= PAGE**pages
        return self

    def hole(self, brightness=1e4):
        x, y = self._somewhere()
        self.passed[np.hypot(self.x - x, self.y - y) < self.rng.uniform(0.5, 2)] *= brightness
        return self

    def thicken(self, change=0.25):
        """A slow wave of thickness."""
        distance = self._beyond_a_line(self._somewhere(), self.rng.uniform(0, np.pi))
        self.passed *= np.exp(change * np.sin(2 * np.pi * distance / self.rng.uniform(80, 200)))
        return self

    def _points(self):
        return [cell_centres(max(round(length / self.step_mm), 1), self.step_mm, MARGIN_MM) for length in self.size_mm]

    @property
    def truth(self):
        return cell_means(self.ink, PX_MM, *self._points(), self.step_mm)

    def scan(self, snr, bands=24, noise="white", *, texture=0.05, stripes=0.0, drift=0.0, ink=0.2, known_step=True):
        """`snr` is that of a pixel with the best weights. `ink` is its transmittance, or one for each band.

        `stripes` is the deviation of each row's gain, and `drift` that of a dark level which wanders along the scan.
        """
        nm = np.linspace(950, 1650, bands)
        spectrum = np.exp(-(((nm - 1300) / 170) ** 2)) + 0.3 * np.exp(-(((nm - 1080) / 90) ** 2))
        paper = self.passed * np.exp(texture * paper_texture(self.ink.shape, PX_MM, self.rng))
        bare, inked = (through_spot(part, PX_MM, *self._points())[..., None] for part in (paper, paper * self.ink))
        light = (bare - inked * (1 - np.asarray(ink))) * (1 + stripes * self.rng.standard_normal((len(bare), 1, 1)))
        # The variance of the noise that all bands share, against that of their own.
        shared = {"white": 0, "hadamard": -0.7 / bands, "column": 0.15}[noise]
        covariance = np.eye(bands) + shared
        spectrum *= snr / np.sqrt(spectrum @ np.linalg.solve(covariance, spectrum))
        errors = self.rng.standard_normal((*bare.shape[:2], bands)) @ np.linalg.cholesky(covariance).T
        values = light * spectrum + errors + drift * spectrum.mean() * self._wander(bare.shape[:2])
        saturated = bare[..., 0] > 500
        return Cube(np.float32(values), nm, self.step_mm if known_step else None, saturated)

    def _wander(self, shape):
        walk = self.rng.standard_normal(shape[0] * shape[1]).cumsum().reshape(shape)
        walk[1::2] = walk[1::2, ::-1]
        return ((walk - walk.mean()) / (walk.std() or 1))[..., None]
