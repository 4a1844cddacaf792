"""The figures in docs/enhance.md. All are simulated.

    python -m tests.benchmarks.quality_enhance [recipe] [words] [sharpen] [blank] [pictures] [--separator FILE.onnx]

The virtual rig scans with the paper's settings. Fonts come from families that training never saw, except in `recipe`.
"""

import argparse
import itertools
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import segno
from PIL import Image, ImageDraw, ImageFilter
from scipy.ndimage import gaussian_filter

from hsbox.config import Config, Home
from hsbox.job import Job
from hsbox.layers.enhance.geometry import UPSCALE, resample
from hsbox.layers.enhance.separate import separate
from hsbox.layers.enhance.sharpen import enhance
from hsbox.layers.extract import extract
from hsbox.loading import load_cube
from hsbox.physics.lettering import find_font, text_ink
from hsbox.report.colours import colourise
from hsbox.report.enhance import comparison
from hsbox.report.layers import Facts
from hsbox.sim.sample import pages_sample
from hsbox.station.requests.layers import Scan
from hsbox.station.requests.simulation import Simulation
from hsbox.station.rig import Rig
from hsbox.station.tasks import scan
from hsbox.train.layers import artwork
from hsbox.train.layers.fonts import RECIPE_FONT, face, held_out_fonts
from tests.support import SHARED

IMAGES = Path(__file__).resolve().parents[2] / "docs" / "images"
PX_MM = 0.125
WORDS = [
    *("TOP", "DOWN", "ABC", "123", "KEY", "MAP", "GOLD", "SHIP", "NORTH", "RIVER"),
    *("1697", "CODE", "LOVE", "WAX", "SEAL", "HELP", "PARIS", "JUNE", "42", "INK"),
]


def rig_scan(pages, layers, step_mm=1.0, seed=0):
    """The cube from a whole scan job on the virtual rig. `pages` are ink maps at PX_MM."""
    size_mm = pages[0].shape[1] * PX_MM, pages[0].shape[0] * PX_MM
    sample = pages_sample(pages, size_mm, layers=layers)
    with tempfile.TemporaryDirectory() as folder, mock.patch("hsbox.station.virtual._sample", return_value=sample):
        rig = Rig(Home(Path(folder)), Config(), Simulation(pages=layers, seed=seed))
        result = scan.start(Scan(size_mm=size_mm, step_mm=step_mm, profile="paper", confirm_origin=True), Job(), rig)
        rig.release()
        return load_cube(result["run_dir"])


def shrink(ink, shape):
    return resample(np.asarray(ink, np.float32), shape, kernel=Image.Resampling.BOX)


def iou(layers, pages):
    """Mean over both layers, in the better pairing, at the size of `pages`."""
    found, true = [shrink(layer, pages[0].shape) > 0.5 for layer in layers], [page > 0.5 for page in pages]
    pairings = (zip(found, order, strict=True) for order in (true, true[::-1]))
    return max(np.mean([(a & b).sum() / (a | b).sum() for a, b in pairing]) for pairing in pairings)


def recipe_case(rng, side, blur=0.0):
    """Two 128 x 128 layers of 1 to 4 centred characters, and their clipped sum scaled down to `side`."""
    pages = [artwork.write(artwork.characters(rng, rng.integers(1, 5)), RECIPE_FONT, 40, (128, 128)) for _ in range(2)]
    mixed = Image.fromarray(np.uint8(255 * np.minimum(sum(pages), 1))).resize((side, side), Image.Resampling.BILINEAR)
    return np.asarray(mixed.filter(ImageFilter.GaussianBlur(blur))) / 255, pages


def recipe(separator, count=300):
    print("\n| The paper's recipe | IoU | Copying the input |\n|---|---|---|")
    for name, low, high, blur in (
        ("scaled to 32 to 128 pixels", 32, 128, 0),
        ("the same, blurred by 1 pixel", 32, 128, 1),
        ("scaled to 32 pixels", 32, 32, 0),
    ):
        rng, scores = np.random.default_rng(2022), []
        for _ in range(count):
            picture, pages = recipe_case(rng, int(rng.integers(low, high + 1)), blur)
            copy = resample(picture.astype(np.float32), (128, 128))
            scores.append([iou(separate(picture, model=separator), pages), iou([copy, copy], pages)])
        print("| {} | {:.3f} | {:.3f} |".format(name, *np.mean(scores, 0)), flush=True)


