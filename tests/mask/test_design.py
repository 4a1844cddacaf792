import numpy as np
import pytest

from hsbox.errors import InputError
from hsbox.mask import design
from hsbox.physics.mask import bell, synthetic_inks


def test_tikhonov_minimises_equation_5():
    rng = np.random.default_rng(0)
    rows, readings = rng.random((20, 31)), rng.random(20)
    stacked = np.linalg.lstsq(np.vstack([rows, 0.1 * np.eye(31)]), np.append(readings, np.zeros(31)), rcond=None)[0]
    np.testing.assert_allclose(design.tikhonov(rows, readings), stacked, atol=1e-9)


def test_rank_counts_singular_values_above_the_tolerance():
    assert design.rank(np.diag([1, 0.011, 0.009, 0])) == 2


def test_the_papers_findings_hold():
    analysis = design.analyse(synthetic_inks(10, np.random.default_rng(0)))
    at_paper_density = analysis.ranks[:, design.DENSITIES.index(0.01)]
    assert (np.diff(at_paper_density.max(axis=1)) > 0).all()
    assert 20 <= design.LAYER_COUNTS[at_paper_density[-1].argmax()] <= 70
    assert at_paper_density[-1, -1] < at_paper_density[-1].max() - 1
    errors = [found.clean_error for found in analysis.recoveries["inks"].values()]
    assert errors == sorted(errors, reverse=True)


def test_near_copies_and_grey_inks_are_passed_over():
    inks = np.vstack([0.5 * bell([450, 452, 550, 548, 650], 30), np.full((1, 31), 0.3)])
    assert sorted(index // 2 for index in design.choose_inks(inks, 3)) == [0, 1, 2]
    with pytest.raises(InputError, match="Only 5 of the 6"):
        design.choose_inks(inks, 6)
