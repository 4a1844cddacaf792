"""The .dat files of TI's software: a scan, then usually its white reference."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hsbox.formats.nirscan.decode import decode
from hsbox.formats.nirscan.reference import absorbance, map_reference
from hsbox.formats.nirscan.scan import SCAN_SIZE, Scan, parse_scan
from hsbox.formats.nirscan.tpl import BlobError


@dataclass(frozen=True, eq=False)
class DatSpectrum:
    """`reference` is mapped onto the scan, or None if the file has none that fits. Undefined absorbance is NaN."""

    wavelengths_nm: NDArray[np.float64]
    intensity: NDArray[np.int32]
    reference: NDArray[np.float64] | None
    absorbance: NDArray[np.float64]
    scan: Scan


def looks_like_dat(data: bytes) -> bool:
    return data.startswith(b"tpl\0")


def decode_dat(data: bytes) -> DatSpectrum:
    """Decode the bytes of a .dat file, or raise `BlobError`."""
    scan = parse_scan(data[:SCAN_SIZE])
    if len(data) not in (SCAN_SIZE, 2 * SCAN_SIZE):
        raise BlobError(
            f"It has {len(data)} bytes, so it is cut short or has been added to: "
            f"a scan has {SCAN_SIZE}, or {2 * SCAN_SIZE} with its reference."
        )
    wavelengths, intensity = decode(scan)
    reference = map_reference(parse_scan(data[SCAN_SIZE:]), scan) if len(data) > SCAN_SIZE else None
    white = np.zeros(len(intensity)) if reference is None else reference
    return DatSpectrum(wavelengths, intensity, reference, absorbance(intensity, white), scan)
