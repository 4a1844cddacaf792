"""Making a calibration follow a mask that has moved by a fraction of a pixel.

Left alone, a tenth of a pixel, which is a micrometre or two of film, costs several decibels.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsbox.physics.mask import Floats

_BLIND = 0.005  # of the best colour's response to a band
_TAPS = np.arange(-2.0, 3.0)


class Drift(NamedTuple):
    """A shift, turn and change of scale. Places and moves are complex numbers of pixels: right + i x down."""

    at_corner: complex = 0j
    per_pixel: complex = 0j

    def at(self, places: Any) -> NDArray[Any]:
        """How far the mask has moved at these places."""
        return np.asarray(self.at_corner + self.per_pixel * places)

    def seen_from(self, left: int, top: int) -> "Drift":
        """The same drift, for the part of the frame that starts at this pixel."""
        return self._replace(at_corner=complex(self.at(complex(left, top))))


NO_DRIFT = Drift()


def split_response(pieces: Floats) -> tuple[Floats, Floats]:
    """Part the film, which can move, from the sensor's colour filters, which cannot.

    `pieces` is (count, rows, columns, bands), each starting on the same Bayer colour. The film has that shape and a
    mean of 1; the filters are (rows, columns, bands).
    """
    film = np.nan_to_num(pieces, posinf=0, neginf=0)
    filters = np.empty(film.shape[1:], np.float32)
    sites = [np.s_[..., row::2, column::2, :] for row, column in np.ndindex(film[0, :2, :2].shape[:2])]
    colours = np.array([film[site].mean(axis=(0, 1, 2), dtype=np.float64) for site in sites])
    # Where a colour is nearly blind to a band, take the film as average instead of dividing by noise.
    inverses = colours / (colours**2 + (_BLIND * colours.max(axis=0)) ** 2 + (1e-10 * colours.max() or 1) ** 2)
    for site, colour, inverse in zip(sites, colours, inverses.astype(np.float32), strict=True):
        filters[site] = colour
        film[site] = 1 + (film[site] - filters[site]) * inverse
    return film, filters


def follow(pieces: Floats, moves: NDArray[Any]) -> None:
    """Move the film in these pieces of a response, in place. `moves` has one for each pixel.

    A quartic through five pixels keeps the film's contrast. A line through two would dull it, and so tilt spectra.
    """
    before, filters = split_response(pieces)
    film = before
    for axis, move in ((1, moves.imag), (2, moves.real)):
        margins = [(2, 2) if each == axis else (0, 0) for each in range(film.ndim)]
        padded = np.pad(film, margins, "reflect", reflect_type="odd")
        windows = np.lib.stride_tricks.sliding_window_view(padded, len(_TAPS), axis)
        weights = (-move[..., None]) ** np.arange(len(_TAPS)) @ np.linalg.inv(np.vander(_TAPS, increasing=True))
        film = np.einsum("...bk,...k->...b", windows, weights.astype(np.float32))
    film -= before
    film *= filters
    pieces += film
