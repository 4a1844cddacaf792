"""The pictures of a run, ready for the picture widget. These calls are slow, and belong in a thread."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hsbox.errors import InputError
from hsbox.formats.image import read_image
from hsbox.layers.extract import Extraction, extract
from hsbox.layers.scan.recording import Recording
from hsbox.runs.folder import Run
from hsbox.tui.widgets.plot import Graph

LARGEST_SIDE = 640  # a terminal shows far fewer pixels, even zoomed in


def picture_of(extraction: Extraction) -> NDArray[Any]:
    return np.where(extraction.measured, extraction.image, np.nan)


def stored_picture(run: Run) -> NDArray[Any] | None:
    """What a run shows, by the quickest way. None if it has nothing yet."""
    if run.record.kind == "scan":
        if run.record.state == "complete" and (run.path / "image.npy").is_file():
            return read_image(run.path / "image.npy")
        sight = Follower(run.path).look()
        return None if sight is None else sight.picture
    if not (run.path / "preview.png").is_file():
        return None
    with Image.open(run.path / "preview.png") as preview:
        preview.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
        return np.asarray(preview.convert("RGB"))


class Sight(NamedTuple):
    picture: NDArray[Any]
    spectrum: Graph
    headline: str


class Follower:
    """Reads a scan's journal as it grows. It only reads, so it cannot hold the scan up."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.run = Run(folder)
        self._recording = Recording(self.run)
        self._seen = np.zeros_like(self._recording.counts)

    def look(self) -> Sight | None:
        """The scan as it stands, or None if there is nothing new."""
        recording = self._recording
        recording.refresh()
        fresh = np.flatnonzero(recording.counts > self._seen)
        self._seen = recording.counts.copy()
        if not len(fresh):
            return None
        cube = recording.cube()
        try:
            extraction = extract(cube)
        except InputError:
            return None  # no point can be used yet
        latest = cube.values[divmod(int(fresh[-1]), cube.values.shape[1])]
        spectrum = spectrum_graph("Latest spectrum", cube.wavelengths_nm, latest)
        return Sight(picture_of(extraction), spectrum, extraction.verdict.headline)


def spectrum_graph(title: str, nm: NDArray[np.float64] | None, values: NDArray[Any], *marked: int) -> Graph:
    places = range(len(values)) if nm is None else nm.tolist()
    return Graph(title, places, values.tolist(), "" if nm is None else "nm", frozenset(marked))
