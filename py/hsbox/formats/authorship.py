"""Telling a file that hsbox wrote, and may write again, from one of the user's."""

import re
from pathlib import Path

from hsbox.errors import InputError
from hsbox.formats.cubes import open_variables
from hsbox.formats.variables import VERSION_NAME

_START_BYTES = 4096
_MAX_PDF_BYTES = 256 * 2**20

# What the start of each kind of result holds. A table has no place for a mark, so its header serves.
_MARKS = {
    ".png": rf"tEXt{VERSION_NAME}\0",
    ".json": rf'"{VERSION_NAME}":|^\{{\s+"calibration": .*\s+"route": ',
    ".html": r'<meta name="generator" content="hsbox">',
    ".csv": r"^wavelength_nm( \(absorbance\),|,(simulated )?absorbance at |,.*_y\d+,supported\r\n)"
    r"|^wavelengths_nm,intensity,reference,absorbance\r\n",
}


def is_result(path: Path) -> bool:
    """Whether hsbox wrote this file and can make it again. A mask calibration takes hours, so it is no result."""
    ending = path.suffix.lower()
    if not path.is_file():
        return False
    if ending == ".pdf":
        return path.stat().st_size <= _MAX_PDF_BYTES and b"/Creator (hsbox)" in path.read_bytes()
    if ending in _MARKS:
        with path.open("rb") as file:
            return re.search(_MARKS[ending].encode(), file.read(_START_BYTES)) is not None
    try:
        variables = open_variables(path)
    except InputError:
        return False
    return VERSION_NAME in variables and "calibration" not in variables
