"""Endless variations on a few real scenes: cropped, repainted with measured reflectances, relit and overprinted."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from hsbox.physics.mask import WAVELENGTHS_NM, Floats, bell

MAX_CROP = 192
_ZOOMS = (1.0, 1.0, 0.7, 0.5)
_GLARE_PERCENTILE = 1


class Scene:
    """A cube with a peak of 1, at several sizes, split into its subject and the glare that veils all of it."""

    def __init__(self, cube: Floats) -> None:
        self.level = level_of(cube)
        small = _resized(cube, 1 / 8)
        self.glare: Floats = np.percentile(small, _GLARE_PERCENTILE, axis=(0, 1)).astype(np.float32)
        self.palette: Floats = (small - self.glare).reshape(-1, cube.shape[2]).clip(0)
        sizes = {zoom: at_least(_resized(cube, zoom) - self.glare, MAX_CROP) for zoom in set(_ZOOMS)}
        self.sizes = [sizes[zoom] for zoom in _ZOOMS]
        grey = small.mean(2, keepdims=True)
        self.interest = float(np.sqrt(np.mean((small - grey) ** 2)) + 0.3 * grey.std()) + 1e-6


def level_of(cube: Floats) -> float:
    """The root mean square brightness."""
    return max(1e-3, float(np.sqrt(np.mean(cube.mean(2) ** 2))))


def _resized(cube: Floats, zoom: float) -> Floats:
    if zoom == 1:
        return cube
    size = (max(1, round(cube.shape[1] * zoom)), max(1, round(cube.shape[0] * zoom)))
    bands = np.ascontiguousarray(np.moveaxis(cube, 2, 0))
    return np.stack([np.asarray(Image.fromarray(band).resize(size, Image.Resampling.HAMMING)) for band in bands], 2)


def at_least(cube: Floats, size: int) -> Floats:
    """The cube, mirrored out to `size` pixels each way if it is smaller. A Bayer pattern keeps its phase."""
    missing = [(0, max(0, size - length)) for length in cube.shape[:2]]
    return cube if min(cube.shape[:2]) >= size else np.pad(cube, [*missing, (0, 0)], "reflect")


class SceneMaker:
    """Draws training crops."""

    def __init__(self, scenes: Sequence[Floats], reflectances: Sequence[Floats]) -> None:
        self._scenes = [Scene(cube) for cube in scenes]
        interest = np.array([scene.interest for scene in self._scenes])
        self._odds = interest / interest.sum()
        palettes = [scene.palette[scene.palette.mean(1) >= 0.5 * scene.palette.mean()] for scene in self._scenes]
        self._paints = [list(reflectances) or palettes, palettes]

    def crop(self, size: int, rng: np.random.Generator) -> tuple[Floats, float]:
        """A (size, size, bands) crop of a scene whose peak is about 1, and the level of that whole scene."""
        scene = self._pick(rng)
        crop = self._subject(scene, size, rng)
        if rng.random() < 0.25:
            other = self._subject(self._pick(rng), size, rng)
            crop += _shapes(size, rng) * (other - crop)
        if rng.random() < 0.25:
            ink = self._paint(rng) * rng.choice([0.03, 0.1, 0.5]) * rng.uniform(0.5, 1.5)
            crop += _strokes(size, rng) * (ink.astype(np.float32) - crop)
        gain = float(rng.uniform(0.75, 1.25))
        glare = self._pick(rng).glare * rng.uniform(0.3, 1.4) if rng.random() < 0.4 else scene.glare
        crop = crop @ (gain * _relighting(rng))
        if rng.random() < 0.88:
            crop += glare.astype(np.float32)
        return crop.clip(0, 1.1, out=crop), scene.level * gain

    def _pick(self, rng: np.random.Generator) -> Scene:
        return self._scenes[rng.choice(len(self._scenes), p=self._odds)]

    def _subject(self, scene: Scene, size: int, rng: np.random.Generator) -> Floats:
        """The livelier of two random crops, turned at random, and half the time repainted."""
        cube = scene.sizes[rng.integers(len(scene.sizes))]
        corners = rng.integers(np.array(cube.shape[:2]) - size + 1, size=(2, 2))
        crop = max((cube[y : y + size, x : x + size] for y, x in corners), key=lambda each: float(each[::8, ::8].std()))
        crop = np.rot90(crop[:: rng.choice([-1, 1])], int(rng.integers(4))).copy()
        return self._repainted(crop, rng) if rng.random() < 0.55 else crop

    def _paint(self, rng: np.random.Generator) -> Floats:
        """A measured spectrum with a peak of 1; of two, the more colourful, since tables are full of greys."""
        tables = self._paints[int(rng.random() < 0.35)]
        table = tables[rng.integers(len(tables))]
        pair = table[rng.integers(len(table), size=2)]
        pair = pair / (pair.max(1, keepdims=True) + 1e-6)
        paint: Floats = pair[pair.std(1).argmax()]
        return paint

    def _repainted(self, crop: Floats, rng: np.random.Generator) -> Floats:
        """Swap some of the crop's materials for others. Shading, highlights and fine differences stay."""
        pixels = crop.reshape(-1, crop.shape[2])
        norm = np.sqrt(np.einsum("pb,pb->p", pixels, pixels)) + 0.02
        candidates = rng.integers(len(pixels), size=64)
        anchors = pixels[rng.choice(candidates, 12, p=norm[candidates] / norm[candidates].sum())].clip(1e-4)
        anchors /= np.linalg.norm(anchors, axis=1, keepdims=True)
        # Near twins would blend their new paints into a dull mean.
        old = anchors[np.triu(anchors @ anchors.T, 1).max(0) < rng.uniform(0.96, 0.995)]
        new = np.stack([self._paint(rng) for _ in old])
        new *= (old.max(1) * rng.uniform(0.6, 1.15, len(old)))[:, None].astype(np.float32)
        amounts = old @ pixels.T
        shares = np.exp(((amounts - amounts.max(0)) / norm * float(rng.uniform(20, 70))).clip(-30))
        swap = (new - old) * (rng.random((len(old), 1)) < 0.8)
        pixels += (shares / shares.sum(0) * amounts).T @ swap
        return crop


