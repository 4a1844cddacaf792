"""Reconstruction with no training: Eq. 5 solved in sliding windows, with a prior that spectra are smooth."""

import functools

import numpy as np

from hsbox.physics.mask import WAVELENGTHS_NM, Floats, bell, blur

_BLOCK = 4
_TERMS = 8
_SMOOTH_NM = 60.0
_WINDOW_BLOCKS = 1.0
_COLOUR_VARIANCE = 0.1**2
_TEXTURE_VARIANCE = 0.09**2  # what one spectrum for a whole window leaves unexplained
_DETAIL_PX = 1.0


@functools.cache
def _basis() -> Floats:
    """The leading directions of the prior, each scaled by its standard deviation: (terms, bands)."""
    variances, directions = np.linalg.eigh(_COLOUR_VARIANCE * (4 + bell(WAVELENGTHS_NM, _SMOOTH_NM)))
    basis: Floats = (directions[:, -_TERMS:] * np.sqrt(variances[-_TERMS:])).T.astype(np.float32)
    return basis


def linear_tile(frame: Floats, response: Floats, variance: Floats) -> Floats:
    """The cube of a tile whose sides are multiples of 4, in the units of `reconstruct_units`."""
    rows, columns = frame.shape
    noise = float(variance.mean()) + _TEXTURE_VARIANCE
    design = (response.reshape(rows * columns, -1) @ _basis().T).reshape(rows, columns, _TERMS)
    blocks = np.dstack([design, frame]).reshape(rows // _BLOCK, _BLOCK, columns // _BLOCK, _BLOCK, -1).swapaxes(1, 2)
    blocks = blocks.reshape(rows // _BLOCK, columns // _BLOCK, _BLOCK**2, -1)
    sums = blur(blocks.swapaxes(2, 3) @ blocks, _WINDOW_BLOCKS) * (2 * np.pi * _WINDOW_BLOCKS**2)
    terms = np.linalg.solve(sums[..., :-1, :-1] + noise * np.eye(_TERMS, dtype=np.float32), sums[..., :-1, -1:])
    terms = blur(terms[..., 0].repeat(_BLOCK, 0).repeat(_BLOCK, 1), _BLOCK / 3)

    # The windows blur edges; what they leave of the frame comes back as grey detail.
    gain, residual = response.sum(2), frame - np.einsum("yxk,yxk->yx", design, terms)
    detail = blur(gain * residual, _DETAIL_PX) / (blur(gain * gain, _DETAIL_PX) + 0.1 * noise / _TEXTURE_VARIANCE)
    cube: Floats = (terms.reshape(-1, _TERMS) @ _basis()).reshape(response.shape) + detail[..., None]
    return cube
