"""From an empty home to a picture, and what can go wrong on the way."""

import asyncio
import threading

import msgspec
import numpy as np
import pytest

from hsbox.config import Home
from hsbox.runs.folder import RunStore
from hsbox.sim.grbl.machine import Machine
from hsbox.sim.grbl.plotter import VirtualPlotter
from hsbox.station.messages import Start
from hsbox.station.requests.layers import Jog
from tests.station.kit import SCAN
from tests.support import PATIENCE_S
from tests.tui.user import SAMPLE, sitting

SLOW = msgspec.structs.replace(SAMPLE, speed=8.0)


def last_run(home):
    return RunStore(Home(home).runs).find("last")


def drawn_points(user):
    values = getattr(getattr(user.page, "picture", None), "values", None)
    return 0 if values is None else int(np.isfinite(values).sum())


async def test_mark_a_region_store_it_and_scan_it(station, home):
    async with sitting() as user:
        user.press("enter")
        await user.sees("Bed, 200 x 100 mm", "1,404", " min")
        user.press("g")
        await user.sees("Head    0, 0 mm")
        user.press("left", "+", "right", "right", "down", "a")  # the edge stops the first
        await user.sees("a Corner  10, 5 mm")
        user.press("+", "right", "right")
        await user.sees("Head    30, 5 mm")
        user.press("down", "b", "s", "p", "p", "l")
        await user.sees("20 x 10 mm", "1.5 mm", "fast", "x the noise", "Spectrum (counts)")
        user.press("t")
        await user.sees("Head    10, 5 mm", "Lamp      off")
        user.press("w")
        await user.sees("The button now scans 20 x 10 mm")
        preset = Home(home).load_config().preset
        assert (preset.origin_mm, preset.size_mm, preset.step_mm, preset.profile) == ((10, 5), (20, 10), 1.5, "fast")
        user.press("enter", "y")
        await user.sees("91 points in", "Run 0001", "SIMULATED")
        await user.until(lambda: drawn_points(user) == 91)
        assert last_run(home).record.settings["raster"]["origin_mm"] == [10, 5]
        user.press("enter")
        await user.sees("Spectrum at", "20 x 10 mm at 1.5 mm")


async def test_a_held_enter_starts_no_scan_and_bad_regions_are_explained(station, home):
    async with sitting() as user:
        user.press(*["enter"] * 7, "e", *"900", "down", *"900", "enter")
        await user.sees("810,000 points", "250,000")
        user.press(*"20,5", "enter")
        await user.sees("900 x 20.5 mm")
        user.press("enter", "y")
        await user.sees("Problem", "outside", "Make it smaller")
        assert RunStore(Home(home).runs).list()[0] == []


async def test_a_scan_from_elsewhere_shows_pauses_outlives_the_screen_and_resumes(station, home):
    async with sitting(simulation=None) as user:
        station.obey(Start(msgspec.structs.replace(SCAN, size_mm=(66.0, 20.0)), SLOW))
        await user.until(lambda: drawn_points(user) > 0)
        await user.sees("Simulated scan:", " left", "SIMULATED")
        user.press("p")
        await user.sees("Paused")
        await user.until(lambda: drawn_points(user) == station.status().job.progress.done)
        before = drawn_points(user)
        user.press("p")
        await user.until(lambda: drawn_points(user) > before)
        user.press("q")
        await user.until(lambda: not user.app.is_running)
    assert station.status().job.state == "running"
    async with sitting() as user:
        await user.sees("Run 0001", "Scanning")
        user.press("space")
        await user.sees("Press r to resume")
        user.press("1")
        await user.sees("► Resume run 0001")
        user.press("enter", "y")
        await user.sees("Writing found", "1,320 points in")
    assert last_run(home).state == "complete"


@pytest.mark.parametrize("keys", ["3 space", "4 ? space", "5 enter f9"])
async def test_the_stop_key_works_on_any_screen_and_in_any_dialog(station, home, keys):
    Home(home).update_config({"plotter": {"trace_mm_per_min": 10}})
    station.obey(Start(Jog(to_mm=(100.0, 0.0), trace_mm=(90.0, 90.0)), SLOW))
    async with sitting() as user:
        await user.sees("Simulated jog:", "Tracing")
        user.press(*keys.split())
        await user.until(lambda: station.status().job.state == "stopped")


async def test_a_held_arrow_does_not_send_the_head_far_ahead(station):
    async with sitting() as user:
        user.press("2")
        await user.sees("Head    199, 1 mm")
        user.page.action_stride(2)
        for _ in range(15):
            user.page.action_nudge(-1, 0)
        await user.until(lambda: not user.page.jogger.busy)
        await user.sees("Head    179, 1 mm")


