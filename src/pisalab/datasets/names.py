"""Finding a column by its name as the user types it."""

from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

from pisalab.coerce import coerce
from pisalab.datasets.conventions import CYCLES, DOMAINS
from pisalab.errors import InputError, suggest


def find(name: str, names: Sequence[str], parameter: str) -> str:
    """The file's spelling of a column, whatever its letter case and spaces."""
    matches = [name] if name in names else [n for n in names if _key(n) == _key(name)]
    if len(matches) != 1:
        domains = [domain for domain in DOMAINS if any(c.draws(names, domain) for c in CYCLES)]
        raise InputError(
            f"{parameter}: the file has no column {name!r}.{suggest(name, [*names, *domains])} "
            "`pisalab variables FILE WORD` searches its names and labels."
        )
    return matches[0]


def find_all(wanted: Any, names: Sequence[str], parameter: str) -> list[str]:
    """The same for a list of names, or for text that has commas between them."""
    listed = rejoined(coerce(parameter, wanted, list[str]), names)
    return [find(name, names, parameter) for name in listed]


def rejoined(items: list[str], names: Sequence[str]) -> list[str]:
    """A list that was cut at commas, with the names that hold a comma put together again.

    >>> rejoined(["age", "hours (home", "library)"], ["hours (home, library)", "age"])
    ['age', 'hours (home, library)']
    """
    cut = {_key(name): name.count(",") + 1 for name in names if "," in name}
    result: list[str] = []
    while items:
        whole = (n for key, n in cut.items() if _key(",".join(items[:n]).partition("=")[0]) == key)
        count = max(whole, default=1)
        result, items = [*result, ", ".join(items[:count])], items[count:]
    return result


def _key(name: str) -> str:
    return ",".join(" ".join(part.split()) for part in normalize("NFC", name).casefold().split(","))
