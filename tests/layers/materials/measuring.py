"""The guided measurement of a material on the virtual rig."""

from hsbox.config import Config
from hsbox.job import Job
from hsbox.layers.materials.fit import fit_material
from hsbox.layers.materials.stacks import light_of_cube
from hsbox.loading import load_cube
from hsbox.station.requests.measure import MeasureMaterial
from hsbox.station.requests.simulation import Simulation
from hsbox.station.rig import Rig
from hsbox.station.tasks import measure


def measure_virtual(home, material, seed=0):
    rig = Rig(home, Config(), Simulation(material=material.name, seed=seed))
    runs = measure.run(MeasureMaterial(layer_mm=material.layer_mm), Job(), rig)
    rig.close()
    stacks = [(mm, light_of_cube(folder, load_cube(folder))) for mm, folder in runs["stacks"]]
    return fit_material(stacks, light_of_cube("reference", load_cube(runs["reference"])), material.layer_mm)
