"""What a user says about a cube file that the file itself leaves open."""

from dataclasses import dataclass

from hsbox.errors import InputError

WAVELENGTH_UNITS = ("nm", "um", "cm-1")
VALUE_KINDS = ("intensity", "transmission", "absorbance")


@dataclass(frozen=True)
class CubeOptions:
    """Each field, when given, overrides the file.

    Attributes:
        axes: the stored order of rows, columns and bands, such as "rcb" or "brc".
        variable: which array to read, where a file holds several.
        wavelengths: "900:1700" for even steps, a list such as "450,550,650", or a table or spectrum file.
        wavelength_unit: one of `WAVELENGTH_UNITS`.
        values: one of `VALUE_KINDS`. Absorbance A is read as the transmission 10^-A.
        step_mm: the distance between pixels.
    """

    axes: str | None = None
    variable: str | None = None
    wavelengths: str | None = None
    wavelength_unit: str | None = None
    values: str | None = None
    step_mm: float | None = None

    def __post_init__(self) -> None:
        if self.axes is not None and sorted(self.axes.lower()) != ["b", "c", "r"]:
            raise InputError(
                f"{self.axes!r} is not an order of axes.", "Give r (rows), c (columns) and b (bands) once each: rcb."
            )
        for given, known in ((self.wavelength_unit, WAVELENGTH_UNITS), (self.values, VALUE_KINDS)):
            if given is not None and given not in known:
                raise InputError(f"{given!r} is not a choice.", f"Give one of: {', '.join(known)}.")
