"""CSV files: each line is checked for its shape here, and pandas parses the cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from itertools import chain, islice, zip_longest
from pathlib import Path

import charset_normalizer
import pandas as pd

from pisalab.errors import InputError
from pisalab.files.cells import BLANKS, is_number
from pisalab.files.formats.header import Row, extent, find_header
from pisalab.files.formats.sheet import HEAD, Sheet
from pisalab.files.formats.source import Options, check_limit

ENCODINGS = ["utf_8", "utf_16", "cp1254"]  # the last also reads Western European text
SEPARATORS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "bar"}
BATCH = 4_000_000  # cells that are parsed at a time
_AS_TYPED = re.compile(r"0\d|\d{16}|[TtFf]")  # what pandas would make a number or a flag of


class Delimited(Sheet):
    def __init__(self, path: Path, options: Options) -> None:
        self.path, self.encoding = path, options.encoding or _encoding(path)
        self.separator = _separator(path, list(islice(self._lines(), HEAD)))
        lines = self._lines()
        rows = ((n, self._split(n, line, lines)[0]) for n, line in enumerate(lines, 1))
        head = dict(islice(((number, row) for number, row in rows if extent(row)), HEAD))
        super().__init__(path, head, self.separator)
        separator = SEPARATORS.get(self.separator)
        self.reading |= {"encoding": self.encoding.replace("_", "-"), "separator": separator}
        if _has_row_names(self.header, self.first_rows):
            self.header, self.reading["first column"] = ["", *self.header], "row names"

    def cells(self, places: list[int], only: tuple[int, str] | None) -> pd.DataFrame:
        firsts = enumerate(zip_longest(*self.first_rows, fillvalue=""))
        typed = [i for i, cells in firsts if i in places and any(map(_AS_TYPED.match, cells))]
        lines = (item for item in self._body() if not only or self._may_hold(item[1], *only))
        batches = iter(lambda: dict(islice(lines, BATCH // len(self.header))), {})
        frames = [self._parse(batch, places, typed) for batch in batches]
        return pd.concat(frames) if frames else pd.DataFrame(columns=places)

    def _may_hold(self, line: str, place: int, value: str) -> bool:
        near = [line] if '"' in line else line.split(self.separator, place + 1)[place : place + 1]
        return value in "".join(near).upper()

    def _parse(self, lines: dict[int, str], places: list[int], typed: list[int]) -> pd.DataFrame:
        header = self.separator.join(map(str, range(len(self.header))))
        frame = pd.read_csv(
            BytesIO("".join([header, "\n", *lines.values()]).encode()),
            sep=self.separator,
            decimal=self.style.mark,
            usecols=places,
            dtype={str(i): object for i in typed},
            na_values=[*BLANKS, *map(str.upper, BLANKS), "NaN"],
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
        return frame.set_axis(pd.Index(list(lines))).set_axis(places, axis=1)

    def _body(self) -> Iterator[tuple[int, str]]:
        """The filled records below the header, with their row numbers."""
        lines, empty, usual = self._lines(), f'{self.separator}" \t\n', len(self.header) - 1
        for number, line in enumerate(lines, 1):
            check_limit(self.path, "rows", number)
            if line.count(self.separator) != usual or ('"' in line and line.count('"') % 2):
                row, line = self._split(number, line, lines)
                self._check_length(number, row, line)
            if number > self.above and line.lstrip(empty):
                yield number, line

    def _check_length(self, number: int, row: Row, line: str) -> None:
        width = extent(self.header)
        if number > self.above and len(row) > len(self.header) and extent(row) > width:
            raise InputError(
                f"{self.path.name}: row {number} has {extent(row)} cells, and the header names {width}. "
                "Name every column, and quote values that hold the separator."
            )
        is_last = not line.endswith("\n")
        if is_last and 1 < len(row) < width and all(len(r) >= width for r in self.first_rows[:-1]):
            raise InputError(f"{self.path.name} is cut off in row {number}. Get it again.")

    def _split(self, number: int, line: str, lines: Iterator[str]) -> tuple[Row, str]:
        """A record's cells and its text, which takes further lines while a quotation is open."""
        rest = chain([line], lines)
        reader = csv.reader(rest, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            row = next(reader, [])
        except csv.Error:
            problem = f"row {number} has a quotation mark that is not closed or not doubled"
            raise InputError(f"{self.path.name}: {problem}. Mend it.") from None
        if reader.line_num > 1:
            line = self.separator.join('"' + cell.replace('"', '""') + '"' for cell in row) + "\n"
        return row, line

    def _lines(self) -> Iterator[str]:
        with self.path.open(encoding=self.encoding) as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(1 << 24) + file.readline(1 << 20)
    if len(start) % 2:  # in UTF-16, that may be half a line end
        start = start.removesuffix(b"\n")
    guess = charset_normalizer.from_bytes(start, cp_isolation=ENCODINGS, threshold=1).best()
    return guess.encoding if guess else "utf_8"


def _separator(path: Path, lines: list[str]) -> str:
    """The mark that cuts the most lines into equally many cells. One column has none."""
    regularity = {mark: _regularity(lines, mark) for mark in "\t;|,"}
    if any(regularity.values()):
        return max(regularity, key=regularity.__getitem__)
    words = [line.split() for line in lines if line.strip()]
    if not (words and all(row[1:] for row in words) and any(map(is_number, words[-1]))):
        return "\t"
    if any(map(is_number, words[0])):
        raise InputError(
            f"{path.name} is fixed-width text with no header, like the OECD's files before 2015. "
            "Read it with the OECD's SPSS or SAS control file, and bring the .sav or .sas7bdat file."
        )
    raise InputError(f"{path.name} is separated by spaces. Save it with commas or tabs.")


def _regularity(lines: list[str], mark: str) -> int:
    rows = [row for row in csv.reader(lines, delimiter=mark, skipinitialspace=True) if extent(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    is_table = widths.total() == len(rows) or find_header(rows) is not None
    return max(widths.values(), default=0) * is_table


def _has_row_names(header: Row, rows: list[Row]) -> bool:
    """R's write.table() puts a name before each row, and none above that column."""
    longer = all(extent(row) == len(header) + 1 for row in rows)
    return longer and len({row[0] for row in rows}) == len(rows) > 1
