import pytest
from msgspec import inspect

from hsbox.config import Home, Length, Pin
from hsbox.errors import InputError
from hsbox.tui.entry import Field
from hsbox.tui.screens.settings import all_settings
from hsbox.tui.screens.settings_words import WORDS
from tests.tui.user import sitting


def test_every_setting_has_its_words():
    assert {f"{setting.section}.{setting.name}" for setting in all_settings()} == set(WORDS)


@pytest.mark.parametrize(
    ("typed", "value"), [("2.5", 2.5), (" 2,5 ", 2.5), ("1e3", 1000), ("1 200", 1200), ("1.250", 1.25)]
)
def test_numbers_as_people_type_them(typed, value):
    assert Field("Width", 1, inspect.type_info(Length)).read(typed) == value


@pytest.mark.parametrize(
    ("kind", "typed"),
    [*((Length, typed) for typed in ("", "x", "nan", "1e999", "0", "5001", "1,200", "5%")), (Pin, "2.5")],
)
def test_bad_numbers_are_refused_by_name(kind, typed):
    with pytest.raises(InputError, match="Width"):
        Field("Width", 1, inspect.type_info(kind)).read(typed)


async def test_only_valid_changes_are_stored_and_comments_stay(home):
    config = Home(home)
    config.config_file.write_text("# mine\n")
    async with sitting() as user:
        user.press("5", "down", "enter", *"70000", "enter")
        await user.sees("cannot be 70000", "It may be 1 to 60000")
        assert config.config_file.read_text() == "# mine\n"
        user.press(*"3000", "enter")
        await user.sees("Stored. Speed (mm/min): 3000")
        user.press("down", "down", "down", "enter", "end", "up", "enter", "down", "enter")
        await user.sees("Stored. Profile: deep")
        stored = config.load_config()
        assert (stored.plotter.feed_mm_per_min, stored.axes.swap, stored.preset.profile) == (3000, True, "deep")
        user.press("d")
        await user.sees("Stored. Profile: auto")
    assert "# mine" in config.config_file.read_text()


async def test_a_broken_config_is_explained_and_left_alone(home):
    Home(home).config_file.write_text("[plotter\n")
    async with sitting() as user:
        await user.sees("faulty")
        for keys in (["2"], ["enter", "5"], ["enter", "d"]):
            user.press(*keys)
            await user.sees("Problem", "Write `key = value`")
    assert Home(home).config_file.read_text() == "[plotter\n"


async def test_finding_the_axes_reports_them(station):
    async with sitting() as user:
        user.press("5", "a", "y")
        await user.sees("Swap X and Y: no", "nothing was stored")