def _relighting(rng: np.random.Generator) -> Floats:
    """A (bands, bands) map that slides spectra along the wavelength axis and changes the lamp, mostly gently."""
    strength = rng.choice([0.0, 0.06, 0.35], p=[0.45, 0.45, 0.1])
    lamp = np.exp(strength * rng.standard_normal(4) @ bell(np.linspace(400, 700, 4), np.full(4, 70.0)))
    if strength > 0.1 and rng.random() < 0.4:  # the blue peak and the dip of a white LED
        lamp *= 0.05 + rng.uniform(0.5, 1.2) * bell(rng.uniform(440, 460), 12) + bell(rng.uniform(560, 610), 65)
    bands = np.arange(len(WAVELENGTHS_NM))
    slide = rng.normal(0, 1.2) * np.sin(np.pi * bands / bands[-1]).clip(0) ** 0.5 if rng.random() < 0.5 else 0
    warp = (1 - abs(bands[:, None] - np.clip(bands + slide, 0, bands[-1]))).clip(0)
    mapping: Floats = (warp * lamp / (0.5 * lamp.max() + 0.5 * lamp.mean())).astype(np.float32)
    return mapping


def _shapes(size: int, rng: np.random.Generator) -> Floats:
    """Cover of a few ellipses and polygons."""
    canvas = Image.new("L", (2 * size, 2 * size))
    pen = ImageDraw.Draw(canvas)
    for _ in range(rng.integers(1, 3 + size // 32)):
        centre, radius = rng.uniform(0, 2 * size, 2), rng.uniform(15, 110, 2)
        box = (*(centre - radius), *(centre + radius))
        kind = rng.integers(3)
        if kind == 0:
            pen.regular_polygon((*centre, radius[0]), int(rng.integers(3, 7)), rng.uniform(0, 360), fill=255)
        else:
            (pen.ellipse if kind == 1 else pen.rectangle)(box, fill=255)
    return _softened(canvas, rng)


def _strokes(size: int, rng: np.random.Generator) -> Floats:
    """Cover of lettering and ruled lines, which documents have and studio scenes lack."""
    canvas = Image.new("L", (2 * size, 2 * size))
    pen = ImageDraw.Draw(canvas)
    for _ in range(rng.integers(1, 3 + size // 32)):
        start = rng.uniform(-20, 2 * size - 20, 2)
        if rng.random() < 0.6:
            text = "".join(map(chr, rng.integers(48, 123, rng.integers(3, 12))))
            pen.text(tuple(start), text, 255, font_size=int(rng.integers(14, 60)), stroke_width=int(rng.integers(2)))
            continue
        run, width = rng.normal(0, 60, 2), int(rng.integers(2, 8))
        step = np.array([run[1], -run[0]]) / np.hypot(*run) * width * rng.uniform(1.8, 4)
        for line in range(rng.integers(1, 8)):
            pen.line((*(start + line * step), *(start + line * step + run)), 255, width)
    return _softened(canvas.rotate(rng.choice([0, 90, rng.uniform(0, 360)]), Image.Resampling.BILINEAR), rng)


def _softened(canvas: Image.Image, rng: np.random.Generator) -> Floats:
    """A drawing made at twice the size, as a lens would show it: (rows, columns, 1), 0 to 1."""
    seen = canvas.filter(ImageFilter.GaussianBlur(rng.uniform(0.6, 2.2))).reduce(2)
    return np.asarray(seen, np.float32)[..., None] / np.float32(255)
