"""What CSV files and workbooks share: rows of cells, with the table somewhere among them."""

from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from pisalab.errors import InputError
from pisalab.files.cells import Style, as_text, proven_mark
from pisalab.files.formats.header import Row, count_descriptions, find_header
from pisalab.files.formats.source import Filter, Variable, matches
from pisalab.files.formats.summaries import notes, summaries, without

HEAD = 200  # the rows in which the header, the separator and the decimal mark are looked for


class Sheet:
    """Finds the table between any title and any totals, given the first filled rows by number."""

    def __init__(self, path: Path, head: dict[int, Row], separator: str = "") -> None:
        numbers, rows = list(head), list(head.values())
        if (place := find_header(rows)) is None:
            raise InputError(
                f"{path.name} has no header: there is no row of column names above its data. Add one."
            )
        start = place + 1 + count_descriptions(rows[place + 1 :])
        self.path, self.header, self.first_rows = path, rows[place], rows[start:]
        self.labels = rows[place + 1] if start > place + 1 else []
        self.above = numbers[start - 1]  # the number of the last row above the cases
        self.skipped = numbers[:place] + numbers[place + 1 : start]
        evidence = self.first_rows[: HEAD * 50 // len(self.header)]  # a wide file needs few rows
        self.style = Style(separator, proven_mark(zip_longest(*evidence, fillvalue="")))
        self.reading: dict[str, Any] = {"header row": numbers[place]}

    def cells(self, places: list[int], only: tuple[int, str] | None) -> pd.DataFrame:
        """These columns by place and row number. Rows that ``only`` rules out may be left out."""
        raise NotImplementedError

    def variables(self) -> list[Variable]:
        pairs = zip_longest(self.header, self.labels, fillvalue="")
        return [Variable(_name(name), _name(label), {}) for name, label in pairs if _name(name)]

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        places = {_name(cell): i for i, cell in enumerate(self.header) if _name(cell)}
        wanted, key = [places[name] for name in columns], [places[only[0]]] if only else []
        named = list(places.values())
        margins = named[:15] + named[-5:]  # where a total's label is, and numbers to check it by
        cells = self.cells(sorted({*wanted, *key, *margins}), only and (key[0], only[1]))
        frame = cells.apply(_floats_or_cells)
        if only:
            frame = frame[matches(frame[key[0]], only[1])]
        skipped = self._other_rows(frame)
        frame = without(frame, skipped)[wanted].set_axis(columns, axis=1)
        reading = self.reading | {"rows skipped": sorted(map(int, self.skipped + skipped))}
        frame.attrs = {"style": self.style, "reading": reading}
        return frame

    def _other_rows(self, frame: pd.DataFrame) -> list[int]:
        """Headers that recur where files were stacked, then notes, then totals."""
        header = {i: [self.header[i]] for i in frame}
        found = frame.index[frame.iloc[:, :1].isin(header).all(axis=1)].tolist()
        found = [row for row in found if frame.loc[[row]].isin(header).all(axis=None)]
        found += notes(without(frame, found))
        if {"gender", "mean"} <= {_name(cell).lower() for cell in self.header}:
            return found  # in a table of means, a total is a row like any other
        return found + summaries(without(frame, found), self.style.mark)


def _floats_or_cells(column: pd.Series) -> pd.Series:
    is_typed = pd.api.types.infer_dtype(column) in ("floating", "integer", "mixed-integer-float")
    return column.astype(float if is_typed else object)


def _name(cell: Any) -> str:
    return " ".join(as_text(cell).split())
