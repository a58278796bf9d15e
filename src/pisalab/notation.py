"""Decimal commas. Numbers are formatted with a point, and rewritten once, as they are shown."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from pisalab.display import Presented
from pisalab.errors import InputError

THOUSANDS = "\N{NO-BREAK SPACE}"
#: The ways to ask for each decimal mark.
MARKS = {"": ".", ".": ".", "point": ".", ",": ",", "comma": ","}

_NUMBER = r"(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:e[-−+]?\d+)?"
_SIGNED = rf"[-−+]?{_NUMBER}%?"
#: A number is no part of a word, as in Q1.2, or of a longer chain, as in 1.2.3 and 10,20,30.
_START = r"(?<![\w.])(?<!\d,)"
_END = r"(?!\w|[.,]\d)"
_INTERVAL = rf"(?:{_START}{_SIGNED} )?\[{_SIGNED}, {_SIGNED}\]"
_NUMBERS = rf"{_START}{_SIGNED}{_END}(?:, {_SIGNED}{_END})*"
_NUMBERED = r"\d+(?:\.\d+)+(?:-\d+)?"
_NO_QUANTITIES = [
    r"`[^`]*`",
    r"\b\w+\((?:[^()]|\([^()]*\))*=(?:[^()]|\([^()]*\))*\)",  # code, as in Ridge(alpha=0.5)
    r"\b(?:https?://|www\.|doi:|10\.\d{4,}/)\S+",
    r"(?<!\S)\S+\.[A-Za-z][A-Za-z\d]{1,7}\b",  # a file's name
    rf"\b(?i:table|figure|section|chapter|equation)s? {_NUMBERED}(?:(?:, | and | to |–){_NUMBERED})*",
    rf"\b(?i:version|release|python|pisalab|spss|matlab|scikit-learn|cc by) {_NUMBERED}",
]


def decimal_mark(typed: str) -> str:
    """The mark that the parameter ``decimal`` asks for."""
    if typed.lower() not in MARKS:
        raise InputError(f'decimal must be "." or ",", not {typed!r}.')
    return MARKS[typed.lower()]


def notation_of(record: Mapping[str, Any]) -> "Notation":
    """The notation of a run's record, for the text that its report adds to the notebooks'."""
    marks = {values.get("decimal") for values in record["parameters"].values()}
    return Notation("," if "," in marks else ".")


class Notation:
    """Rewrites the numbers in finished text for a decimal ``mark``. A point changes nothing.

    The ``names`` are the user's own text, such as a class called 7.10, and stay as they are.
    A text must pass only once, since 1,234 would then be read as a thousand.

    >>> Notation(",", ["7.10"]).text("Table 9.1: 7.10 gains 0.25 [0.20, 0.30] (p < .05).")
    'Table 9.1: 7.10 gains 0,25 [0,20; 0,30] (p < 0,05).'
    """

    def __init__(self, mark: str = ".", names: Iterable[str] = ()) -> None:
        self.is_comma = decimal_mark(mark) == ","
        at_risk = {name for name in names if re.search(r"[.,]\d", name)}
        own_text = [_name_pattern(name) for name in sorted(at_risk, key=len, reverse=True)]
        kept = "|".join([*own_text, *_NO_QUANTITIES])
        # What has an interval is an estimate, even where a name is spelt like it.
        self._parts = re.compile(f"(?P<interval>{_INTERVAL})|(?P<kept>{kept})|{_NUMBERS}")

    def text(self, text: str) -> str:
        """A sentence, a caption or a label."""
        if not self.is_comma:
            return text
        return self._parts.sub(_rewritten, text)

    def number(self, text: str) -> str:
        """Text that is known to hold only numbers, as a numeric cell or a tick does."""
        if not self.is_comma:
            return text
        return _with_commas(text.replace(", ", "; "))

    def table(self, table: Presented, is_plain: bool = True) -> Presented:
        """A table's headings and cells.

        One that ``is_plain`` may be the user's, so its text 8.20 is a name. A result may hold
        numbers as text, to put a mark after some.
        """
        of_text = self._cell if is_plain else self.text
        rewriters = [self.number if is_numeric else of_text for is_numeric in table["numeric"]]
        rows = []
        for row in table["rows"]:
            rows.append([rewrite(cell) for rewrite, cell in zip(rewriters, row)])
        header = [self.text(heading) for heading in table["header"]]
        return {"header": header, "rows": rows, "numeric": table["numeric"]}

    def item(self, item: Mapping[str, Any]) -> dict[str, Any]:
        """A report's sentence, figure or table."""
        rewritten = dict(item)
        for key in item.keys() & {"text", "caption", "note", "alt"}:
            rewritten[key] = self.text(item[key])
        if "rows" in item:
            table = Presented(header=item["header"], rows=item["rows"], numeric=item["numeric"])
            rewritten.update(self.table(table))
        return rewritten

    def _cell(self, text: str) -> str:
        """In a column of text, a cell such as 7.10 is a name."""
        if re.fullmatch(r"[\d.,]+", text):
            return text
        return self.text(text)


def _name_pattern(name: str) -> str:
    """Matches the whole name, also where a figure has broken it into lines."""
    words = r"\s+".join(map(re.escape, name.split()))
    return rf"(?<![\w.−])(?<!\d,){words}(?![\w%]|[.,]\d)"


def _rewritten(part: re.Match[str]) -> str:
    text = part[0]
    if part["kept"]:
        return text
    if part["interval"] or "." in text:
        text = text.replace(", ", "; ")
    return _with_commas(text)


def _with_commas(numbers: str) -> str:
    grouped = re.sub(r"(?<=\d),(?=\d)", THOUSANDS, numbers)
    with_zeros = re.sub(r"(?<!\d)\.(?=\d)", "0.", grouped)
    return re.sub(r"\.(?=\d)", ",", with_zeros)
