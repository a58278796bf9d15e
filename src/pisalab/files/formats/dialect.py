"""Guessing how a CSV file was written: its encoding, and what separates its cells."""

import csv
from collections import Counter
from pathlib import Path

import charset_normalizer

from pisalab.errors import InputError
from pisalab.files.cells import is_number
from pisalab.files.formats.header import extent, find_header

ENCODINGS = ["utf_8", "utf_16", "cp1254"]  # the last also reads Western European text
BYTES_FOR_ENCODING = 16 * 2**20
MAX_LINE_BYTES = 2**20

#: The first wins a tie. The comma comes last, since it may be the decimal mark.
SEPARATOR_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma"}


def guess_encoding(path: Path) -> str:
    """The one of `ENCODINGS` that fits the start of the file best."""
    with path.open("rb") as file:
        start = file.read(BYTES_FOR_ENCODING)
        start += file.readline(MAX_LINE_BYTES)  # so that no character is cut in two
    if len(start) % 2 == 1:  # in UTF-16, that may be half a line end
        start = start.removesuffix(b"\n")
    guess = charset_normalizer.from_bytes(start, cp_isolation=ENCODINGS, threshold=1).best()
    return guess.encoding if guess else "utf_8"


def guess_separator(path: Path, lines: list[str]) -> str:
    r"""The character that cuts the most of these lines into equally many cells.

    >>> guess_separator(Path("marks.csv"), ["name;mark\n", "Ada;1,5\n"])
    ';'
    """
    regular_rows = {
        separator: _count_regular_rows(lines, separator) for separator in SEPARATOR_NAMES
    }
    best = max(regular_rows, key=lambda separator: regular_rows[separator])
    if regular_rows[best] > 0:
        return best
    _refuse_columns_between_spaces(path, lines)
    return "\t"  # there is a single column, which a tab leaves whole


def _count_regular_rows(lines: list[str], separator: str) -> int:
    """How many rows have the commonest number of cells, or 0 if this separator gives no table."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [row for row in reader if extent(row) > 0]
    rows_of_width = Counter(len(row) for row in rows if len(row) > 1)
    if not rows_of_width:
        return 0
    splits_every_row = rows_of_width.total() == len(rows)
    if not splits_every_row and find_header(rows) is None:
        return 0
    return max(rows_of_width.values())


def _refuse_columns_between_spaces(path: Path, lines: list[str]) -> None:
    """Refuse lines that all have several words, and end in a row with a number."""
    rows = [line.split() for line in lines if line.strip()]
    if not rows or any(len(row) == 1 for row in rows):
        return
    if not any(map(is_number, rows[-1])):
        return
    if any(map(is_number, rows[0])):
        raise InputError(
            f"{path.name} is fixed-width text with no header, like the OECD's files before 2015. "
            "Read it with the OECD's SPSS or SAS control file, and bring the .sav or .sas7bdat file."
        )
    raise InputError(f"{path.name} is separated by spaces. Save it with commas or tabs.")
