"""Enhancement and separation, from a word to a whole bed, against what a user would otherwise run."""

import numpy as np
from skimage import restoration, transform

from hsbox.layers.enhance.separate import separate
from hsbox.layers.enhance.sharpen import enhance
from hsbox.physics.spot import FWHM_PER_SIGMA, SPOT_FWHM_MM
from tests.benchmarks.harness import HSBOX, Row, time_call, time_process
from tests.layers.enhance.scans import page, scan


def classical(picture):
    """scikit-image's total-variation denoising, bicubic upscaling and Richardson-Lucy deconvolution."""
    profile = np.exp(-0.5 * (np.arange(-9, 10) / (4 * SPOT_FWHM_MM / FWHM_PER_SIGMA)) ** 2)
    large = transform.rescale(restoration.denoise_tv_chambolle(picture), 4, order=3)
    return restoration.richardson_lucy(large, np.outer(profile, profile) / profile.sum() ** 2)


def rows(folder):
    word = scan([page(text, (78, 18)) for text in ("EUREKA", "HOUSE")], snr=20)
    for name, picture in (("18 x 78", word), ("108 x 234", np.tile(word, (6, 3)))):
        baseline = time_call(lambda picture=picture: classical(picture))
        yield Row(f"enhance, {name}", time_call(lambda p=picture: enhance(p, 1.0)), "scikit-image", baseline)
        yield Row(f"separate, {name}", time_call(lambda p=picture: separate(p, 1.0)))
    for name, picture in (("18 x 78", word), ("990 x 1014", np.tile(word, (55, 13)))):
        np.save(folder / "picture.npy", picture)
        command = HSBOX, "enhance", folder / "picture.npy", "--out", folder / "out", "--step", 1
        yield Row(f"`hsbox enhance`, {name}", time_process(*command, repeats=2))
        yield Row(f"`hsbox enhance --separate`, {name}", time_process(*command, "--separate", repeats=2))
