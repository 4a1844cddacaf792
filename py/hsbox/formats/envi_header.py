"""The text of an ENVI header: `key = value` lines, with lists in braces."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.files import read_text
from hsbox.formats.numbers import parse_number

MAX_HEADER_BYTES = 32 * 2**20
_ITEMS_PER_LINE = 8  # GDAL refuses very long lines


class EnviHeader:
    """A header's fields, by lower-case name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.fields: dict[str, tuple[int, str]] = {}  # name: (line, value)
        lines = enumerate(read_text(path, MAX_HEADER_BYTES).splitlines(), 1)
        if not any(line.strip().upper().startswith("ENVI") for _, line in lines):
            raise InputError(
                f"{path} is not an ENVI header: no line starts with the word ENVI.",
                "Export the cube as ENVI, for example with `gdal_translate -of ENVI`.",
            )
        for number, line in lines:
            name, equals, value = line.partition("=")
            if not equals or name.lstrip().startswith((";", "#")):
                continue
            parts = [value.strip()]
            while parts[0].startswith("{") and "}" not in parts[-1]:
                _, more = next(lines, (0, None))
                if more is None:
                    raise self._error(number, "the brace is never closed", "Copy the header again: it is cut short.")
                parts.append("" if more.lstrip().startswith(";") else more)
            self._add(" ".join(name.lower().replace("_", " ").split()), number, "\n".join(parts))

    def __contains__(self, name: str) -> bool:
        return name in self.fields

    def text(self, name: str) -> str:
        """A field's value, or "" if it is absent."""
        return self.fields.get(name, (0, ""))[1]

    def integer(self, name: str, default: int | None = None, least: int = 0) -> int:
        if name not in self and default is None:
            raise InputError(f"{self.path} has no `{name}` line.", "Add it, or export the cube again.")
        value = self.text(name).partition(";")[0].strip() if name in self else str(default)
        if not re.fullmatch(r"[0-9]{1,18}", value) or int(value) < least:
            raise self.wrong(name, f"a whole number from {least} up")
        return int(value)

    def numbers(self, name: str, count: int | None = None) -> NDArray[np.float64]:
        """A list of `count` numbers. The count tells decimal commas from the commas between items."""
        text = self.text(name)
        for separator, mark in ((r"[,;\s]+", "."), (r"\s*;\s*|\s*,\s+|\s+,?", ",")):
            values = [parse_number(item, mark) for item in re.split(separator, text.strip(", \n")) if item]
            if None not in values and count in (None, len(values)):
                return np.array(values, np.float64)
        raise self.wrong(name, {None: "numbers", 1: "a number"}.get(count, f"{count} numbers, one for each band"))

    def wrong(self, name: str, wanted: str) -> InputError:
        line, value = self.fields[name]
        return self._error(line, f"`{name}` is {' '.join(value[:40].split())!r}", f"Correct it to {wanted}.")

    def _add(self, name: str, line: int, value: str) -> None:
        value = (value[1 : value.rindex("}")] if value.startswith("{") else value).strip().strip('"')
        decisive = name in ("samples", "lines", "bands", "data type", "interleave", "byte order", "header offset")
        if decisive and name in self and self.text(name).lower() != value.lower():
            raise self._error(line, f"`{name}` is given a second time, with another value", "Delete the wrong line.")
        self.fields[name] = line, value

    def _error(self, line: int, cause: str, remedy: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}.", remedy)


def header_text(fields: Mapping[str, object]) -> str:
    """Format a header. Lists go in braces."""
    lines = ["ENVI"]
    for name, value in fields.items():
        if isinstance(value, list):
            rows = (value[first : first + _ITEMS_PER_LINE] for first in range(0, len(value), _ITEMS_PER_LINE))
            value = "{" + ",\n ".join(", ".join(map(str, row)) for row in rows) + "}"
        lines.append(f"{name} = {value}")
    return "\n".join(lines) + "\n"
