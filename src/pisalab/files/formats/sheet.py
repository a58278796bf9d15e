"""What CSV files and workbooks share: rows of cells, with the table somewhere among them.

A row's *number* counts from 1, as in a spreadsheet. A *position* counts from 0, as in a list.
"""

from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from pisalab.errors import InputError
from pisalab.files.cells import Style, as_text, proven_mark
from pisalab.files.formats.header import Row, count_descriptions, find_header
from pisalab.files.formats.source import Filter, Variable, matches
from pisalab.files.formats.summaries import footnote_rows, maximum_marks_rows, summary_rows, without

HEAD_ROWS = 200  # the rows in which the header, the separator and the decimal mark are looked for
CELLS_FOR_DECIMAL_MARK = 10_000  # so a wide file needs few of those rows

# These columns are read whether or not they are asked for, since they hold the label of any total
# and numbers to check it by.
LEFT_COLUMNS = 15
RIGHT_COLUMNS = 5

PositionFilter = tuple[int, str] | None  # a `Filter` whose column is given by its position


class Sheet:
    """Finds the table between any title and any totals. A subclass supplies the `cells`.

    ``head`` holds the first filled rows by their number.
    """

    def __init__(self, path: Path, head: dict[int, Row], separator: str = "") -> None:
        numbers = list(head)
        rows = list(head.values())
        header = find_header(rows)
        if header is None:
            raise InputError(
                f"{path.name} has no header: there is no row of column names above its data. Add one."
            )
        descriptions = count_descriptions(rows[header + 1 :])
        first_case = header + 1 + descriptions

        self.path = path
        self.header = rows[header]
        self.labels = rows[header + 1] if descriptions else []
        self.first_cases = rows[first_case:]
        self.last_header_number = numbers[first_case - 1]  # the cases are the rows below it
        self.title_numbers = numbers[:header]
        self.description_numbers = numbers[header + 1 : first_case]
        self.style = Style(separator, self._proven_mark())
        self.reading: dict[str, Any] = {"header row": numbers[header]}

    def cells(self, positions: list[int], only: PositionFilter) -> pd.DataFrame:
        """These columns by position and row number. Rows that fail the filter may be left out."""
        raise NotImplementedError

    def variables(self) -> list[Variable]:
        """The columns that have a name, labelled by any row of descriptions below the names."""
        variables = []
        for name, label in zip_longest(self.header, self.labels, fillvalue=""):
            if _tidy(name):
                variables.append(Variable(_tidy(name), _tidy(label), {}))
        return variables

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        """These columns, for the cases that pass the filter. ``attrs`` lists the skipped rows."""
        position_of = self._positions()
        wanted = [position_of[name] for name in columns]
        named = list(position_of.values())
        needed = {*wanted, *named[:LEFT_COLUMNS], *named[-RIGHT_COLUMNS:]}
        if only:
            filter_name, value = only
            position = position_of[filter_name]
            frame = self._typed_cells(needed | {position}, (position, value))
            frame = frame[matches(frame[position], value)]
        else:
            frame = self._typed_cells(needed, None)

        not_cases = self._rows_that_are_no_cases(frame)
        frame = without(frame, not_cases)[wanted].set_axis(columns, axis=1)
        skipped = self.title_numbers + self.description_numbers + not_cases
        reading = self.reading | {"rows skipped": sorted(map(int, skipped))}
        frame.attrs = {"style": self.style, "reading": reading}
        return frame

    def _proven_mark(self) -> str:
        """The decimal mark that the first cases prove, if they do."""
        row_count = CELLS_FOR_DECIMAL_MARK // len(self.header)
        columns = zip_longest(*self.first_cases[:row_count], fillvalue="")
        return proven_mark(columns)

    def _positions(self) -> dict[str, int]:
        """The position of each column that has a name."""
        names = map(_tidy, self.header)
        return {name: position for position, name in enumerate(names) if name}

    def _typed_cells(self, positions: set[int], only: PositionFilter) -> pd.DataFrame:
        return self.cells(sorted(positions), only).apply(_floats_or_cells)

    def _rows_that_are_no_cases(self, frame: pd.DataFrame) -> list[int]:
        """The numbers of repeated headers, of footnotes, of maximum marks and of totals."""
        numbers = self._repeated_headers(frame)
        numbers += footnote_rows(without(frame, numbers))
        numbers += maximum_marks_rows(without(frame, numbers), self.style.decimal_mark)
        if not self._is_table_of_means():  # in which a total is a row like any other
            numbers += summary_rows(without(frame, numbers), self.style.decimal_mark)
        return numbers

    def _repeated_headers(self, frame: pd.DataFrame) -> list[int]:
        """The numbers of the rows that equal the header, as where files were stacked."""
        header = {position: [self.header[position]] for position in frame}
        # One column is quick to search, and leaves few rows to compare whole.
        starts_alike = frame.iloc[:, :1].isin(header).all(axis=1)
        candidates = frame.index[starts_alike].tolist()
        return [number for number in candidates if frame.loc[[number]].isin(header).all(axis=None)]

    def _is_table_of_means(self) -> bool:
        names = {_tidy(cell).lower() for cell in self.header}
        return "gender" in names and "mean" in names


def _floats_or_cells(column: pd.Series) -> pd.Series:
    """Floats if every cell is stored as a number, and else the cells as they are."""
    if infer_dtype(column) in ("floating", "integer", "mixed-integer-float"):
        return column.astype(float)
    return column.astype(object)


def _tidy(cell: Any) -> str:
    """A name or label with single spaces, on one line."""
    return " ".join(as_text(cell).split())
