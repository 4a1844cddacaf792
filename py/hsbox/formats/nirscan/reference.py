"""A white reference made comparable with a scan, by TI's rules, and absorbance."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsbox.formats.nirscan.config import Section
from hsbox.formats.nirscan.decode import decode, scan_layout
from hsbox.formats.nirscan.scan import Scan
from hsbox.formats.nirscan.tables import width_response


def absorbance(sample: ArrayLike, reference: ArrayLike) -> NDArray[np.float64]:
    """-log10(sample / reference); NaN where either is not positive."""
    light, white = np.asarray(sample, np.float64), np.asarray(reference, np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where((light > 0) & (white > 0), -np.log10(light / white), np.nan)


def map_reference(reference: Scan, scan: Scan) -> NDArray[np.float64] | None:
    """The reference's whole counts at the scan's wavelengths, widths and gain. None if it cannot stand for the scan."""
    if not reference.header.pga or not scan.header.pga:
        return None
    nm, counts = decode(reference)
    values = counts.astype(np.float64)
    if _geometry(reference) != _geometry(scan):
        if not _covers(reference, scan) or not counts.all() or len(nm) < 2 or (np.diff(nm) <= 0).any():
            return None
        wanted = scan_layout(scan).wavelengths_nm.tolist()
        values = np.maximum(_interpolate(nm.tolist(), counts.tolist(), wanted, math.trunc), 0)
        if [s.width_px for s in scan.config.sections] != [reference.config.sections[0].width_px]:
            values = np.trunc(values * _width_factors(scan))
    return np.trunc(values * scan.header.pga / reference.header.pga)


def _geometry(scan: Scan) -> list[Section]:
    return [Section(s.kind, s.width_px, s.start_nm, s.end_nm, s.points) for s in scan.config.sections]


def _covers(reference: Scan, scan: Scan) -> bool:
    white, *others = reference.config.sections
    return not others and all(white.start_nm <= s.start_nm and s.end_nm <= white.end_nm for s in scan.config.sections)


def _width_factors(scan: Scan) -> NDArray[np.float64]:
    nm, narrow, standard = width_response()
    layout = scan_layout(scan)
    factors = []
    for number, section in enumerate(scan.config.sections):
        curve = [(a + (section.width_px - 6) * (a - b)) / a for a, b in zip(standard, narrow, strict=True)]
        factors.append(_interpolate(nm, curve, layout.wavelengths_nm[layout.point_sections == number].tolist(), float))
    return np.concatenate(factors)


def _interpolate(
    nm: Sequence[float], values: Sequence[float], wanted: Sequence[float], rounded: Callable[[float], float]
) -> NDArray[np.float64]:
    """Linear, beyond the ends too. As in TI's library, the search never moves back."""
    result, j = [], 0
    for x in wanted:
        while j < len(nm) and nm[j] < x:
            j += 1
        if j == 0:
            result.append(values[0] - rounded((nm[0] - x) * (values[1] - values[0]) / (nm[1] - nm[0])))
        elif j == len(nm):
            result.append(values[-1] + rounded((x - nm[-1]) * (values[-1] - values[-2]) / (nm[-1] - nm[-2])))
        else:
            result.append(values[j] - rounded((nm[j] - x) / (nm[j] - nm[j - 1]) * (values[j] - values[j - 1])))
    return np.array(result, np.float64)
