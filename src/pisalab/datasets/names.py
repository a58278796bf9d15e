"""Finding a column by its name as the user types it."""

from collections.abc import Sequence
from unicodedata import normalize

from pisalab.datasets.conventions import DOMAINS, plausible_values
from pisalab.errors import InputError, suggest


def find(name: str, names: Sequence[str], parameter: str) -> str:
    """The file's spelling of a column, whatever its letter case and spaces."""
    matches = [name] if name in names else [n for n in names if _key(n) == _key(name)]
    if len(matches) != 1:
        domains = [domain for domain in DOMAINS if plausible_values(names, domain)]
        raise InputError(
            f"{parameter}: the file has no column {name!r}.{suggest(name, [*names, *domains])} "
            "`pisalab variables FILE WORD` searches its names and labels."
        )
    return matches[0]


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
