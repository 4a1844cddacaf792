"""The button's and the LED's GPIO pins."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hsbox.config import ButtonConfig
from hsbox.errors import DeviceError

# The header's chip number changes with the model and the kernel; its label does not.
_HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")


def gpio_chips() -> list[Path]:
    return sorted(Path("/dev").glob("gpiochip[0-9]*"))


@contextlib.contextmanager
def open_pins(config: ButtonConfig) -> Iterator[tuple[Any, Any]]:
    """gpiozero's button (wired to ground) and LED."""
    with contextlib.ExitStack() as stack:
        try:
            import gpiozero

            factory = stack.enter_context(contextlib.closing(pin_factory()))
            button = stack.enter_context(gpiozero.InputDevice(config.pin, pull_up=True, pin_factory=factory))
            led = stack.enter_context(gpiozero.OutputDevice(config.led_pin, pin_factory=factory))
        except DeviceError:
            raise
        except Exception as error:  # lgpio's and gpiozero's errors share no other base
            raise DeviceError(
                f"Cannot use GPIO {config.pin} and {config.led_pin}: {error}.",
                "Install python3-lgpio, join the gpio group, and give the button and the LED a free pin each.",
            ) from error
        yield button, led


def pin_factory() -> Any:
    """Always lgpio: gpiozero's silent fallbacks do not work on a Pi 5."""
    chip = header_chip()
    from gpiozero.pins.lgpio import LGPIOFactory

    return LGPIOFactory(chip=chip)


def header_chip() -> int:
    """The number of the GPIO chip behind the 40-pin header."""
    import lgpio

    for path in gpio_chips():
        number = int(path.name.removeprefix("gpiochip"))
        with contextlib.suppress(lgpio.error):
            handle = lgpio.gpiochip_open(number)
            label = lgpio.gpio_get_chip_info(handle)[3]
            lgpio.gpiochip_close(handle)
            if label in _HEADER_LABELS:
                return number
    raise DeviceError("No Raspberry Pi GPIO header can be opened.", "On a Pi, join the gpio group.")
