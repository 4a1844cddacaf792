"""Raw frames in DNG files, as rpicam-still and Picamera2 write them."""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.physics.frame import CameraMode, Frame, raw_frame
from hsbox.physics.sensor import MONO

_COLOUR_FILTER_ARRAY, _LINEAR_RAW = 32803, 34892


def find_raw_page(file: tifffile.TiffFile) -> Any:
    """The image that holds sensor counts, or None. rpicam-still puts it below a thumbnail."""
    first = file.pages.first
    pages: list[Any] = [first, *(first.pages or ())]
    raw = (page for page in pages if page.photometric in (_COLOUR_FILTER_ARRAY, _LINEAR_RAW))
    return next((page for page in raw if page.samplesperpixel == 1), None)


def read_raw_page(path: Path, file: tifffile.TiffFile, page: Any) -> Frame:
    """The frame in `page`, with the black level, white level, Bayer order and exposure that its tags give."""
    if page.compression != 1:
        raise InputError(
            f"{path} is a compressed DNG.", "Save it uncompressed, as rpicam-still and Picamera2 do by default."
        )
    counts = page.asarray() if page.bitspersample in (8, 16) else _unpack(file, page)
    if (table := page.tags.valueof("LinearizationTable")) is not None:
        counts = np.take(np.asarray(table, np.uint16), counts, mode="clip")
    black = _numbers(page.tags.get("BlackLevel"), 0)
    black = black.reshape(2, 2) if black.size == 4 else np.full((2, 2), black.mean())
    white = int(_numbers(page.tags.get("WhiteLevel"), 2**page.bitspersample - 1)[0])
    colours = page.tags.valueof("CFAPattern") if page.photometric == _COLOUR_FILTER_ARRAY else None
    pattern = "".join("RGB"[colour] for colour in colours) if colours and len(set(colours)) > 1 else MONO
    mode = CameraMode(page.imagewidth, page.imagelength, pattern)
    return raw_frame(counts, black.astype(np.float32), white, mode, _exposure_s(file.pages.first))


def _unpack(file: tifffile.TiffFile, page: Any) -> NDArray[np.uint16]:
    """Samples of 10, 12 or 14 bits, packed from the high bit down, with each row starting on a byte."""
    bits, width, height = page.bitspersample, page.imagewidth, page.imagelength
    stored_width = page.tilewidth or width
    if stored_width < width or bits not in (10, 12, 14):
        raise ValueError(f"{bits}-bit samples in tiles {stored_width} wide are not supported")
    data = bytearray()
    for offset, length in zip(page.dataoffsets, page.databytecounts, strict=True):
        file.filehandle.seek(offset)
        data += file.filehandle.read(length)
    row_bytes = -(-stored_width * bits // 8)
    rows = np.frombuffer(data, np.uint8, height * row_bytes).reshape(height, row_bytes)
    first_byte, skipped = np.divmod(np.arange(width, dtype=np.uint32) * bits, 8)
    words = np.zeros((height, width), np.uint32)
    for byte in range(3):
        words <<= 8
        words |= np.take(rows, first_byte + byte, axis=1, mode="clip")
    words >>= 24 - bits - skipped
    counts: NDArray[np.uint16] = (words & (2**bits - 1)).astype(np.uint16)
    return counts


def _numbers(tag: Any, default: float) -> NDArray[np.float64]:
    if tag is None:
        return np.array([default], np.float64)
    values = np.atleast_1d(np.asarray(tag.value, np.float64))
    return (
        values[::2] / values[1::2] if tag.dtype in (tifffile.DATATYPE.RATIONAL, tifffile.DATATYPE.SRATIONAL) else values
    )


def _exposure_s(page: Any) -> float | None:
    """Time times gain. Both Raspberry Pi writers store the gain as ISO / 100, one in an Exif block and one not."""
    tags = {tag.name: tag.value for tag in page.tags} | page.tags.valueof("ExifTag", {})
    time = tags.get("ExposureTime")
    if not time or not all(time):
        return None
    return float(time[0] / time[1] * np.ravel(tags.get("ISOSpeedRatings") or 100)[0] / 100)
