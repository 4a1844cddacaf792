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
    assert station.status().job.state in ("stopping", "stopped")
