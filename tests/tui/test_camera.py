from hsbox.errors import SafetyError
from hsbox.station.requests.mask import CalibrateRequest
from tests.support import wait_for
from tests.tui.user import sitting


async def test_preview_calibrate_photograph_and_step_through_bands(station):
    async with sitting() as user:
        user.press("3")
        await user.sees("Exposure", "Clipped", "Not calibrated")
        await user.until(lambda: user.page.picture.values is not None)
        user.press("f")
        await user.sees("Sharpness")
        user.press("c", "down", "enter")
        await user.sees("═ Calibrated", "0001.npz")
        user.press("enter", "enter")
        await user.sees("Run 0001", "512 x 512 pixels", "Spectrum at pixel")
        user.press(".", ".")
        await user.sees("Band 17 of 31: 560 nm")


async def test_the_preview_lets_go_of_the_instrument_on_leaving_and_on_quitting(station):
    async with sitting() as user:
        user.press("3")
        await user.sees("Exposure")
        user.press("2")
        await user.sees("Bed, 200 x 100 mm")
        user.press("3")
        await user.sees("Exposure")
        user.press("q")
        await user.until(lambda: not user.app.is_running)
    wait_for(lambda: station.status().job.state == "stopped")


async def test_the_steps_of_a_real_calibration_are_put_to_the_user(station, tmp_path, monkeypatch):
    heard = []

    def guide(request, job, rig):
        if isinstance(request, CalibrateRequest):
            heard.extend([request.power, job.ask("Cap the lens."), job.ask("Which wavelength is set?", ())])
            raise SafetyError("The light leaks.", "Close the box.")
        return {}

    monkeypatch.setattr("hsbox.station.core.carry_out", guide)
    (table := tmp_path / "power.csv").touch()
    async with sitting(simulation=None) as user:
        user.press("3", "c", "down", "enter", *"nowhere", "enter")
        await user.sees("is not a file")
        user.press(*str(table), "enter")
        await user.sees("Cap the lens.", "► Continue")
        user.press("enter")
        await user.sees("Which wavelength")
        user.press(*"400", "enter")
        await user.sees("The light leaks.", "Close the box.")
    assert heard == [str(table), "continue", "400"]
