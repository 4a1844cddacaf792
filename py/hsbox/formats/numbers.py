"""Numbers as people type them: decimal commas, thousands marks, percentages and words for "missing"."""

import math
import re
from collections.abc import Sequence

_MISSING = frozenset({"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "(null)", "null", "none", "na", "n/a", "#n/a"})
_SPACES = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_OTHER_MARK = {".": ",", ",": "."}
_NOT_FINITE = re.compile(r"[-+]?(nan(\(ind\))?|inf(inity)?)", re.IGNORECASE)


def _pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER_MARK[mark]}{_SPACES}]\d{{3}})+"
    digits = rf"(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)"
    return re.compile(rf"[-+\N{{MINUS SIGN}}]?{digits}(?:[eE][-+]?\d+)?\s?%?")


_PATTERNS = {mark: _pattern(mark) for mark in ".,"}
_TO_PYTHON = {
    mark: str.maketrans({mark: ".", "\N{MINUS SIGN}": "-"} | dict.fromkeys(other + _SPACES + "%", ""))
    for mark, other in _OTHER_MARK.items()
}


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    """Whether `cell` is a number under either decimal mark. NaN counts as one."""
    return any(pattern.fullmatch(cell) for pattern in (*_PATTERNS.values(), _NOT_FINITE))


def parse_number(cell: str, mark: str) -> float | None:
    """Return the value of `cell` with `mark` as the decimal mark: NaN if it is missing, None if it is no number."""
    if _PATTERNS[mark].fullmatch(cell):
        return float(cell.translate(_TO_PYTHON[mark])) / (100 if cell.endswith("%") else 1)
    return math.nan if is_missing(cell) or _NOT_FINITE.fullmatch(cell) else None


def decimal_mark(cells: Sequence[str]) -> tuple[str | None, int | None]:
    """Return the decimal mark that some cell proves, or else None and the first cell that depends on the mark.

    "0,5" and "1,234.5" prove one. "1,234" is a fraction in Berlin and over a thousand in Boston.
    """
    doubtful = None
    for index, cell in enumerate(cells):
        if "." in cell or "," in cell:
            marks = [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0], None
            if marks and doubtful is None:
                doubtful = index
    return None, doubtful
