"""Tables of numbers as people and spreadsheets save them, and CSV that is safe to open in a spreadsheet."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.files import read_text, replacing
from hsbox.formats.numbers import decimal_mark, is_missing, is_number, parse_number
from hsbox.formats.table_layout import Layout, find_layout, not_a_number

MAX_TABLE_BYTES = 16 * 2**20
MAX_TABLE_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """The numbers in a text file.

    Attributes:
        header: the columns' names, or () if the file has none.
        values: (rows, columns); NaN where a cell is empty or its column holds text.
        labels: the first column of text, or ().
        text_columns: the columns that hold text.
        lines: each row's line number in the file, for messages.
        preamble: the rows above the header.
    """

    path: Path
    header: tuple[str, ...]
    values: NDArray[np.float64]
    labels: tuple[str, ...]
    text_columns: tuple[int, ...]
    lines: tuple[int, ...]
    preamble: tuple[tuple[str, ...], ...]

    def find(self, *names: str) -> int | None:
        """The column with the first of `names` that is there, ignoring case, spacing and a unit in brackets."""
        for name in names:
            found = [column for column, title in enumerate(self.header) if _key(title) == _key(name)]
            if len(found) > 1:
                raise InputError(f"{self.path} has {len(found)} columns named {name!r}.", "Rename or delete one.")
            if found:
                return found[0]
        return None

    def column(self, *names: str) -> NDArray[np.float64]:
        """The values of the column that `find` finds, which must hold numbers."""
        column = self.find(*names)
        if column is None:
            has = f"Its columns are: {', '.join(self.header[:12])}." if self.header else "It has no header row."
            raise InputError(f"{self.path} has no column named {names[0]!r}. {has}", "Add or rename that column.")
        if np.isnan(self.values[:, column]).all():
            raise InputError(
                f"{self.path}: the column {self.header[column]!r} holds no numbers.",
                "Write plain numbers, with no unit.",
            )
        return self.values[:, column]

    def header_numbers(self) -> NDArray[np.float64]:
        """The header as numbers, NaN for text: the wavelengths of a `name,400,410,...` table."""
        mark = decimal_mark(self.header)[0] or "."
        return np.array([parse_number(title, mark) for title in self.header], dtype=np.float64)


def read_table(path: Path) -> Table:
    """Read a table whatever its separator, decimal mark, titles and empty rows. Doubt is an error naming the line."""
    path = Path(path)
    text = read_text(path, MAX_TABLE_BYTES)
    if max(map(text.count, ",;|\t\n")) > MAX_TABLE_CELLS:
        raise InputError(f"{path} is over the limit of {MAX_TABLE_CELLS:,} cells.", "Save large arrays as .npy.")
    layout = find_layout(path, text)
    columns = list(zip(*(row.cells for row in layout.body), strict=True))
    texts = [index for index, cells in enumerate(columns) if index in layout.text_columns or _is_notes(cells)]
    numeric = sorted(set(range(len(columns))) - set(texts))
    values = np.full((len(layout.body), len(columns)), np.nan)
    values[:, numeric] = _parse(path, layout, numeric)
    return Table(
        path,
        tuple(layout.header),
        values,
        columns[texts[0]] if texts else (),
        tuple(texts),
        tuple(row.line for row in layout.body),
        tuple(tuple(row.cells) for row in layout.preamble),
    )


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> None:
    """Write CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe; NaN is left empty."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_safe, header))
        writer.writerows(map(_safe, row) for row in rows)


def _safe(cell: str | float | None) -> str:
    if isinstance(cell, str):
        # A spreadsheet set to split at semicolons or tabs starts a new cell there.
        return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[-=+@])", r"\1'", cell)
    return "" if cell is None or math.isnan(cell) else str(cell)


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", re.sub(r"(?<=.)[(\[].*", "", name)).casefold()


def _is_notes(cells: Sequence[str]) -> bool:
    return not any(map(is_number, cells)) and not all(map(is_missing, cells))


def _parse(path: Path, layout: Layout, columns: list[int]) -> NDArray[np.float64]:
    cells = [row.cells[column] for row in layout.body for column in columns]
    mark, doubtful = decimal_mark(cells)
    if doubtful is not None and ("," in cells[doubtful] or layout.separator in ";\t"):
        raise InputError(
            f"{path}, line {layout.body[doubtful // len(columns)].line}: in {cells[doubtful]!r}, "
            "the mark could be a decimal mark or group the thousands.",
            "Save the file with commas between columns, decimal points and no thousands marks.",
        )
    values = _parse_plain(cells) if mark != "," else None
    if values is None:
        parsed = [parse_number(cell, mark or ".") for cell in cells]
        if None in parsed:
            index = parsed.index(None)
            raise not_a_number(path, layout.body[index // len(columns)].line, cells[index])
        values = np.array(parsed, dtype=np.float64)
    values[np.isinf(values)] = np.nan
    return values.reshape(len(layout.body), len(columns))


def _parse_plain(cells: list[str]) -> NDArray[np.float64] | None:
    """The quick way, for a clean file."""
    try:
        return None if "_" in "".join(cells) else np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        return None
