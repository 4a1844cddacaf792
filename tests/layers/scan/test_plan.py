import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsbox.errors import InputError
from hsbox.layers.scan.plan import Raster


def test_points_sit_at_cell_centres():
    raster = Raster((10.0, 5.0), (78.0, 18.0), 2.0)
    assert (raster.rows, raster.columns) == (9, 39)
    assert (raster.place(0), raster.place(raster.points - 1)) == ((11, 6), (87, 22))


@given(st.floats(1, 20), st.floats(1, 20), st.floats(0.3, 1))
def test_serpentine_visits_each_cell_once_a_step_at_a_time_inside_the_region(width, height, step):
    raster = Raster((0.0, 0.0), (width, height), step)
    cells = list(raster.serpentine())
    places = [raster.place(cell) for cell in cells]
    assert sorted(cells) == list(range(raster.points))
    assert all(math.isclose(math.dist(*pair), step) for pair in itertools.pairwise(places))
    assert all(x <= width + 1e-9 and y <= height + 1e-9 for x, y in places)
    assert set(raster.spread(8)) <= set(cells)


@pytest.mark.parametrize(("size", "step", "cause"), [((1, 1), 5, "no point"), ((200, 100), 0.05, "limit is 250,000")])
def test_impossible_raster_is_refused(size, step, cause):
    with pytest.raises(InputError, match=cause):
        Raster((0.0, 0.0), size, step)
