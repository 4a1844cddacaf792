"""Browsing runs, and looking at one closely."""

import shutil

import numpy as np
import pytest

from hsbox.errors import InputError
from hsbox.loading import load_cube
from hsbox.runs.folder import Run
from tests.station.sticks import Sticks
from tests.tui.user import sitting


def picture_text(user):
    return [strip.text for strip in map(user.page.gallery.pictures[0].render_line, range(8))]


async def test_name_export_and_delete(run, station, tmp_path, monkeypatch):
    sticks = Sticks(tmp_path, monkeypatch)
    async with sitting() as user:
        user.press("4")
        await user.sees("24 x 14 mm", "Writing found", "Run 0001")
        user.press("n", *"[b]q", "space", *"2", "enter")
        await user.sees("Run 0001: [b]q 2")
        assert Run(run.path).record.name == "[b]q 2"
        user.press("u")
        await user.sees("No USB stick", "FAT32")
        sticks.insert()
        user.press("enter", "u")
        await user.sees("Run 0001 is on FIELD")
        assert (sticks.top / "hsbox" / "0001" / "report.html").is_file()
        assert not sticks.mounted
        user.press("enter", "1")
        await user.sees("■ found    FIELD")
        user.press("4", "d", "enter", "d")  # Enter alone says no
        await user.sees("for good?")
        assert run.path.exists()
        user.press("y")
        await user.sees("There are no runs yet")
        assert not run.path.exists()


@pytest.mark.parametrize(("term", "size"), [("linux", (80, 24)), ("xterm-256color", (100, 30))])
async def test_the_viewer(run, monkeypatch, term, size):
    monkeypatch.setenv("TERM", term)
    cube = load_cube(run.path).values
    async with sitting(size=size) as user:
        user.press("4")
        await user.sees("Run 0001")
        user.press("enter")
        await user.sees("Spectrum at 12.5, 7.5 mm", "Contrast")
        user.press("right", "up", "up")
        await user.sees("Spectrum at 13.5, 5.5 mm")
        assert user.page.plot.graph.values == cube[5, 13].tolist()
        before = picture_text(user), user.text
        user.press("f", "r", "+", "left")  # the cursor stays on its point, and left is now down
        await user.sees("Spectrum at 13.5, 6.5 mm", "Zoom 2 x")
        assert (picture_text(user), user.text) != before
        user.press(".", "<", "<", "<", ".")
        await user.sees("Band 2 of")
        user.press("g")
        await user.sees("Histogram")
        user.press("g")
        await user.sees("Bands that the paper selects")
        assert user.page.plot.graph.marked
        user.press("r", "c")
        await user.sees("Our method", "The paper's method")
        user.press("escape", "escape")
        await user.sees("1 of 1")


async def test_enhance_and_separate_show_the_measurement_too_and_are_stored(run):
    async with sitting(size=(100, 30)) as user:
        user.app.go("viewer", run)
        user.press("e")
        await user.sees("Measured", "Enhanced (inferred")
        assert np.array_equal(user.page.gallery.pictures[1].values, np.load(run.path / "enhanced" / "enhanced.npy"))
        user.press("s")
        await user.sees("Measured", "Layer 1 (inferred", "Layer 2 (inferred")
        assert (run.path / "separated" / "layer2.npy").is_file()


async def test_the_picture_comes_back_when_enhancing_fails(run, monkeypatch):
    def refuse(study, split):
        raise InputError("The step is too coarse.", "Scan again.")

    monkeypatch.setattr("hsbox.tui.study.ScanStudy.inference", refuse)
    async with sitting() as user:
        user.app.go("viewer", run)
        user.page.action_mode("enhance")
        await user.sees("too coarse")
        await user.until(lambda: not user.page._worker.busy)
        assert user.page.gallery.pictures[0].values is not None


async def test_a_qr_code_is_shown_as_text_that_the_console_can_draw(run):
    run.update(
        name="Škoda 日本", results=run.record.results | {"qr_text": "[red]open\x1b[2J " + "sesame " * 200 + "END"}
    )
    async with sitting() as user:
        user.press("4")
        await user.sees("Skoda ????", "[red]open[2J sesame")
        user.press("enter")
        await user.sees("QR code", "Spectrum at")
        user.press("i")
        await user.sees("Scroll")
        user.press(*["down"] * 12)
        await user.sees("END")


async def test_many_runs_and_damaged_ones(run):
    for number in range(2, 501):
        (folder := run.path.with_name(f"{number:04d}")).mkdir()
        shutil.copy(run.path / "run.json", folder)
    run.path.with_name("0007").joinpath("run.json").write_text("{")
    async with sitting() as user:
        user.press("4")
        await user.sees("► 0500", "1 of 499", "1 not listed", "has no picture")
        user.press("enter")
        await user.sees("Problem", "holds no points")
        user.press("enter", "escape", "end")
        await user.sees("► 0001", "Run 0001")
