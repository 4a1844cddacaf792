import pytest

from hsbox.config import Config, Home
from hsbox.errors import InputError

SETTINGS = '# Büro\n[plotter]\nport = "/dev/ttyUSB1"\n\n[preset]\nsize_mm = [40, 20]\n'


@pytest.fixture
def folder(home):
    return Home.find()


def test_defaults_need_no_file(folder):
    assert folder.load_config() == Config()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_file_reads_as_windows_saves_it(folder, encoding):
    folder.config_file.write_text(SETTINGS, encoding=encoding, newline="\r\n")
    config = folder.load_config()
    assert (config.plotter.port, config.preset.size_mm) == ("/dev/ttyUSB1", (40, 20))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[plotter]\nprot = 'x'", "prot"),
        ("[ploter]", "ploter"),
        ("[plotter]\nsettle_s = -1", "plotter.settle_s"),
        ("[plotter]\nsettle_s = nan", "plotter.settle_s"),
        ("[axes]\nswap = 'yes'", "axes.swap"),
        ("[plotter]\nsettle_s = 0,5", "line 2"),
        ("version = 2\nnew_key = 1", "newer hsbox"),
    ],
)
def test_mistake_is_named(folder, text, named):
    folder.config_file.write_text(text)
    with pytest.raises(InputError, match=named):
        folder.load_config()


def test_update_keeps_comments_and_writes_nothing_invalid(folder):
    folder.config_file.write_text(SETTINGS, encoding="utf-8")
    folder.update_config({"axes": {"swap": True}, "preset": {"origin_mm": (1.5, 2.0)}})
    with pytest.raises(InputError, match="step_mm"):
        folder.update_config({"preset": {"step_mm": 0}})
    config = folder.load_config()
    assert (config.axes.swap, config.preset.origin_mm, config.preset.size_mm) == (True, (1.5, 2), (40, 20))
    assert "# Büro" in folder.config_file.read_text(encoding="utf-8")
