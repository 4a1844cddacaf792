"""A virtual spectrometer under the real driver, with a head that jumps to wherever it is told."""

from hsbox.devices.nirscan.driver import Spectrometer
from hsbox.sim.clock import VirtualClock
from hsbox.sim.nirscan.device import VirtualSpectrometer
from hsbox.sim.sample import blank_sample
from hsbox.sim.world import World


class Bench:
    def __init__(self, sample=None, seed=0, unit=VirtualSpectrometer):
        self.clock = VirtualClock()
        self.position = (10.0, 10.0)
        self.world = World(self.clock, lambda _: self.position, seed)
        self.world.place(sample or blank_sample((20, 20), layers=8), (0, 0))
        self.unit = unit(self.world, self.clock, seed)
        self.spectrometer = Spectrometer(self.unit, self.clock)
        self.spectrometer.open()

    def move_to(self, position):
        self.position = position

    def light(self, config, gain=64):
        self.spectrometer.apply(config)
        self.spectrometer.lamp_on(gain)
        return self

    def raws(self, count):
        return [self.spectrometer.scan().raw for _ in range(count)]

    def raster(self, rows, cols):
        return [self.raw_at((x + 0.5, y + 0.5)) for y in range(rows) for x in range(cols)]

    def raw_at(self, position):
        self.move_to(position)
        return self.spectrometer.scan().raw
