"""The files that an enhancement leaves. Each figure shows the measured picture beside what was inferred from it."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hsbox.formats.numpy_files import write_array
from hsbox.layers.enhance.geometry import UPSCALE, Plane
from hsbox.report.layers import Facts
from hsbox.report.page import Page
from hsbox.report.picture import picture, plain, save_png

INFERRED = "Inferred by a neural network, not measured."
_NAMES = {1: {"enhanced": "Enhanced"}, 2: {"layer1": "Layer 1", "layer2": "Layer 2"}}


def output_files(folder: Path, layers: int) -> list[Path]:
    """What is written for one or two layers, the report last. Both sets can share a folder with an extraction."""
    names = [f"{name}.{ending}" for name in _NAMES[layers] for ending in ("npy", "png")]
    job = "enhanced" if layers == 1 else "separated"
    return [folder / name for name in (*names, f"{job}-comparison.png", f"{job}.html")]


def write_enhancement(measured: NDArray[Any], layers: Plane, folder: Path, facts: Facts) -> dict[str, Any]:
    """Write `layers` (one or two of them, stacked), a comparison with `measured` and a report. Return a summary."""
    folder.mkdir(parents=True, exist_ok=True)
    *_, comparison_file, report_file = files = output_files(folder, len(layers))
    step_mm = facts.step_mm and facts.step_mm / UPSCALE
    for name, layer in zip(_NAMES[len(layers)], layers, strict=True):
        stored = {"simulated": facts.simulated, "inferred": True} | ({"step_mm": step_mm} if step_mm else {})
        write_array(folder / f"{name}.npy", layer, stored)
        save_png(folder / f"{name}.png", plain(layer), simulated=facts.simulated, step_mm=step_mm, note=INFERRED)
    save_png(comparison_file, comparison(measured, layers, facts), simulated=facts.simulated, note=INFERRED)
    found = sum(bool(layer.any()) for layer in layers)
    verdict = _verdict(found, len(layers))
    page = Page("Enhanced picture" if len(layers) == 1 else "Separated layers", facts.simulated, facts.source)
    page.verdict(verdict, good=found > 0).figures((comparison_file, ""))
    page.text("A network draws what is likely, and can be wrong. Check every reading against the measured picture.")
    size = f"{measured.shape[1]} x {measured.shape[0]} points, enlarged {UPSCALE} times"
    page.facts({"Size": size, "Step": f"{facts.step_mm:g} mm" if facts.step_mm else "not given", **facts.details})
    page.write(report_file)
    return {
        "content_found": found > 0,
        "layers_found": found,
        "verdict": verdict,
        "inferred": True,
        "simulated": facts.simulated,
        "scale": UPSCALE,
        "step_mm": facts.step_mm,
        "files": [str(file) for file in files],
        "report": str(report_file),
    }


def comparison(measured: NDArray[Any], layers: Plane, facts: Facts, credit: str = "") -> Image.Image:
    """The measured picture above the inferred ones, each with its label."""
    known = measured[np.isfinite(measured)]
    low, high = known.min(initial=0), known.max(initial=1)
    shown, step_mm = (measured - low) / (high - low), facts.step_mm and facts.step_mm / UPSCALE
    panels = [picture(shown, step_mm=facts.step_mm, title="Measured", note=credit, simulated=facts.simulated)]
    panels += [
        picture(layer, step_mm=step_mm, title=f"{title} (inferred)", note=INFERRED, simulated=facts.simulated)
        for title, layer in zip(_NAMES[len(layers)].values(), layers, strict=True)
    ]
    sheet = Image.new("RGB", (panels[0].width, sum(panel.height for panel in panels)))
    for index, panel in enumerate(panels):
        sheet.paste(panel, (0, sum(above.height for above in panels[:index])))
    return sheet


def _verdict(found: int, asked: int) -> str:
    if found == 0:
        return "Nothing stands out from noise and bare paper, so the result is blank."
    if found < asked:
        return f"No second layer could be told apart with confidence, so layer 2 is blank. {INFERRED}"
    order = " Light cannot tell which lies on top; layer 1 has more ink." * (found == 2)
    return f"{'Two layers were separated.' if found == 2 else 'The picture was sharpened.'}{order} {INFERRED}"