def word_pages(texts, fonts, shift_mm=(0, 0), size_mm=(64, 20), em_mm=17):
    shape = round(size_mm[1] / PX_MM), round(size_mm[0] / PX_MM)
    half = np.divide(shift_mm, 2 * PX_MM)
    places = zip(texts, fonts, (-half, half), strict=True)
    return [artwork.write(text, font, round(em_mm / PX_MM), shape, tuple(shift)) for text, font, shift in places]


def word_cases(count=30):
    """Yield the name of a kind of pair, and its pages."""
    fonts, rng = held_out_fonts(), np.random.default_rng(2023)
    for index in range(count):
        texts, bold = rng.choice(WORDS, 2, replace=False), fonts.bold[index % len(fonts.bold)]
        yield "bold, one font, both centred", word_pages(texts, [bold, bold])
        two_fonts, shift_mm = [bold, artwork.pick(rng, fonts.bold)], rng.uniform([-4, -2], [4, 2])
        yield "bold, any two fonts, up to 4 and 2 mm apart", word_pages(texts, two_fonts, shift_mm)
        if index % 3 == 0:
            first, second = word_pages(texts, [bold, bold], shift_mm)
            yield "bold, one mirrored", [first, second[:, ::-1].copy()]
            thin = fonts.other[index // 3 % len(fonts.other)]
            yield "regular, cursive or handwriting", word_pages(texts, [thin, thin], shift_mm)


def words(separator):
    scores = {}
    for seed, (name, pages) in enumerate(word_cases()):
        cube = rig_scan(pages, 8, seed=seed)
        best, paper = extract(cube), extract(cube, "paper").image
        truth = [shrink(page, (paper.shape[0] * UPSCALE, paper.shape[1] * UPSCALE)) for page in pages]
        row = [iou(separate(picture, 1.0, model=separator), truth) for picture in (best.linear, paper, best.image)]
        copy = resample(paper.astype(np.float32), truth[0].shape)
        scores.setdefault(name, []).append([*row, iou([copy, copy], truth)])
    print(
        "\n| Two words, 8 pages | Scans | The run | Algorithm 1's picture | `best`'s | Copying |\n" + "|---" * 6 + "|"
    )
    for name, rows in scores.items():
        print("| {} | {} | {:.3f} | {:.3f} | {:.3f} | {:.3f} |".format(name, len(rows), *np.mean(rows, 0)))


def single_pages(step_mm, rng):
    """Yield the name of a kind of content, and its ink."""
    fonts, shape = held_out_fonts(), (192, 512)
    for name, choices in (("bold print", fonts.bold), ("regular print and handwriting fonts", fonts.other)):
        for _ in range(2):
            text = artwork.pick(rng, [word for word in WORDS if len(word) > 3])
            yield name, text_ink(text, (78, 18), PX_MM, artwork.pick(rng, choices))
    yield "pen strokes", artwork.strokes(rng, shape, PX_MM)
    yield "drawings", artwork.drawing(rng, shape, PX_MM)
    modules = np.pad(np.array(segno.make_qr(artwork.pick(rng, WORDS)).matrix, np.float32), (1, 2))
    code = np.kron(modules, np.ones((round((1 + step_mm) / PX_MM),) * 2, np.float32))
    yield "QR codes, 2 and 3 mm cells", np.roll(code, rng.integers(0, 8, 2), (0, 1))


def sharpen(separator):
    rng, errors, split = np.random.default_rng(2024), {}, []
    for step_mm, layers in itertools.product((1.0, 2.0), (8, 12, 14, 15, 16)):
        for name, ink in single_pages(step_mm, rng):
            cube = rig_scan([ink], layers, step_mm, int(rng.integers(1000)))
            best, paper = extract(cube), extract(cube, "paper").image
            shape = paper.shape[0] * UPSCALE, paper.shape[1] * UPSCALE
            results = [
                resample(paper.astype(np.float32), shape).clip(0, 1),
                enhance(best.linear, step_mm, has_ink=best.content_found),
                enhance(paper, step_mm, has_ink=best.content_found),
                enhance(paper),
                enhance(best.image, step_mm, has_ink=best.content_found),
            ]
            row = [np.mean((result - shrink(ink, shape)) ** 2) for result in results]
            for group in ("all", name, f"{step_mm:g} mm, {layers} pages"):
                errors.setdefault(group, []).append(row)
            split += [separate(picture, step_mm, model=separator)[1].any() for picture in (best.linear, best.image)]
    print(
        "\n| Squared error | Bicubic | The run | Algorithm 1's picture | With no step or verdict | `best`'s |\n"
        + "|---" * 6
        + "|"
    )
    for group in sorted(errors):
        bicubic, *rest = np.mean(errors[group], 0)
        print(f"| {group} | {bicubic:.4f} | " + " | ".join(f"x {error / bicubic:.2f}" for error in rest) + " |")
    print(f"\nPictures of one layer that were split in two: {sum(split)} of {len(split)}")


def blank(separator):
    rng, blanks = np.random.default_rng(2027), []
    for step_mm, layers, _ in itertools.product((1.0, 2.0), (2, 8, 12, 16, 20), range(3)):
        cube = rig_scan([np.zeros((144, 624), np.float32)], layers, step_mm, int(rng.integers(1000)))
        blanks += [("blank stacks", extract(cube, method).image, step_mm) for method in ("paper", "raw", "best")]
    for shape in [(18, 78)] * 100 + [(32, 32), (9, 39)] * 25 + [(100, 200)] * 10:
        smooth = gaussian_filter(rng.standard_normal(shape), rng.uniform(0.5, 1.2))
        blanks += [("uniform noise", rng.random(shape), 1.0), ("normal noise", rng.normal(0.5, 0.2, shape), 2.0)]
        blanks += [("smoothed noise", smooth, 1.0)]
    print()
    for name in dict.fromkeys(name for name, _, _ in blanks):
        inked = [enhance(picture, s).any() for kind, picture, step in blanks if kind == name for s in (step, None)]
        print(f"Pictures of {name} with no verdict that did not come out blank: {sum(inked)} of {len(inked)}")


def pictures(separator):
    """Draw the paper's four cases, and the real scan beside its enhancement."""
    cases, font = [("ABC", ""), ("AB", "123"), ("ABC", "123"), ("TOP", "DOWN")], held_out_fonts().bold[2]
    sheet = Image.new("RGB", (1040, 30 + 102 * len(cases)), "white")
    pen, label = ImageDraw.Draw(sheet), face(find_font("DejaVuSans"), 14)
    for column, title in enumerate(["Measured (simulated, 8 pages)", "Layer 1 (inferred)", "Layer 2 (inferred)"]):
        pen.text((124 + 306 * column, 8), title, "black", label)
    for row, texts in enumerate(cases):
        measured = extract(rig_scan(word_pages(texts, [font, font], size_mm=(60, 19)), 8, seed=row)).linear
        pen.text((6, 68 + 102 * row), " + ".join(filter(None, texts)), "black", label)
        for column, values in enumerate([measured, *separate(measured, 1.0, model=separator)]):
            panel = Image.fromarray(colourise(values)).resize((300, 95), Image.Resampling.BICUBIC if column else 0)
            sheet.paste(panel, (124 + 306 * column, 30 + 102 * row))
    IMAGES.mkdir(exist_ok=True)
    sheet.quantize(128).save(IMAGES / "separation.png", optimize=True)
    real = np.loadtxt(SHARED / "data/real-scan/eureka_15_pages_selected.csv", delimiter=",")
    credit = "A real scan through 15 pages, by Weiwei Jiang and co-authors (NIRScanner-Imaging, MIT licence)."
    figure = comparison(real, enhance(real, 1.0)[None], Facts("", 1.0), credit)
    figure.quantize(128).save(IMAGES / "eureka-enhanced.png", optimize=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (recipe, words, sharpen, blank, pictures)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts)[:-1], help=", ".join(parts))
    parser.add_argument("--separator", type=Path, default=None)
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments.separator or "separate")
