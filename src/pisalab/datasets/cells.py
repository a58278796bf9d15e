"""From cells as people type them to a column of numbers or of text."""

import re
from collections.abc import Container, Iterable
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from pisalab.errors import InputError

BLANKS = {"", ".", "#null!", "#n/a", "na", "n/a", "nan", "null"}
_THOUSANDS = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in _THOUSANDS.items()
}
_TYPOGRAPHY = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "\u2009": " "})


def is_number(cell: Any) -> bool:
    return _is_stored_number(cell) or bool(_marks(cell))


def decimal_mark(cells: Iterable[Any]) -> str:
    """The decimal mark that the cells prove, or nothing: ``1,5`` does, and ``1,500`` does not."""
    proven = {marks for cell in set(cells) if len(marks := _marks(cell)) == 1}
    return proven.pop() if len(proven) == 1 else ""


def parse(
    cells: pd.Series, missing: Container[str], may_be_text: bool, decimal: str, separator: str
) -> pd.Series:
    """A column of numbers, unless it is mostly words or holds ids such as ``00012``."""
    distinct = [
        cell
        for cell in dict.fromkeys(cells)
        if _text(cell).casefold() not in BLANKS and _text(cell).casefold() not in missing
    ]
    words = [cell for cell in distinct if not is_number(cell)]
    mostly_numbers = (
        2 * len(words) <= len(distinct) or 2 * cells.isin(words).sum() <= cells.isin(distinct).sum()
    )
    if words and mostly_numbers and not may_be_text:
        raise InputError(
            f"Column {cells.name} holds numbers, but row {_row(cells, words[0])} has "
            f"{_text(words[0])!r}. Mend the cell. Or set missing to {_text(words[0])} if that "
            f"means "
            f"a gap, or categorical to {cells.name} if the values are names."
        )
    if words or _are_ids(distinct):
        texts = cells.map({cell: _text(cell) for cell in distinct}).astype("str")
        return texts if may_be_text else _one_spelling(texts)
    mark = _choose_mark(cells, distinct, decimal, separator)
    return cells.map({cell: _number(cell, mark) for cell in distinct}).astype(float)


def _one_spelling(texts: pd.Series) -> pd.Series:
    """``Arts`` and ``arts.`` become the commonest spelling. Single letters keep their case."""
    usual: dict[str, str] = {}
    spellings = {
        text: usual.setdefault(
            normalize("NFKC", text).casefold().rstrip(".") if len(text) > 1 else text, text
        )
        for text in texts.value_counts().index
    }
    return texts.map(spellings).astype("str")


def _choose_mark(cells: pd.Series, distinct: list[Any], decimal: str, separator: str) -> str:
    typed = [cell for cell in distinct if isinstance(cell, str) and ("." in cell or "," in cell)]
    proofs = {marks: cell for cell in typed if len(marks := _marks(cell)) == 1}
    if len(proofs) == 2:
        raise InputError(
            f"Column {cells.name} mixes {proofs['.']!r} (row {_row(cells, proofs['.'])}) and "
            f"{proofs[',']!r} (row {_row(cells, proofs[','])}). Use one decimal mark."
        )
    if proofs or decimal or not typed:
        return next(iter(proofs), decimal or ".")
    usual = "," if separator == ";" else "."
    for cell in typed:
        if usual not in cell:
            raise InputError(
                f"Column {cells.name}, row {_row(cells, cell)}: {cell!r} could have decimals or "
                "thousands. Save the file without separators of thousands, or with a fourth "
                "decimal."
            )
    return usual


def _is_stored_number(cell: Any) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def _text(cell: Any) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()


def _marks(cell: Any) -> str:
    """The decimal marks under which typed text is a number."""
    text = cell.translate(_TYPOGRAPHY).strip(" \t\r\n%") if isinstance(cell, str) else ""
    return "".join(mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text))


def _number(cell: Any, mark: str) -> float:
    if not isinstance(cell, str):
        return float(cell)
    return float(
        re.sub(rf"[{_THOUSANDS[mark]} '’%]", "", cell.translate(_TYPOGRAPHY)).replace(mark, ".")
    )


def _are_ids(distinct: list[Any]) -> bool:
    """Digits that would lose something as a number: leading zeros, or more than a float holds."""
    texts = [cell.strip() for cell in distinct if isinstance(cell, str)]
    return all(map(str.isdigit, texts)) and any(
        len(t) > 15 or (len(t) > 1 and t[0] == "0") for t in texts
    )


def _row(cells: pd.Series, cell: Any) -> int:
    return cells.index[np.argmax(cells.to_numpy() == cell)]
