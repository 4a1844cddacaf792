import numpy as np
import pytest

from hsbox.config import Config, Home
from hsbox.errors import InputError
from hsbox.job import Job
from hsbox.layers.materials.depth import outlook, parse_layers
from hsbox.layers.materials.fit import fit_material
from hsbox.layers.materials.stacks import Light, light_of_cube
from hsbox.physics.cube import Cube
from hsbox.physics.materials import MATERIALS
from hsbox.station.requests.measure import MeasureMaterial
from hsbox.station.requests.simulation import Simulation
from hsbox.station.rig import Rig
from hsbox.station.tasks import measure
from tests.layers.materials.measuring import measure_virtual

NM = np.linspace(900, 1700, 228)
OPEN = Light("open", NM, np.full(228, 1e6))


def stack(absorbance, noise, seed):
    counts = 1e6 * 10.0**-absorbance + np.random.default_rng(seed).normal(0, noise, (10, 10, 228))
    return light_of_cube("stack", Cube(counts, NM))


@pytest.mark.parametrize("name", ["paper", "perspex-white", "vinyl-black", "copper"])
def test_the_table_is_recovered_from_virtual_scans(home, name):
    """The hardest kinds; tests/benchmarks/quality_materials.py goes through the whole table."""
    material = MATERIALS[name]
    result = measure_virtual(Home(home), material).summary()
    assert result["simulated"]
    if material.opaque:
        assert result["absorbance_per_mm"] is None
        assert "opaque" in result["notes"][0]
    else:
        assert result["absorbance_per_mm"] == pytest.approx(material.absorbance_per_mm, rel=0.05)
        assert result["penetrable_mm"] == pytest.approx(material.penetrable_mm, rel=0.1)


def test_a_real_rig_asks_before_each_stack_with_the_lamp_off(home, monkeypatch):
    rig, asked = Rig(Home(home), Config(), Simulation(material="pvc")), []
    monkeypatch.setattr(measure, "_ask", lambda job, _, *question: job.ask(*question))

    def answer(question):
        asked.append((question.text, rig.virtual.world.lamp_lit))
        return question.choices[-1]

    runs = measure.run(MeasureMaterial(layer_mm=0.76), Job(answer), rig)
    assert [mm for mm, _ in runs["stacks"]] == [0.76]
    assert [(text.split(" ")[1], lit) for text, lit in asked] == [("everything", False), ("1", False), ("2", False)]


def test_only_absorbance_2_to_5_is_fitted_though_single_counts_go_negative():
    line = {0.2: 0.5, 1.0: 2.5, 2.0: 3.5, 3.0: 4.5, 3.4: 4.9, 3.9: 5.4, 6.0: 7.5}
    fit = fit_material([(mm, stack(value, 15, seed)) for seed, (mm, value) in enumerate(line.items())], OPEN, 0.5)
    assert fit.used.tolist() == [False, True, True, True, True, False, False]
    assert (fit.per_mm, fit.intercept) == pytest.approx((1, 1.5), abs=0.03)
    assert 0 < fit.error_per_mm < 0.02
    assert fit.summary()["penetrable_layers"] == 7


def test_the_f_test_picks_the_linear_band():
    bend = 0.3 * ((NM - 1200) / 400) ** 2
    fit = fit_material([(mm, stack(2 + 0.3 * mm + bend * (mm % 2), 1, mm)) for mm in range(1, 6)], OPEN)
    assert NM[fit.band] == pytest.approx(1200, abs=25)


def test_inputs_that_cannot_be_fitted_are_explained():
    thin, thick = stack(2.5, 1, 0), stack(3.5, 1, 1)
    for stacks, reference, cause in [
        ([(1, thin), (2, thick)], None, "--reference"),
        ([(2, thin), (1, thick)], OPEN, "does not rise"),
        ([(0, thin), (1, thick)], OPEN, "above zero"),
        ([(1, thin), (2, Light("other", NM + 3, thick.values))], OPEN, "different wavelengths"),
    ]:
        with pytest.raises(InputError, match=cause):
            fit_material(stacks, reference)
    assert "two thicknesses" in fit_material([(1, thin)], OPEN).notes[0]


@pytest.mark.parametrize(
    ("parts", "ink", "answer"),
    [
        (["15xpaper"], "toner", "yes"),
        (["17 X Paper"], "toner", "marginal"),
        (["2,5mm:paper"], "toner", "no"),
        (["2xpvc", "paper"], "marker", "yes"),
        (["2xperspex-white", "paper"], "toner", "marginal"),
        (["paper", "copper"], "toner", "no"),
        (["paper"], "ballpoint", "no"),
    ],
)
def test_can_this_stack_be_read(parts, ink, answer):
    assert outlook([parse_layers(part) for part in parts], ink).answer == answer
