"""Reading a QR code in a scanned picture."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps

_SMALLEST_CODE = 21  # modules along a side
_ENLARGED_SIDE = 300  # the reader needs several pixels for each module
_LARGEST_SIDE = 1200


def read_qr(*images: NDArray[Any]) -> str | None:
    """The text of a QR code, even a turned or mirrored one, in any of these versions of a picture (ink = 1)."""
    for image in images:
        if min(image.shape) >= _SMALLEST_CODE:
            for view in _views(image):
                if (text := decode_view(view)) is not None:
                    return text
    return None


def decode_view(view: Image.Image, exact: bool = False) -> str | None:
    """Decode dark ink on white. `exact` says that the view is one upright code and its blank margin, with no blur."""
    import zxingcpp

    found = zxingcpp.read_barcodes(
        view,
        formats=cast(Any, zxingcpp.BarcodeFormat.QRCode),  # the stubs list only sets of formats
        try_downscale=False,
        text_mode=zxingcpp.TextMode.Plain,
        binarizer=zxingcpp.Binarizer.FixedThreshold,
        is_pure=exact,
    )
    return str(found[0].text) if found else None


def _views(image: NDArray[Any]) -> Iterator[Image.Image]:
    """The picture enlarged, then with the spot's blur partly undone, each at a few thresholds."""
    zoom = max(_ENLARGED_SIDE / min(image.shape), 3)
    zoom = min(zoom, _LARGEST_SIDE / max(image.shape))
    grey = Image.fromarray(np.uint8(255 - 255 * np.clip(np.nan_to_num(image), 0, 1)))
    large = grey.resize((max(1, round(grey.width * zoom)), max(1, round(grey.height * zoom))), Image.Resampling.BICUBIC)
    large = ImageOps.expand(large, round(4 * zoom) + 4, 255)
    for view in (large, large.filter(ImageFilter.UnsharpMask(1.2 * zoom, 120, 0))):
        for threshold in (128, 104, 152):
            yield view.point([0] * threshold + [255] * (256 - threshold))
