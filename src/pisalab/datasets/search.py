"""Finding variables by a word of their names or labels."""

from collections.abc import Iterable

import pandas as pd

from pisalab.datasets.cleaning import INFERRED, read_clean
from pisalab.datasets.missing_codes import parse_declared_missing
from pisalab.datasets.reader import Data, Reader
from pisalab.datasets.suggestions import mentions
from pisalab.files.formats.source import Variable

COLUMNS_AT_ONCE = 200  # all columns of the OECD's student file would not fit into memory
MOST_ROWS_SHOWN = 200


class VariableTable(pd.DataFrame):
    """A DataFrame that a notebook shows with whole labels, which pandas would cut at 50 letters."""

    def _repr_html_(self) -> str | None:
        with pd.option_context("display.max_colwidth", None, "display.max_rows", MOST_ROWS_SHOWN):
            return super()._repr_html_()


def variables(
    data: Data, word: str = "", *, encoding: str | None = None, sheet: str | None = None
) -> pd.DataFrame:
    """The variables whose ``name`` or ``label`` has this word, or all of several words.

    ``valid`` is how many rows have a value, which a missing code is not. It is empty for a column
    that cannot be read without further parameters; `read_table` of that column says which.

    >>> variables(pd.DataFrame({"age": [14, None, 15], "score": [1, 2, 3]}), "AGE")
      name label  valid
    0  age            2
    """
    reader = Reader(data, encoding, sheet)
    matches = search(reader.variables.values(), word)
    names = [variable.name for variable in matches]
    labels = [variable.label for variable in matches]
    counts = _count_values(reader, names)
    valid = pd.array([counts.get(name) for name in names], dtype="Int64")
    return VariableTable({"name": names, "label": labels, "valid": valid})


def search(header: Iterable[Variable], words: str) -> list[Variable]:
    """The variables whose name or label has all these words, in file order. No row is read."""
    return [item for item in header if mentions(f"{item.name} {item.label}", words)]


def _count_values(reader: Reader, names: list[str]) -> dict[str, int]:
    """How many rows have a value, for each of these columns that can be read."""
    unambiguous = [name for name in names if reader.names.count(name) == 1]
    declared_missing = parse_declared_missing(None, reader.names)
    counts: dict[str, int] = {}
    for start in range(0, len(unambiguous), COLUMNS_AT_ONCE):
        kinds = dict.fromkeys(unambiguous[start : start + COLUMNS_AT_ONCE], INFERRED)
        table = read_clean(reader, kinds, declared_missing)
        counts.update(table.frame.count().to_dict())
    return counts
