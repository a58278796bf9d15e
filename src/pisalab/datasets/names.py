"""Finding a column by its name as the user types it, or as an assessment's conventions spell it."""

from collections.abc import Iterable, Sequence
from typing import Any
from unicodedata import normalize

from pisalab.coerce import coerce
from pisalab.datasets.conventions import CYCLES, DOMAINS
from pisalab.datasets.suggestions import how_to_search, suggest_variables, with_more
from pisalab.errors import InputError
from pisalab.files.cells import fold


def find_column(name: str, names: Sequence[str], parameter: str) -> str:
    """The file's spelling of a column, whatever its letter case and spaces.

    ``names`` are the file's columns. If it has no such column, the error names the ``parameter``.
    """
    if name in names:
        return name
    wanted = _comparable(name)
    matches = [column for column in names if _comparable(column) == wanted]
    if len(matches) != 1:
        suggestion = suggest_variables(name, with_more(names, _domains_among(names)))
        raise InputError(
            f"{parameter}: the file has no column {name!r}.{suggestion} "
            f"{how_to_search()} searches its names and labels."
        )
    return matches[0]


def is_column(name: str, names: Sequence[str]) -> bool:
    """Whether the file has a column of this name, whatever its letter case and spaces."""
    return name in names or _comparable(name) in map(_comparable, names)


def find_columns(wanted: Any, names: Sequence[str], parameter: str) -> list[str]:
    """`find_column` for a list of names, or for text that has commas between them."""
    items = coerce(parameter, wanted, list[str])
    return [find_column(name, names, parameter) for name in rejoin_names(items, names)]


def first_present(names: Iterable[str], *wanted: str) -> str | None:
    """The file's spelling of the first wanted column that it has, in any letter case.

    >>> first_present(["cnt", "escs"], "HISEI", "ESCS")
    'escs'
    """
    spellings = {name.upper(): name for name in names}
    for name in wanted:
        if name.upper() in spellings:
            return spellings[name.upper()]
    return None


def all_present(names: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """The file's spelling of every wanted column that it has, once each and in the wanted order."""
    spellings = {name.upper(): name for name in names}
    return distinct_names(spellings.get(name.upper()) for name in wanted)


def distinct_names(names: Iterable[str | None]) -> list[str]:
    """Each name once, in order, and without the None of a role that no column plays.

    >>> distinct_names(["ESCS", None, "CNT", "ESCS"])
    ['ESCS', 'CNT']
    """
    return [name for name in dict.fromkeys(names) if name]


def rejoin_names(items: list[str], names: Sequence[str]) -> list[str]:
    """A list that was cut at commas, with the names that hold a comma put together again.

    >>> rejoin_names(["age", "hours (home", "library)"], ["hours (home, library)", "age"])
    ['age', 'hours (home, library)']
    """
    names_with_comma = [name for name in names if "," in name]
    rejoined = []
    while items:
        count = _pieces_of_first_name(items, names_with_comma)
        rejoined.append(", ".join(items[:count]))
        items = items[count:]
    return rejoined


def _pieces_of_first_name(items: list[str], names_with_comma: list[str]) -> int:
    """How many items, from the first, make up one name. The longest name that fits wins."""
    longest = 1
    for name in names_with_comma:
        count = name.count(",") + 1
        joined = ",".join(items[:count])
        without_value = joined.partition("=")[0]  # an item may read NAME=VALUE
        if _comparable(without_value) == _comparable(name):
            longest = max(longest, count)
    return longest


def _domains_among(names: Sequence[str]) -> list[str]:
    """The domains that have plausible values among these columns."""
    return [domain for domain in DOMAINS if any(cycle.draws(names, domain) for cycle in CYCLES)]


def _comparable(name: str) -> str:
    """A name in lower case, with single spaces between its words and none around its commas."""
    pieces = fold(normalize("NFC", name)).split(",")
    return ",".join(" ".join(piece.split()) for piece in pieces)
