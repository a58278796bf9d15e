"""Finding the column names, and any descriptions of the columns, among a sheet's first rows.

From the top, a sheet may hold a title, headings over groups of columns, the column names, rows
that describe the columns, and then the cases. Only the names and the cases are always there.
"""

from statistics import median_high
from typing import Any

from pisalab.files.cells import as_number, is_number, is_word

Row = list[Any]

MAX_DESCRIPTIONS = 2  # rows of questions or units between the names and the cases
ROWS_FOR_TYPE = 9  # the rows that show whether a column holds numbers
ROWS_FOR_REPEATS = 20  # the rows in which a category is expected to occur a second time
FIRST_YEAR = 1900
LAST_YEAR = 2100
QUALTRICS_MARK = '{"ImportId"'  # starts the last row above the cases in that tool's exports


def find_header(rows: list[Row]) -> int | None:
    """The position of the column names among the rows, or None if there are no names.

    They are the first row that is as wide as the data, unless that is a case or holds headings.

    >>> find_header([["Results of 2015"], ["name", "score"], ["Ada", "71"], ["Bo", "64"]])
    1
    """
    typical_rows = rows[len(rows) // 2 :] or [[]]  # the lower half is clear of any title
    width = median_high(map(extent, typical_rows))
    filled = median_high(map(_count_filled, typical_rows))
    position = _first_full_row(rows, width, filled)
    if position is None:
        return None
    row = rows[position]
    below = rows[position + 1 :]
    if _is_case(row, below):
        # The row above is still the header if it names most of the columns.
        if position > 0 and _count_words(rows[position - 1]) > width / 2:
            return position - 1
        return None
    if _is_group_headings(row, below):
        return position + 1
    return position


def count_descriptions(rows: list[Row]) -> int:
    """How many of the rows below the names hold questions or units, as survey tools add them."""
    for position, row in enumerate(rows[:MAX_DESCRIPTIONS]):
        if str(row[0]).startswith(QUALTRICS_MARK):
            return position + 1
    for position, row in enumerate(rows[: MAX_DESCRIPTIONS + 1]):
        if not _is_description(row, rows[position + 1 :]):
            return position
    return 0  # so many rows of words are cases


def extent(row: Row) -> int:
    """The row's length without the empty cells at its end.

    >>> extent(["a", "", "c", " ", ""])
    3
    """
    length = len(row)
    while length > 0 and not str(row[length - 1]).strip():
        length -= 1
    return length


def _first_full_row(rows: list[Row], width: int, filled: int) -> int | None:
    """The position of the first row that has this width, and half of this many filled cells."""
    for position, row in enumerate(rows):
        if extent(row) >= width and _count_filled(row) >= filled / 2:
            return position
    return None


def _is_case(row: Row, below: list[Row]) -> bool:
    """Whether the row holds values. Numbers do, unless they are years or number the questions."""
    numbers = [as_number(cell) for cell in row if is_number(cell)]
    if not numbers:
        return False
    if not any(map(is_word, row)):
        return True
    are_years = all(FIRST_YEAR <= number <= LAST_YEAR and number.is_integer() for number in numbers)
    are_question_numbers = len(numbers) > 2 and numbers == list(range(1, len(numbers) + 1))
    if are_years or are_question_numbers:
        return False
    return len(numbers) > _count_words(_cells_above_numbers(row, below))


def _is_group_headings(row: Row, below: list[Row]) -> bool:
    """Whether the row heads groups of columns: the next one has more different cells, and words."""
    if not below or _count_distinct(below[0]) <= _count_distinct(row):
        return False
    return count_descriptions(below) > 0


def _is_description(row: Row, below: list[Row]) -> bool:
    """Whether the row has several different words above numbers, and nothing that a case has."""
    if any(map(is_number, row)):
        return False
    if any(_share_a_word(row, other) for other in below[:ROWS_FOR_REPEATS]):
        return False
    words = {cell for cell in _cells_above_numbers(row, below) if is_word(cell)}
    return len(words) > 1


def _share_a_word(row: Row, other: Row) -> bool:
    """Whether two rows have the same word in some column, as cases of one category do."""
    return any(cell == other_cell and is_word(cell) for cell, other_cell in zip(row, other))


def _cells_above_numbers(row: Row, below: list[Row]) -> list[Any]:
    """The row's cells in the columns that hold mostly numbers."""
    cells = []
    for position, cell in enumerate(row):
        column = [other[position] for other in below[:ROWS_FOR_TYPE] if position < len(other)]
        if _count_numbers(column) > _count_words(column):
            cells.append(cell)
    return cells


def _count_filled(cells: Row) -> int:
    texts = [str(cell).strip() for cell in cells]
    return len(texts) - texts.count("")


def _count_distinct(cells: Row) -> int:
    return len(set(cells) - {""})


def _count_numbers(cells: Row) -> int:
    return sum(map(is_number, cells))


def _count_words(cells: Row) -> int:
    return sum(map(is_word, cells))
