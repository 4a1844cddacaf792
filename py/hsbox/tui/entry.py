"""Typed values, checked against the limits that the config and the requests declare."""

import math
from dataclasses import dataclass

from msgspec import inspect

from hsbox.errors import InputError
from hsbox.formats.numbers import decimal_mark, parse_number


@dataclass(frozen=True)
class Field:
    """One line of a form. `kind` is a msgspec type: a number with its limits, or else free text."""

    label: str
    value: str | float
    kind: inspect.Type | None = None

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else f"{self.value:.10g}"

    @property
    def limits(self) -> str:
        kind = self.kind
        if not isinstance(kind, inspect.FloatType | inspect.IntType):
            return ""
        least = f"over {kind.gt:g}, up" if kind.gt is not None else f"{kind.ge:g}"
        return f"{least} to {kind.le:g}"

    def read(self, typed: str) -> str | float:
        kind, typed = self.kind, typed.strip()
        if not isinstance(kind, inspect.FloatType | inspect.IntType):
            return typed
        mark, doubtful = decimal_mark([typed])
        if doubtful is not None and "," in typed:
            raise InputError(f"{self.label}: the comma in {typed} could mean two things.", "Use a point, or no mark.")
        number = parse_number(typed, mark or ".")
        whole = isinstance(kind, inspect.IntType)
        if number is None or not math.isfinite(number) or typed.endswith("%") or (whole and number % 1):
            raise InputError(f"{self.label} must be a {'whole ' * whole}number.", f"It may be {self.limits}.")
        too_low = (kind.gt is not None and number <= kind.gt) or (kind.ge is not None and number < kind.ge)
        if too_low or (kind.le is not None and number > kind.le):
            raise InputError(f"{self.label} cannot be {number:g}.", f"It may be {self.limits}.")
        return int(number) if whole else number


def field_types(struct: type) -> dict[str, inspect.Type]:
    """The declared type of each field of a msgspec struct."""
    described = inspect.type_info(struct)
    assert isinstance(described, inspect.StructType)
    return {field.name: field.type for field in described.fields}
