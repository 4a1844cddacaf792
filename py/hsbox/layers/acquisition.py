"""How each point of a scan is measured, and how its raw readings become spectra.

Results are in counts at the highest gain, so that they can be compared whatever gain was used.
"""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from hsbox.formats.nirscan.config import ScanConfig
from hsbox.formats.nirscan.decode import decode_many, demultiplex, sample_batches, scan_layout, split_blacks
from hsbox.formats.nirscan.scan import Scan, parse_scan
from hsbox.physics.detector import MAX_GAIN


class Acquisition(msgspec.Struct, frozen=True):
    profile: str
    config: ScanConfig
    gain: int
    scans_per_point: int = 1
    dark_sections: tuple[int, ...] = ()  # sections that light next to nothing, and so measure the dark level
    overlap: bool = True  # whether the head may set off while the data are read
    seconds_per_point: float = 0.0  # without motion
    level: float = 0.0  # `brightness` of the bare sample
    noise: float = 0.0  # its standard deviation in one reading
    signal_to_noise: float = 0.0  # of one point
    quality: str = ""


def to_spectra(acquisition: Acquisition, raws: Sequence[bytes]) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    """Rising wavelengths, and a spectrum for each of one or more readings.

    Dark patterns set the zero and are left out; bands that a reading holds twice are averaged. Without dark
    patterns the spectra are exactly those of TI's library.
    """
    scale = MAX_GAIN / acquisition.gain
    if not acquisition.dark_sections:
        wavelengths, counts = decode_many(raws)
        return wavelengths, np.multiply(counts, scale, dtype=np.float32)
    like = parse_scan(raws[0])
    layout = scan_layout(like)
    lit_points = ~np.isin(layout.point_sections, acquisition.dark_sections)
    wavelengths = np.unique(layout.wavelengths_nm[lit_points])
    merge = (layout.wavelengths_nm[:, None] == wavelengths) & lit_points[:, None]
    lit_patterns = np.eye(layout.pattern_count)[_lit_patterns(acquisition, like)]
    to_bands = demultiplex(layout, lit_patterns) @ (merge / merge.sum(axis=0))
    spectra = np.empty((len(raws), len(wavelengths)), np.float32)
    for rows, lit, dark in lit_and_dark(acquisition, raws):
        spectra[rows] = (lit - dark.mean(axis=1, keepdims=True)) @ to_bands
    return wavelengths, spectra


def brightness(acquisition: Acquisition, raws: Sequence[bytes]) -> NDArray[np.float64]:
    """One number for each reading: the mean of its lit samples above the dark level."""
    levels = [lit.mean(axis=1) - dark.mean(axis=1) for _, lit, dark in lit_and_dark(acquisition, raws)]
    return np.concatenate(levels) if levels else np.empty(0)


def lit_and_dark(
    acquisition: Acquisition, raws: Sequence[bytes]
) -> Iterator[tuple[slice, NDArray[np.float64], NDArray[np.float64]]]:
    """Batches of readings: their rows, their lit samples, and their dark patterns or else their black samples."""
    if not raws:
        return
    like, scale = parse_scan(raws[0]), MAX_GAIN / acquisition.gain
    lit = _lit_patterns(acquisition, like)
    for rows, adc in sample_batches(like, raws):
        samples, blacks = split_blacks(like, adc)
        yield rows, samples[:, lit] * scale, (samples[:, ~lit] if acquisition.dark_sections else blacks) * scale


def _lit_patterns(acquisition: Acquisition, scan: Scan) -> NDArray[np.bool_]:
    return ~np.isin(scan_layout(scan).pattern_sections, acquisition.dark_sections)
