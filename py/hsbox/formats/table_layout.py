"""Finding the table in a text file: its separator, its header and its rows of numbers."""

import csv
import io
import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hsbox.errors import InputError
from hsbox.formats.numbers import is_missing, is_number, parse_number

_SEPARATORS = "\t;|, "  # in order of preference
_TAIL_LINES, _TAIL_CHARACTERS = 15, 20_000  # titles come first, so the end of a file shows its layout best
_UNIT = re.compile(r"\[.*\]|\(.*\)|nm|[uµμ]m|mm|%|counts|a\.?u\.?|-?", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    """A file cut into its parts. The header, if any, and every row of the body have the same width."""

    separator: str
    preamble: list[Row]
    header: list[str]
    body: list[Row]
    text_columns: set[int]


def find_layout(path: Path, text: str) -> Layout:
    """Cut `text` into titles, header and body, or raise an error that names the line at fault."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\0\x1a")
    try:
        separator = _separator(text)
        rows = _split(text, separator)
    except csv.Error as error:
        raise InputError(
            f"{path} is not a table: {error}.", "Look for a quotation mark that is never closed."
        ) from None
    layout = _cut(path, rows, separator)
    if separator == "," and _may_be_decimal_commas(layout):
        if layout.preamble and len(layout.preamble[-1].cells) == 1 and len(layout.body[0].cells) == 2:
            return _cut(path, _split(text, ";"), ";")
        raise InputError(
            f"{path}, line {layout.body[0].line}: the commas could be separators or decimal commas.",
            "Add a header row with one name for each column, or separate the columns with semicolons.",
        )
    return layout


def _split(text: str, separator: str) -> list[Row]:
    if separator == " ":
        text = re.sub(r"[ \t]+", " ", text).replace(" \n", "\n")
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = (Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [row for row in rows if any(row.cells)]


def _separator(text: str) -> str:
    lines = [line for line in text[-_TAIL_CHARACTERS:].split("\n") if re.search(r"\d", line)][-_TAIL_LINES:]
    tail = "\n".join(lines)

    def score(separator: str) -> tuple[int, int]:
        rows = [[is_number(cell) for cell in row.cells if cell] for row in _split(tail, separator)]
        return sum(map(all, rows)), sum(map(sum, rows))

    return max([separator for separator in _SEPARATORS if separator in tail] or ",", key=score)


def _cut(path: Path, rows: list[Row], separator: str) -> Layout:
    while rows and (not any(map(is_number, rows[-1].cells)) or _TOTAL.fullmatch(rows[-1].cells[0])):  # a footer
        rows.pop()
    if not rows:
        raise InputError(f"{path} holds no rows of numbers.", "Check that it is the right file.")
    numbers, texts = _column_kinds(rows)
    start = next(index for index, row in enumerate(rows) if _fits(row, numbers))
    above = rows[:start]
    body = [row for row in rows[start:] if not row.cells[0].startswith("#") or any(map(is_number, row.cells))]
    if len(body) > 1 and _is_numeric_header(body, numbers, texts):
        above.append(body.pop(0))
        names = above.pop().cells
    else:
        names = _take_header(path, above, numbers)
    first = min(_first_used(cells) for cells in [names, *(row.cells for row in body)] if cells)
    width = _width(path, names, body, numbers)
    body = [Row(row.line, _pad(row.cells, width)[first:]) for row in body]
    header = _pad(names, width)[first:] if names else []
    return Layout(separator, above, header, body, {column - first for column in texts})


def _column_kinds(rows: list[Row]) -> tuple[list[int], list[int]]:
    """The columns of numbers and those of text, as most of the last rows have them."""
    kinds = Counter(
        (
            tuple(column for column, cell in enumerate(row.cells) if is_number(cell)),
            tuple(column for column, cell in enumerate(row.cells) if not (is_number(cell) or is_missing(cell))),
        )
        for row in rows[-7:]
    )
    numbers, texts = max(kinds, key=lambda kind: (bool(kind[0]), kinds[kind], len(kind[0]), -len(kind[1])))
    return list(numbers), list(texts)


def _fits(row: Row, numbers: list[int]) -> bool:
    cells = [row.cells[column] for column in numbers if column < len(row.cells)]
    if len(cells) < len(numbers) and not (len(cells) > 1 and all(map(is_number, cells))):
        return False
    return any(map(is_number, cells)) and all(is_number(cell) or is_missing(cell) for cell in cells)


def _is_numeric_header(body: list[Row], numbers: list[int], texts: list[int]) -> bool:
    """Whether the first row names the columns with numbers: `name,400,410,...` or an index's `,0,1,...`."""
    cells = body[0].cells
    values = _rough_values(cells[numbers[0] :])
    if len(values) < 2 or not _in_order(values):
        return False
    if not texts:
        return not cells[numbers[0]] and values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    below = _rough_values([cell for row in body[1:8] for cell in row.cells[numbers[0] :]])
    return texts[0] < numbers[0] and max(below, default=0) < max(values) / 2


def _rough_values(cells: list[str]) -> list[float]:
    values = (parse_number(cell.replace(",", "."), ".") for cell in cells)
    return [value for value in values if value is not None and not math.isnan(value)]


def _in_order(values: list[float]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def _take_header(path: Path, above: list[Row], numbers: list[int]) -> list[str]:
    """Remove the header from the end of `above` and return it, with a row of units merged in."""

    def names_columns(row: Row) -> bool:
        if len(row.cells) <= numbers[-1]:
            return False
        unnamed = [column for column in numbers if not row.cells[column]]  # an index, at one end or the other
        return not unnamed or (unnamed == numbers[:1] and len(numbers) > 1) or len(unnamed) == 1 < len(numbers) - 1

    if not above:
        return []
    line, names = above[-1]
    under_header = len(above) > 1 and names_columns(above[-2]) and not any(map(is_number, above[-2].cells))
    if under_header and all(map(_UNIT.fullmatch, names)) and (len(numbers) > 1 or names[0][:1] in "[("):
        units, names = above.pop().cells, above.pop().cells
        return [f"{name} [{unit.strip('[]()')}]" for name, unit in zip(names, _pad(units, len(names)), strict=False)]
    if not names_columns(above[-1]):
        return []
    cells = [names[column] for column in numbers]
    wrong = [cell for cell in cells if not (is_number(cell) or is_missing(cell))]
    like_data = len(wrong) == 1 and (is_number(cells[0]) or not _in_order(_rough_values(cells)))
    if wrong and (like_data or (under_header and any(map(is_number, cells)))):  # a first row with a typing error
        raise not_a_number(path, line, wrong[0])
    above.pop()
    if names[0] == "#" and len(names) > numbers[-1] + 1:  # as numpy.savetxt writes a header
        return names[1:]
    return [names[0].lstrip("# "), *names[1:]]


def _width(path: Path, names: list[str], body: list[Row], numbers: list[int]) -> int:
    usual = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    allowed = max(usual, len(names))
    for line, cells in body:
        if len(cells) <= numbers[-1] or any(map(is_number, cells[allowed:])):
            raise InputError(
                f"{path}, line {line}: found {len(cells)} cells where the other rows have {usual}.",
                "Complete or delete that line. If it is the last, the file may have been cut short.",
            )
    return min(allowed, max(len(cells) - _first_used(cells[::-1]) for cells in [names, *(row.cells for row in body)]))


def _may_be_decimal_commas(layout: Layout) -> bool:
    """Whether `400,5` could be one number: all cells are whole, and no header vouches for the columns."""
    width = len(layout.body[0].cells)
    named = sum(map(bool, layout.preamble[-1].cells)) if layout.preamble else 0
    if layout.header or layout.text_columns or not (width == 2 or width / 2 <= named < width):
        return False
    return all(row.cells[-1].isdigit() and not re.search("[.,]", "".join(row.cells)) for row in layout.body)


def _first_used(cells: list[str]) -> int:
    return next((column for column, cell in enumerate(cells) if cell), 0)


def _pad(cells: list[str], width: int) -> list[str]:
    return (cells + [""] * (width - len(cells)))[:width]


def not_a_number(path: Path, line: int, cell: str) -> InputError:
    return InputError(
        f"{path}, line {line}: {cell[:40]!r} is not a number like the others in its column.",
        "Correct or delete that line, and use one decimal mark throughout.",
    )
