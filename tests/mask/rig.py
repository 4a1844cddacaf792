"""A virtual mask camera for tests and benchmarks, without the station."""

import numpy as np

from hsbox.devices.camera.exposure import FIRST_EXPOSURE_S, auto_expose, average
from hsbox.devices.camera.picamera import PiCamera
from hsbox.job import Job
from hsbox.mask.calibration import CalibrationInfo, CalibrationStore
from hsbox.mask.guided import calibrate_live
from hsbox.physics.light import Light
from hsbox.sim.camera.bench import VirtualBench
from hsbox.sim.camera.picamera import VirtualPicamera2
from hsbox.sim.clock import VirtualClock


class CameraRig:
    def __init__(self, **bench_options):
        self.bench = VirtualBench(**bench_options)
        self.camera = PiCamera(VirtualPicamera2(self.bench, VirtualClock()))
        self.mode = self.camera.start()

    def calibrate(self, folder, route="sweep", *, sheets=None, frames=8, job=None, arrange=None, restart=False):
        info = CalibrationInfo(route=route, mode=self.mode, frame_kind="raw", simulated=True)
        return calibrate_live(
            self.camera,
            info,
            sheets or self.bench.datasheets(),
            CalibrationStore(folder, simulated=True),
            job or Job(lambda question: question.choices[-1]),
            arrange or (lambda light, _: self.bench.show(light)),
            frames=frames,
            restart=restart,
        )

    def shoot(self, light=None, frames=1):
        self.bench.show(light or Light("scene"))
        return average(self.camera, auto_expose(self.camera, FIRST_EXPOSURE_S, bool), frames, bool)

    def true_response(self):
        return self.bench.response(self.bench.window(self.mode.size))


def rescaled(values, truth):
    """LEDs of unknown power leave one factor open for the whole cube, so comparisons take the best one."""
    return values * np.float32((values * truth).sum(dtype=np.float64) / np.square(values).sum(dtype=np.float64))
