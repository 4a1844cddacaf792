import pytest

from hsbox.mask.focus import measure_focus
from hsbox.physics.light import Light
from tests.mask.rig import CameraRig


def focus(light="white", **options):
    return measure_focus(CameraRig(shape=(256, 256), **options).shoot(Light(light)))


@pytest.mark.parametrize(
    ("pattern", "drop_px", "advice"),
    [("mono", 2, "small"), ("BGGR", 4, "Good"), ("GRBG", 6, "Good"), ("BGGR", 12, "large")],
)
def test_drop_size(pattern, drop_px, advice):
    found = focus(pattern=pattern, drop_px=drop_px, blur_px=0.4)
    assert found.drop_px == pytest.approx(drop_px, rel=0.25)
    assert advice in found.advice


def test_sharpness_falls_with_blur():
    found = [focus(blur_px=blur_px) for blur_px in (0.3, 0.8, 1.5, 3)]
    sharpness = [each.sharpness for each in found]
    assert sharpness == sorted(set(sharpness), reverse=True)
    assert "Blurred" in found[2].advice
    assert "Blurred" in found[3].advice


def test_no_light_gives_no_figures():
    assert focus("dark") is None
