"""What identifies each row of a file, so that its prediction can be put beside it."""

import re

import pandas as pd

from pisalab.datasets.names import all_present, distinct_names
from pisalab.datasets.reader import Reader
from pisalab.files.cells import as_text, fold, is_word

#: A column whose name ends in one of these words identifies rows, as `StudentID` and `Okul No` do.
ID_WORDS = {"id", "name", "surname", "no", "nr", "number", "code", "student", "pupil", "email"}
ID_WORDS |= {"ad", "adi", "soyad", "soyadi", "isim", "numara", "numarasi", "öğrenci"}
ID_WORDS |= {"vorname", "nachname", "nom", "prénom", "nombre"}
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def row_ids(reader: Reader, group: str | None, exclude: list[str]) -> pd.DataFrame:
    """The file's id columns as text, indexed by the rows' numbers.

    They are an assessment's ids, the ``group``, those named like an id, and a first column of words.
    """
    design = [name for cycle in reader.cycles for name in (cycle.school, *cycle.student)]
    named = [name for name in reader.names if is_named_like_id(name)]
    ids = distinct_names([reader.country, *all_present(reader.names, design), group, *named])
    first = reader.names[0]
    candidates = [
        name
        for name in reader.names
        if name in (first, *ids) and name not in exclude and reader.names.count(name) == 1
    ]
    if not candidates:
        return pd.DataFrame()
    table = reader.as_typed(candidates)
    if first in table and first not in ids and not _are_distinct_words(table[first].dropna()):
        table = table.drop(columns=first)
    return table.map(as_text, na_action="ignore")


def is_named_like_id(name: str) -> bool:
    """Whether the column's name ends in one of the `ID_WORDS`."""
    return last_word(name) in ID_WORDS


def last_word(name: str) -> str:
    """The last word of a column's name, in lower case.

    >>> last_word("StudentID"), last_word("Okul No.")
    ('id', 'no')
    """
    return fold(_BETWEEN_WORDS.split(name.strip(" .:"))[-1])


def _are_distinct_words(cells: pd.Series) -> bool:
    return not cells.empty and cells.is_unique and all(map(is_word, cells))
