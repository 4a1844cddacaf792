"""From raw ADC samples to spectra, count for count as TI's library does it."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hsbox.formats.nirscan.patterns import Layout, black_samples, layout_of
from hsbox.formats.nirscan.scan import Scan, parse_scan, sample_bytes, settings_bytes
from hsbox.formats.nirscan.tpl import BlobError

_BATCH = 512  # scans at a time: enough to hide Python's cost, and still within the cache


def scan_layout(scan: Scan) -> Layout:
    return layout_of(scan.config.sections, scan.header.wavelength_coeffs)


def decode(scan: Scan) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """Wavelengths and intensities, in the device's order. Intensities are not divided by the gain."""
    return scan_layout(scan).wavelengths_nm.copy(), intensities(scan, scan.adc[None])[0]


def decode_many(raws: Sequence[bytes]) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """Wavelengths, and one row of intensities for each of one or more scans made with the same config."""
    like = parse_scan(raws[0])
    wavelengths = scan_layout(like).wavelengths_nm.copy()
    result = np.empty((len(raws), len(wavelengths)), np.int32)
    for rows, adc in sample_batches(like, raws):
        result[rows] = intensities(like, adc)
    return wavelengths, result


def sample_batches(like: Scan, raws: Sequence[bytes]) -> Iterator[tuple[slice, NDArray[np.int32]]]:
    """The raw samples of scans that all share the patterns of `like`, a few hundred rows at a time."""
    checked: set[bytes] = set()
    length = like.header.adc_length
    for start in range(0, len(raws), _BATCH):
        batch = raws[start : start + _BATCH]
        for raw in batch:
            if (settings := settings_bytes(raw)) not in checked:
                _check_alike(like, parse_scan(raw))
                checked.add(settings)
        samples = np.frombuffer(b"".join([sample_bytes(raw, length) for raw in batch]), "<i4")
        yield slice(start, start + len(batch)), samples.reshape(len(batch), length)


def split_blacks(like: Scan, adc: NDArray[np.int32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Rows of raw samples, as rows of pattern samples and rows of black samples."""
    header, count = like.header, scan_layout(like).pattern_count
    black = black_samples(header.adc_length, header.black_first, header.black_period)
    patterns = np.flatnonzero(~black)[:count]
    if len(patterns) < count:
        raise BlobError(f"The scan holds {len(patterns)} samples, and its config needs {count}.")
    return adc.take(patterns, axis=1).astype(np.float64), adc[:, black].astype(np.float64)


def intensities(like: Scan, adc: NDArray[np.int32]) -> NDArray[np.int32]:
    """Decode rows of raw samples."""
    samples, blacks = split_blacks(like, adc)
    if blacks.shape[1]:
        samples -= np.trunc(blacks.mean(axis=1, keepdims=True))
    limits = np.iinfo(np.int32)
    return np.clip(demultiplex(scan_layout(like), samples, exact=True), limits.min, limits.max).astype(np.int32)


def demultiplex(layout: Layout, samples: NDArray[np.float64], *, exact: bool = False) -> NDArray[np.float64]:
    """Rows of dark-corrected pattern samples to rows of points. `exact` needs whole numbers, and rounds as TI does."""
    points = np.empty((len(samples), len(layout.wavelengths_nm)))
    for block in layout.blocks:
        own = samples[:, block.patterns]
        if block.lit is None:
            points[:, block.points] = own
        else:
            signs, divisor = np.where(block.lit, 1.0, -1.0), (len(block.lit) + 1) // 2
            values = own @ signs / divisor
            points[:, block.points] = _truncate_as_ti(values, own, signs * (1 / divisor)) if exact else values
    return points


def _truncate_as_ti(
    values: NDArray[np.float64], samples: NDArray[np.float64], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """TI adds rounded products one by one. That matters only where the true value is whole: redo just those."""
    truncated = np.trunc(values)
    rows, columns = np.nonzero(truncated == values)
    truncated[rows, columns] = np.trunc(np.cumsum(samples[rows] * weights.T[columns], axis=1)[:, -1])
    return truncated


def _check_alike(one: Scan, other: Scan) -> None:
    def patterns(scan: Scan) -> object:
        h = scan.header
        return scan.config.sections, h.wavelength_coeffs, h.adc_length, h.black_first, h.black_period

    if patterns(one) != patterns(other):
        raise BlobError("The scans come from different configs or units.", "Decode each kind by itself.")
