"""Quick pictures of ink as the scanner sees it, in a font family that training never saw."""

import numpy as np

from hsbox.layers.algorithm1 import normalise
from hsbox.physics.lettering import text_ink
from hsbox.physics.materials import ink_passes
from hsbox.physics.spot import cell_centres, through_spot

FONT = "STIXGeneralBol.ttf"


def page(text, size_mm=(64, 20), step_mm=1.0, font=FONT):
    """Ink at four pixels to a point."""
    return text_ink(text, size_mm, step_mm / 4, font, fill=0.8)


def scan(pages, step_mm=1.0, snr=60, seed=0):
    rows, columns = (n // 4 for n in pages[0].shape)
    xs, ys = cell_centres(columns, step_mm), cell_centres(rows, step_mm)
    light = 1 - through_spot(1 - ink_passes(pages, "toner"), step_mm / 4, xs, ys)
    return normalise(light + np.random.default_rng(seed).normal(0, 1 / snr, light.shape))
