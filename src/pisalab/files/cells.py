"""From cells as people type them to a column of numbers or of text."""

import re
from collections.abc import Container, Iterable
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from pisalab.errors import InputError

BLANKS = {"", ".", "na", "n/a", "nan", "null"}
BLANKS |= {"#null!", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
_THOUSANDS = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in _THOUSANDS.items()
}
_TYPOGRAPHY = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "\u2009": " "})


class Style(NamedTuple):
    """A file's separator, and the decimal mark that its columns prove, if they have one."""

    separator: str = ""
    proven: str = ""

    @property
    def mark(self) -> str:
        return self.proven or ("," if self.separator == ";" else ".")


def is_number(cell: Any) -> bool:
    return (isinstance(cell, int | float) and not isinstance(cell, bool)) or bool(_marks(cell))


def is_word(cell: Any) -> bool:
    return as_text(cell).casefold() not in BLANKS and not is_number(cell)


def as_text(cell: Any) -> str:
    text = f"{cell:.15g}" if isinstance(cell, float) else normalize("NFC", str(cell))
    return text.replace("\xa0", " ").rstrip("\0").strip()


def spelling(value: object) -> str:
    """A value without the letter case, spaces and final full stop in which typists differ.

    >>> spelling(" Strongly  agree."), spelling(2.0)
    ('strongly agree', '2')
    """
    return " ".join(normalize("NFKC", as_text(value)).casefold().split()).rstrip(".")


def as_number(cell: Any, mark: str = ".") -> float:
    """The cell's number, or NaN. ``mark`` decides where the cell itself does not."""
    if not (marks := _marks(cell)):
        return float(cell) if is_number(cell) else np.nan
    mark = mark if mark in marks else marks
    digits = re.sub(rf"[{_THOUSANDS[mark]} '’%]", "", cell.translate(_TYPOGRAPHY))
    return float(digits.replace(mark, "."))


def proven_mark(columns: Iterable[Iterable[Any]]) -> str:
    """The one decimal mark that the columns prove, or nothing: ``1,5`` does, and ``1,500`` not."""
    distinct = ([cell for cell in set(cells) if is_number(cell)] for cells in columns)
    proven = {mark for cells in distinct if not _are_lists(cells) for mark in _proofs(cells)}
    return proven.pop() if len(proven) == 1 else ""


def parse(cells: pd.Series, missing: Container[str], role: str, style: Style) -> pd.Series:
    """A column of numbers, unless it is mostly words, lists such as ``1,3`` or ids like ``00012``.

    With the ``role`` ``text`` it may mix numbers and words, and with ``numbers`` it holds no ids.
    """
    texts = {cell: as_text(cell) for cell in cells.dropna().unique()}
    distinct = [c for c, t in texts.items() if t.casefold() not in BLANKS]
    distinct = [c for c in distinct if texts[c].casefold() not in missing]
    words = [cell for cell in distinct if not is_number(cell)]
    lists = style.mark == "." and _are_lists(distinct)
    if words and not lists and role != "text":
        _refuse_stray(cells, distinct, words)
    if words or lists or (role != "numbers" and _are_ids(distinct)):
        column = cells.map({cell: texts[cell] for cell in distinct}).astype("str")
        return column if role == "text" else _one_spelling(column)
    mark = _choose_mark(cells, distinct, style)
    numbers = {cell: as_number(cell, mark) for cell in distinct}
    return cells.map(_one_scale(cells, numbers)).astype(float)


def _refuse_stray(cells: pd.Series, distinct: list[Any], words: list[Any]) -> None:
    few = 2 * len(words) <= len(distinct)
    if few or 2 * cells.isin(words).sum() <= cells.isin(distinct).sum():
        raise InputError(
            f"Column {cells.name} holds numbers, but {_place(cells, words[0])}. Mend the cell. "
            f"Or set missing to {as_text(words[0])} if that means a gap, "
            f"or categorical to {cells.name} if the values are names."
        )


def _one_spelling(texts: pd.Series) -> pd.Series:
    """``Arts`` and ``arts.`` become the commonest spelling. Single letters keep their case."""
    usual: dict[str, str] = {}
    keys = {text: spelling(text) if text[1:] else text for text in texts.value_counts().index}
    spellings = {text: usual.setdefault(key, text) for text, key in keys.items()}
    return texts.map(spellings).astype("str")


def _one_scale(cells: pd.Series, numbers: dict[Any, float]) -> dict[Any, float]:
    """``70%`` is 70, but 0.7 among fractions, which is how a workbook stores its percentages."""
    typed = {cell: value for cell, value in numbers.items() if "%" in str(cell)}
    plain = {cell: abs(value) for cell, value in numbers.items() if value and cell not in typed}
    if not typed or min(plain.values(), default=np.inf) >= 1:
        return numbers
    if max(plain.values()) <= 1 < max(typed.values()):
        return numbers | {cell: value / 100 for cell, value in typed.items()}
    raise InputError(
        f"Column {cells.name} may mix fractions and percentages: {_place(cells, next(iter(typed)))}, "
        f"and {_place(cells, min(plain, key=plain.__getitem__))}. Write all its cells in one way."
    )


def _choose_mark(cells: pd.Series, distinct: list[Any], style: Style) -> str:
    """The mark that the column proves. Only ``1.234`` and ``1,234`` depend on the file."""
    if len(proofs := _proofs(distinct)) == 2:
        raise InputError(
            f"Column {cells.name} mixes decimal marks: {_place(cells, proofs['.'])}, "
            f"and {_place(cells, proofs[','])}. Use one of them."
        )
    if not proofs and style.proven in ("", style.separator):
        for cell in distinct:
            if isinstance(cell, str) and _THOUSANDS[style.mark] in cell:
                raise InputError(
                    f"Column {cells.name}: {_place(cells, cell)}, which could have decimals or thousands. "
                    "Save the file without separators of thousands, or with a fourth decimal."
                )
    return next(iter(proofs), style.mark)


def _proofs(cells: Iterable[Any]) -> dict[str, Any]:
    """For each decimal mark, a cell that is a number under that mark alone."""
    return {marks: cell for cell in cells if len(marks := _marks(cell)) == 1}


def _marks(cell: Any) -> str:
    """The decimal marks under which typed text is a number."""
    text = cell.translate(_TYPOGRAPHY).strip(" \t\r\n%") if isinstance(cell, str) else ""
    return "".join(mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text))


def _are_lists(distinct: list[Any]) -> bool:
    """Answers to a question with several choices: ``2`` beside ``1,3``, always in rising order."""
    if not all(re.fullmatch(r"[1-9]\d?(, ?[1-9]\d?)*", as_text(cell)) for cell in distinct):
        return False
    lists = [[*map(int, cell.split(","))] for cell in map(as_text, distinct) if "," in cell]
    halves = all(items[1:] == [5] for items in lists)
    rising = all(items == sorted(set(items)) for items in lists)
    is_long = any(items[2:] for items in lists)
    return is_long or (rising and not halves and len(lists) < len(distinct))


def _are_ids(distinct: list[Any]) -> bool:
    """Digits that would lose something as a number: leading zeros, or more than a float holds."""
    texts = [cell.strip() for cell in distinct if isinstance(cell, str)]
    return all(map(str.isdigit, texts)) and any(re.match(r"0\d|\d{16}", text) for text in texts)


def _place(cells: pd.Series, cell: Any) -> str:
    return f"row {cells.index[np.argmax(cells.to_numpy() == cell)]} has {as_text(cell)!r}"
