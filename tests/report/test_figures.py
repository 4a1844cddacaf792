import re

import numpy as np
import pytest
from PIL import ImageColor

from hsbox.report import terminal
from hsbox.report.canvas import ticks
from hsbox.report.colours import NOT_MEASURED, SERIES, WARNING, colourise
from hsbox.report.page import Page
from hsbox.report.picture import picture, plain
from hsbox.report.plot import Series, plot


def places(image, colour):
    return np.argwhere((np.asarray(image) == (ImageColor.getrgb(colour) if colour[0] == "#" else colour)).all(axis=2))


def test_a_page_escapes_everything_and_needs_no_other_file(tmp_path):
    text = '<script>"&'
    page = Page(text, True, text).verdict(text).heading(text).text(text).code(text).facts({text: text})
    page.table([text], [[text]]).figures((plain(np.eye(3)), text)).write(tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text()
    assert "<script" not in html
    assert html.count("&lt;script&gt;&quot;&amp;") == 13
    assert "<b>SIMULATED</b>" in html
    assert re.findall(r'(?:src|href)="(\w+)', html) == ["data"]


def test_a_picture_keeps_its_orientation_and_marks_gaps_and_simulation():
    values = np.array([[1, 0, 0, 0], [0, 0, 0, np.nan]])
    image = picture(values, step_mm=1, title="t", simulated=True)
    ink, gap = (np.median(places(image, tuple(colour)), axis=0) for colour in (colourise([1])[0], NOT_MEASURED))
    assert (gap - ink)[1] == pytest.approx(3 * (gap - ink)[0], abs=6)
    assert (gap > ink).all()
    assert len(places(image, WARNING)) > 1000
    assert not len(places(picture(values, step_mm=None, title="t"), WARNING))


def test_a_rising_line_rises():
    rows, columns = places(plot([Series([0, 1], [5, 9])], title="t", x_label="x", y_label="y"), SERIES[0]).T
    assert np.corrcoef(rows, columns)[0, 1] < -0.99


@pytest.mark.parametrize("style", ["line", "dots", "bars", "dashed"])
@pytest.mark.parametrize("y", [[], [0], [np.nan, np.inf], [3, 3, 3], [1e-30, 2e-30], [-1e30, np.nan, 1e30]])
def test_awkward_data_still_gives_a_figure(style, y):
    assert plot([Series(range(len(y)), y, "a\nb", style)], title="", x_label="x", y_label="y").width == 960


def test_ticks_are_round():
    assert ticks((78, 0), 8) == [0, 10, 20, 30, 40, 50, 60, 70]
    assert ticks((0, 2), 8, whole=True) == [0, 1, 2]


def test_the_terminal_picture(monkeypatch):
    values = np.zeros((4, 60))
    values[:2, :2] = values[2, 3] = 1
    assert terminal.draw(values, columns=80, colour=False) == "@@\n   +"
    assert max(map(len, terminal.draw(np.ones((30, 300)), columns=40, colour=False).splitlines())) == 40
    monkeypatch.setenv("COLORTERM", "truecolor")
    lines = terminal.draw(values, columns=80, colour=True).splitlines()
    assert [line.count("▀") for line in lines] == [60, 60]
    assert lines[0].startswith("\x1b[38;2;255;246;200;48;2;255;246;200m")


def test_scanned_text_cannot_steer_the_terminal():
    assert terminal.printable("é\x1b[2J\n") == "é\\x1b[2J\\n"
