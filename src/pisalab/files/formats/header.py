"""Finding the column names, and any descriptions of the columns, among a sheet's first rows."""

from itertools import chain
from statistics import median_high
from typing import Any

from pisalab.files.cells import as_number, is_number, is_word

Row = list[Any]


def find_header(rows: list[Row]) -> int | None:
    """The place of the names: the first row as wide as the data, unless that is a case."""
    later = rows[len(rows) // 2 :] or [[]]
    width, filled = median_high(map(extent, later)), median_high(map(_count, later))
    wide = (i for i, row in enumerate(rows) if extent(row) >= width and 2 * _count(row) >= filled)
    if (i := next(wide, None)) is None:
        return None
    if _is_case(rows[i], rows[i + 1 :]):  # then the row above may name only most of the columns
        above = rows[i - 1] if i else []
        return i - 1 if 2 * sum(map(is_word, above)) > width else None
    is_more_varied = len({*chain(*rows[i + 1 : i + 2])} - {""}) > len({*rows[i]} - {""})
    return i + 1 if is_more_varied and count_descriptions(rows[i + 1 :]) else i  # below headings


def count_descriptions(rows: list[Row]) -> int:
    """How many of the rows below the names hold questions or units, as survey tools add them."""
    for i, row in enumerate(rows[:2]):
        if str(row[0]).startswith('{"ImportId"'):  # Qualtrics
            return i + 1
    return next((i for i, row in enumerate(rows[:3]) if not _describes(row, rows[i + 1 :])), 0)


def extent(row: Row) -> int:
    """The row's length without the empty cells at its end."""
    return next((i for i in range(len(row), 0, -1) if str(row[i - 1]).strip()), 0)


def _count(row: Row) -> int:
    return sum(bool(str(cell).strip()) for cell in row)


def _above_numbers(row: Row, below: list[Row]) -> list[Any]:
    """The row's cells in the columns that hold mostly numbers."""
    columns = [[r[i] for r in below[:9] if i < len(r)] for i in range(len(row))]
    pairs = zip(row, columns)
    return [cell for cell, rest in pairs if sum(map(is_number, rest)) > sum(map(is_word, rest))]


def _is_case(row: Row, below: list[Row]) -> bool:
    """Numbers above numbers are values, unless they are years or number the questions."""
    numbers = [as_number(cell) for cell in row if is_number(cell)]
    if not numbers or not any(map(is_word, row)):
        return bool(numbers)
    years = all(1900 <= number <= 2100 and number.is_integer() for number in numbers)
    counted = len(numbers) > 2 and numbers == list(range(1, len(numbers) + 1))
    return not (years or counted) and len(numbers) > sum(map(is_word, _above_numbers(row, below)))


def _describes(row: Row, below: list[Row]) -> bool:
    """Several different words above numbers, and no value that its column holds again."""
    if any(map(is_number, row)):
        return False
    recurs = any(is_word(a) and a == b for other in below[:20] for a, b in zip(row, other))
    return not recurs and len(set(filter(is_word, _above_numbers(row, below)))) > 1