async def test_a_plotter_with_no_switches_asks_and_scans_from_where_the_head_is(station, home, monkeypatch):
    monkeypatch.setattr(
        "hsbox.station.virtual.VirtualPlotter", lambda clock: VirtualPlotter(clock, Machine(homing=False))
    )
    Home(home).update_config({"preset": {"size_mm": (8, 6), "origin_mm": (50, 50), "profile": "fast"}})
    async with sitting() as user:
        user.press("2", "right", "right")
        await user.sees("no switches", "a Corner  2, 0 mm")
        user.press("enter", "y")
        await user.sees("Question", "► No")
        user.press("escape")
        await user.sees_no("Question")
        await user.sees("waits for an answer")
        user.press("f2", "y")
        await user.sees("Did the head clear")
        user.press("y")
        await user.sees("48 points in")
    assert last_run(home).record.settings["raster"]["origin_mm"] == pytest.approx([2, 0], abs=0.02)


async def test_with_no_hardware_home_gives_the_fixes_and_offers_the_virtual_rig(station, monkeypatch):
    monkeypatch.setattr("hsbox.devices.grbl.link.candidate_ports", list)
    monkeypatch.setattr("hsbox.station.inventory.attached_units", list)
    async with sitting(simulation=None) as user:
        await user.sees("missing", "wake button", "ribbon cable", "Free space", "► Try the virtual rig")
        user.press("2", "h")
        await user.sees("Problem", "No plotter is connected")
        user.press("enter", "1", "enter")
        await user.sees("SIMULATED", "A simulated GRBL plotter")


async def test_the_live_spectrum_ends_at_the_limit_for_one_spot_though_a_key_pushes_at_the_edge(station, home):
    Home(home).update_config({"safety": {"max_seconds_on_spot": 5.0}})
    async with sitting() as user:
        user.press("enter")
        await user.sees("Bed, 200 x 100 mm")
        user.press("g")
        await user.sees("Head    0, 0 mm")
        user.press("l")
        await user.until(lambda: user.page.jogger.looking)
        async with asyncio.timeout(PATIENCE_S):
            while user.page.jogger.looking:
                user.press("left")
                await asyncio.sleep(0.5)
        await user.sees("to spare the sample")


@pytest.fixture
def slow_connection(monkeypatch):
    """Jogs that wait for `go_on`, and take no notice of a stop, as opening a real plotter's port does."""
    jogs, go_on = [], threading.Event()

    def jog(request, job, rig):
        jogs.append(request)
        go_on.wait(60)
        place = request.to_mm or (50.0, 50.0)
        return {"position_mm": place, "can_home": True, "travel_mm": (200, 100), "seconds_per_mm_step": 0.2}

    monkeypatch.setattr("hsbox.station.core.carry_out", jog)
    yield jogs, go_on
    go_on.set()


@pytest.mark.parametrize("keys", ["right", "enter y"])
async def test_a_stop_while_the_plotter_connects_cancels_what_was_to_follow(station, slow_connection, keys):
    jogs, go_on = slow_connection
    async with sitting(simulation=None) as user:
        user.press("2", *keys.split())
        await user.until(lambda: jogs)
        user.press("space")
        await user.until(lambda: station.status().job.state == "stopping")
        go_on.set()
        await user.until(lambda: not user.page.jogger.busy)
        assert jogs == [Jog()]
        assert not user.app.jobs.scanning


async def test_keys_typed_ahead_move_the_head_in_their_order(station, slow_connection):
    jogs, go_on = slow_connection
    async with sitting(simulation=None) as user:
        user.press("2", "g", "right", "t", "down")
        await user.until(lambda: jogs)
        go_on.set()
        await user.until(lambda: not user.page.jogger.busy)
    assert jogs[1:] == [Jog(to_mm=(0, 0)), Jog(by_mm=(1, 0)), Jog(to_mm=(0, 0), trace_mm=(78, 18)), Jog(by_mm=(0, 1))]


async def test_after_a_change_of_rig_the_menu_shows_the_offer_that_enter_takes(monkeypatch):
    monkeypatch.setattr("hsbox.station.inventory.attached_devices", lambda config: [])
    async with sitting() as user:
        user.press("down")
        await user.sees("► Photograph")
        user.press("v")
        await user.sees("New jobs use the real hardware")
        assert f"► {user.page.menu.item.title}" in user.text
