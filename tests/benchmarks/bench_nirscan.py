"""Decoding journalled scans, and the cost of a simulated point."""

from hsbox.formats.nirscan.config import paper_config
from hsbox.formats.nirscan.scan import parse_scan
from hsbox.layers.acquisition import Acquisition, to_spectra
from hsbox.layers.recipes import WIDE
from hsbox.sim.sample import text_sample
from tests.benchmarks.harness import Row, Timing, time_call
from tests.formats.nirscan.test_decode import literal_decode
from tests.sim.nirscan.bench import Bench


def rows(folder):
    wide = WIDE[0].recipes[6]
    yield from _rows("228-band", Acquisition("paper", paper_config(), 64))
    yield from _rows("7-band", Acquisition("auto", wide.config, 64, dark_sections=wide.dark_sections))


def _rows(name, acquisition):
    bench = Bench(text_sample("EUREKA", (50, 20))).light(acquisition.config)
    yield Row(f"Simulate and read 1,000 {name} points", time_call(lambda: bench.raster(20, 50)))
    raws = bench.raster(20, 50)
    literal = time_call(lambda: [literal_decode(parse_scan(raw)) for raw in raws[:100]])
    for copies in (1, 80):
        batch = raws * copies
        timing = time_call(lambda batch=batch: to_spectra(acquisition, batch))
        baseline = Timing(literal.seconds * len(batch) / 100)
        yield Row(f"Decode {len(batch):,} {name} scans", timing, "plain Python, scaled from 100 scans", baseline)
