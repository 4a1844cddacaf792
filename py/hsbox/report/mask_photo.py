"""A photograph's colour preview, band images, spectra and report. Each of them marks the unsupported bands."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from hsbox.files import write_json
from hsbox.formats.blocks import row_blocks
from hsbox.formats.table import write_table
from hsbox.mask.alignment import Alignment
from hsbox.mask.calibration import Calibration
from hsbox.mask.photo import SPOT_PX, Photo
from hsbox.mask.reconstruct import supported_bands
from hsbox.physics.colour import encode_srgb
from hsbox.physics.mask import WAVELENGTHS_NM
from hsbox.report.canvas import font
from hsbox.report.colours import SERIES
from hsbox.report.page import Page
from hsbox.report.picture import plain, save_png
from hsbox.report.plot import Series, plot

RESULT_VERSION = 1
_OUTPUTS = (
    "cube.npy",
    "cube.hdr",
    "cube.img",
    "preview.png",
    "saturated.png",
    "spectra.csv",
    "spectra.png",
    "result.json",
    "report.html",
)
_BAND_FILES = tuple(f"{nm:g}nm{mark}.png" for nm in WAVELENGTHS_NM for mark in ("", "-unsupported"))
_REPORT_PX, _TILE_PX, _TILES_ACROSS = 720, 128, 8
_ESTIMATED = "Each pixel measures one number, so its 31 bands are estimated with the help of its neighbours."
_WARNING = (225, 60, 40)


def output_files(folder: Path) -> list[Path]:
    """All that developing a photograph into `folder` may replace."""
    return [*(folder / name for name in _OUTPUTS), *(folder / "bands" / name for name in _BAND_FILES)]


def describe_calibration(calibration: Calibration) -> dict[str, Any]:
    """The facts that commands report about a calibration."""
    info, unusable = calibration.info, calibration.cube.saturated
    return {
        "calibration": None if calibration.path is None else str(calibration.path),
        "route": None if info is None else info.route,
        "mode": str(calibration.mode),
        "assumed": [] if info is None else list(info.assumed),
        "unsupported_nm": WAVELENGTHS_NM[~supported_bands(calibration.cube)].tolist(),
        "unusable_pixels": 0 if unusable is None else int(np.count_nonzero(unusable)),
        "simulated": calibration.cube.simulated,
    }


def describe_check(calibration: Calibration, alignment: Alignment) -> dict[str, Any]:
    return describe_calibration(calibration) | {"alignment": alignment.verdict, "shift_px": alignment.shift_px}


def write_photo(photo: Photo, folder: Path, title: str, facts: Mapping[str, object]) -> dict[str, Any]:
    """Write all but the cube into `folder`, and return the content of result.json. `facts` are extra report rows."""
    simulated, unsupported = photo.calibration.cube.simulated, WAVELENGTHS_NM[~photo.supported].tolist()
    caveat = f"Unsupported bands, guessed and not measured: {', '.join(f'{nm:g}' for nm in unsupported)} nm." * bool(
        unsupported
    )
    preview, spectra = _preview(photo), _spectra_plot(photo)
    with ThreadPoolExecutor() as pool:  # Pillow compresses without the interpreter's lock
        saving = pool.submit(save_png, folder / "preview.png", preview, simulated=simulated, note=caveat)
        tiles = _write_bands(photo, folder / "bands", pool)
        saving.result()
    save_png(folder / "spectra.png", spectra, simulated=simulated, note=caveat)
    _write_spectra(photo, folder / "spectra.csv")
    (folder / "saturated.png").unlink(missing_ok=True)
    if photo.unusable.any():
        save_png(
            folder / "saturated.png",
            Image.fromarray(photo.unusable),
            simulated=simulated,
            note="White: left out of the fit.",
        )
    result: dict[str, Any] = describe_check(photo.calibration, photo.alignment) | {
        "format_version": RESULT_VERSION,
        "shape": [*photo.unusable.shape, len(WAVELENGTHS_NM)],
        "method": photo.method,
        "values": "reflectance" if photo.reflectance else "radiance",
        "unsupported_nm": unsupported,
        "unusable_pixels": int(np.count_nonzero(photo.unusable)),
        "points": [list(point) for point in photo.points],
        "spectra": photo.spectra.tolist(),
        "notes": [note for note in (caveat, *photo.notes) if note],
    }
    write_json(folder / "result.json", result)
    page = Page(title, simulated, "31 bands from 400 to 700 nm, through a printed mask")
    for note in result["notes"]:
        page.verdict(note, good=False)
    page.figures(
        (_with_points(preview, photo), "Colour from the CIE 1931 observer, with the points whose spectra are below.")
    )
    page.figures((spectra, _ESTIMATED)).heading("Bands").figures(
        (_contact_sheet(tiles, photo), "All on one grey scale.")
    )
    page.heading("Details").facts({**facts, **_details(result)}).write(folder / "report.html")
    return result


def _details(result: Mapping[str, Any]) -> dict[str, object]:
    shift = result["shift_px"]
    return {
        "Camera mode": result["mode"],
        "Calibration": Path(result["calibration"] or "in memory").name,
        "Mask's shift": "not checked" if shift is None else f"{np.hypot(*shift):.2f} pixels",
        "Method": result["method"],
        "Values": "reflectance, relative to the white reference"
        if result["values"] == "reflectance"
        else "radiance, in the calibration's units",
        "Pixels left out of the fit": result["unusable_pixels"],
    }


def _full_scale(photo: Photo, values: Any) -> float:
    """What is drawn as white: a reflectance of 1, or else a level that only glints pass."""
    return 1.0 if photo.reflectance else float(np.quantile(values, 0.998)) or 1.0


def _preview(photo: Photo) -> Image.Image:
    pixels = np.empty(photo.rgb.shape, np.uint8)
    step = 4 * photo.step
    white = _full_scale(
        photo, np.concatenate([block[::step, ::step].max(axis=2) for _, block in row_blocks(photo.rgb)])
    )
    for first, block in row_blocks(photo.rgb):
        pixels[first : first + len(block)] = encode_srgb(block, white)
    return Image.fromarray(pixels)


def _write_bands(photo: Photo, folder: Path, pool: ThreadPoolExecutor) -> list[Image.Image]:
    """Linear grey on one scale. Returns a small copy of each."""
    folder.mkdir(exist_ok=True)
    for name in _BAND_FILES:
        (folder / name).unlink(missing_ok=True)
    white = _full_scale(photo, photo.overview[photo.supported, ::4, ::4] if photo.supported.any() else 1.0)

    def write(band: int) -> Image.Image:
        image, mark = plain(photo.overview[band] / white), "" if photo.supported[band] else "-unsupported"
        note = f"White is {white:.4g}." + " Unsupported: guessed, not measured." * bool(mark)
        save_png(
            folder / f"{WAVELENGTHS_NM[band]:g}nm{mark}.png",
            image,
            simulated=photo.calibration.cube.simulated,
            note=note,
        )
        image.thumbnail((_TILE_PX, _TILE_PX))
        return image

    return list(pool.map(write, range(len(WAVELENGTHS_NM))))


def _contact_sheet(tiles: list[Image.Image], photo: Photo) -> Image.Image:
    width, height = _TILE_PX + 4, tiles[0].height + 22
    sheet = Image.new("RGB", (_TILES_ACROSS * width, -(-len(tiles) // _TILES_ACROSS) * height), "white")
    pen = ImageDraw.Draw(sheet)
    for band, tile in enumerate(tiles):
        x, y, good = band % _TILES_ACROSS * width, band // _TILES_ACROSS * height, photo.supported[band]
        sheet.paste(tile, (x, y))
        label = f"{WAVELENGTHS_NM[band]:g} nm{'' if good else ' unsupported'}"
        pen.text((x, y + tile.height + 2), label, "black" if good else _WARNING, font(13))
    return sheet


def _with_points(preview: Image.Image, photo: Photo) -> Image.Image:
    zoom = _REPORT_PX / max(preview.size)
    size = max(round(preview.width * zoom), 1), max(round(preview.height * zoom), 1)
    image = preview.resize(size, Image.Resampling.BOX)
    pen = ImageDraw.Draw(image)
    for number, point in enumerate(photo.points):
        x, y = ((coordinate + 0.5) * zoom for coordinate in point)
        pen.ellipse((x - 9, y - 9, x + 9, y + 9), outline="white", width=5)
        pen.ellipse((x - 8, y - 8, x + 8, y + 8), outline=SERIES[number % len(SERIES)], width=3)
        pen.text((x + 12, y), str(number + 1), "white", font(16), "lm", stroke_width=2, stroke_fill="black")
    return image


def _spectra_plot(photo: Photo) -> Image.Image:
    series = []
    for number, ((x, y), spectrum) in enumerate(zip(photo.points, photo.spectra, strict=True)):
        colour = SERIES[number % len(SERIES)]
        if not photo.supported.all():
            series.append(Series(WAVELENGTHS_NM, spectrum, style="dashed", colour=colour))
        series.append(
            Series(
                WAVELENGTHS_NM,
                np.where(photo.supported, spectrum, np.nan),
                f"{number + 1} at ({x}, {y})",
                colour=colour,
            )
        )
    return plot(
        series,
        title="Spectra",
        x_label="Wavelength (nm)",
        y_label="Reflectance" if photo.reflectance else "Radiance",
        note=f"Means over {SPOT_PX} x {SPOT_PX} pixels."
        + " Dashed: unsupported bands, guessed and not measured." * (not photo.supported.all()),
        simulated=photo.calibration.cube.simulated,
    )


def _write_spectra(photo: Photo, path: Path) -> None:
    prefix = "simulated_" * photo.calibration.cube.simulated
    header = ["wavelength_nm", *(f"{prefix}x{x}_y{y}" for x, y in photo.points), "supported"]
    rows = (
        [round(nm), *(float(f"{value:.6g}") for value in values), int(good)]
        for nm, values, good in zip(WAVELENGTHS_NM, photo.spectra.T, photo.supported, strict=True)
    )
    write_table(path, header, rows)
