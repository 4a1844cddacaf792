"""Time and peak memory of calibrating from a folder, checking the mask and developing, up to 12 megapixels.

The largest case needs 9 GB of free disk. Frames are a virtual 512 x 512 mask's, repeated to size.
"""

import shutil

import numpy as np
from scipy.optimize import least_squares

from hsbox.mask.alignment import check_alignment
from hsbox.mask.calibration import load_calibration
from hsbox.mask.response import lights_of
from hsbox.physics.light import Light, led_spectra
from hsbox.physics.mask import WAVELENGTHS_NM
from hsbox.sim.camera.bench import VirtualBench
from tests.benchmarks.harness import HSBOX, Row, Timing, time_call, time_process

SIZES = ((1456, 1088), (4056, 3040))


def write_frame(path, bench, light, size):
    bench.show(light)
    np.save(path, np.tile(bench.signal((512, 512)), (6, 8))[: size[1], : size[0]])


def write_tables(folder, sheets):
    def table(name, header, *columns):
        np.savetxt(folder / name, np.column_stack(columns), "%.6g", ",", header=header, comments="")
        return folder / name

    leds = np.array([(led.peak_nm, led.width_nm) for led in sheets.leds])
    return {
        "sweep": ["--power", table("power.csv", "nm,power", WAVELENGTHS_NM, sheets.source_power)],
        "leds": [
            *("--leds", table("leds.csv", "peak_nm,fwhm_nm", leds)),
            *("--inks", table("absorbance.csv", "nm,a,b,c,d,e,f,g", WAVELENGTHS_NM, sheets.inks.T)),
            *("--sensor", table("sensor.csv", "nm,r,g,b", WAVELENGTHS_NM, sheets.sensor.T)),
        ],
    }


def pixel_by_pixel_s(bench):
    """The plain way to fit ink amounts, for one pixel: SciPy's bounded least squares."""
    sheets = bench.datasheets()
    leds = led_spectra(*np.array([(led.peak_nm, led.width_nm) for led in sheets.leds]).T)
    readings = 10 ** -(np.random.default_rng(0).poisson(0.6, (50, 7)) @ sheets.inks) @ leds.T

    def fit(reading):
        return least_squares(
            lambda amounts: leds @ 10 ** -(amounts @ sheets.inks) - reading, np.ones(7), bounds=(0, 20)
        )

    return time_call(lambda: list(map(fit, readings)), 1).seconds / len(readings)


def rows_at(size, folder, bench):
    name, sheets = "{}x{}".format(*size), bench.datasheets()
    for route, tables in write_tables(folder, sheets).items():
        (folder / route).mkdir()
        for light in lights_of(route, sheets):
            write_frame(folder / route / f"{light.peak_nm:g}.npy", bench, light, size)
        command = HSBOX, "mask", "calibrate", "--folder", folder / route, *tables, "--out", folder / f"{route}.npz"
        row = Row(f"mask calibrate, {route}, {name}", time_process(*command, repeats=1))
        if route == "leds":
            row.baseline = "SciPy for each pixel, estimated from 50"
            row.baseline_timing = Timing(pixel_by_pixel_s(bench) * size[0] * size[1])
        yield row
        shutil.rmtree(folder / route)
    write_frame(folder / "frame.npy", bench, Light("scene"), size)
    frame, response = np.load(folder / "frame.npy"), load_calibration(folder / "sweep.npz").cube.values
    yield Row(f"Moved-mask check, {name}", time_call(lambda: check_alignment(frame, frame < 0, response)))
    command = HSBOX, "reconstruct", folder / "frame.npy", "--calibration", folder / "sweep.npz", "--out", folder / "out"
    yield Row(f"reconstruct with all outputs, {name}", time_process(*command, repeats=1))


def rows(folder):
    yield Row("mask design", time_process(HSBOX, "mask", "design", "--out", folder / "design", repeats=1))
    yield Row("mask print", time_process(HSBOX, "mask", "print", "--out", folder / "mask.pdf", repeats=1))
    bench = VirtualBench()
    for size in SIZES:
        (folder / "case").mkdir()
        yield from rows_at(size, folder / "case", bench)
        shutil.rmtree(folder / "case")
