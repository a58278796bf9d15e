"""From cells as people type them to a column of numbers or of text.

A *mark* is a decimal mark: the point or the comma. A cell *proves* one if it is a number under
that mark alone. ``1,5`` proves the comma, and ``1,500`` proves nothing.
"""

import re
from collections.abc import Container, Iterable
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from pisalab.errors import InputError

_EXCEL_ERRORS = {"#null!", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
# The same in Turkish, German, French, Spanish, Portuguese, Italian and Dutch, as `fold` gives them.
_EXCEL_ERRORS |= {"#boş!", "#yok", "#sayi/0!", "#böl/0!", "#değer!", "#başv!", "#sayi!", "#ad?"}
_EXCEL_ERRORS |= {"#nv", "#wert!", "#bezug!", "#zahl!", "#nul!", "#valeur!", "#nombre!", "#nom?"}
_EXCEL_ERRORS |= {"#¡nulo!", "#n/d", "#¡div/0!", "#¡valor!", "#¡ref!", "#¡num!", "#¿nombre?"}
_EXCEL_ERRORS |= {"#nulo!", "#valor!", "#núm!", "#nome?", "#nullo!", "#valore!", "#rif!"}
_EXCEL_ERRORS |= {"#leeg!", "#n/b", "#deel/0!", "#waarde!", "#verw!", "#getal!", "#naam?"}
#: Texts that mean a missing value in any column, in lower case.
BLANKS = {"", ".", "na", "n/a", "nan", "null"} | _EXCEL_ERRORS
#: A float holds every whole number up to this one, and only some beyond it.
LARGEST_EXACT = 2**53

#: The separator of thousands that goes with each decimal mark.
_THOUSANDS = {".": ",", ",": "."}
#: A typographer's minus and spaces, and their plain forms.
_TYPOGRAPHY = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "\u2009": " "})
#: One or more numbers from 1 to 99, with commas between them.
_CHOICES = re.compile(r"[1-9]\d?(, ?[1-9]\d?)*")
#: A leading zero, or more digits than a float holds.
_ID_START = re.compile(r"0\d|\d{16}")


def _number_pattern(mark: str) -> re.Pattern[str]:
    """What a number looks like under this decimal mark: ``-1,234.5``, ``.5`` or ``2e-3``."""
    grouped_digits = rf"[1-9]\d{{0,2}}([{_THOUSANDS[mark]} '’]\d{{3}})+"
    with_whole_part = rf"(\d+|{grouped_digits})([{mark}]\d*)?"
    decimals_alone = rf"[{mark}]\d+"
    exponent = r"[eE][+-]?\d+"
    return re.compile(rf"[+-]?({with_whole_part}|{decimals_alone})({exponent})?", re.ASCII)


_NUMBER_PATTERNS = {mark: _number_pattern(mark) for mark in _THOUSANDS}


class Style(NamedTuple):
    """A file's separator, and the decimal mark that its columns prove, if they have one."""

    separator: str = ""
    proven_mark: str = ""

    @property
    def decimal_mark(self) -> str:
        """The proven mark, or else the one that is customary with the separator."""
        if self.proven_mark:
            return self.proven_mark
        return "," if self.separator == ";" else "."


def is_number(cell: Any) -> bool:
    """Whether the cell is stored as a number, or typed as one under either decimal mark."""
    if isinstance(cell, str):
        return bool(_possible_marks(cell))
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def is_word(cell: Any) -> bool:
    """Whether the cell is neither a number nor a missing value."""
    return not is_blank(as_text(cell)) and not is_number(cell)


def as_text(cell: Any) -> str:
    """The cell as a person would type it, without padding, and with accents stored in one way.

    >>> as_text(2.0), as_text(" Arts ")
    ('2', 'Arts')
    """
    if isinstance(cell, float):
        is_whole = cell.is_integer() and abs(cell) <= LARGEST_EXACT
        return str(int(cell)) if is_whole else f"{cell:.15g}"
    text = normalize("NFC", str(cell))
    return text.replace("\xa0", " ").rstrip("\0").strip()


def fold(text: str) -> str:
    """The text in lower case, with one i for the dotted and the dotless i of Turkish.

    Which of them a capital I stands for depends on the language, which a file does not give.

    >>> fold("KIZ") == fold("kız"), fold("İmam")
    (True, 'imam')
    """
    return text.replace("İ", "i").casefold().replace("ı", "i").replace("i\u0307", "i")


def is_blank(text: str) -> bool:
    """Whether the text means a missing value in any column."""
    return fold(text) in BLANKS


def spelling(value: object) -> str:
    """A value without the letter case, spaces and final full stop in which typists differ.

    >>> spelling(" Strongly  agree."), spelling(2.0)
    ('strongly agree', '2')
    """
    words = fold(normalize("NFKC", as_text(value))).split()
    return " ".join(words).rstrip(".")


def as_number(cell: Any, mark: str = ".") -> float:
    """The cell's number, or NaN. ``mark`` decides where the cell itself does not.

    >>> as_number("1,5"), as_number("1,500"), as_number("1,500", mark=",")
    (1.5, 1500.0, 1.5)
    """
    if not isinstance(cell, str):
        return float(cell) if is_number(cell) else np.nan
    marks = _possible_marks(cell)
    if not marks:
        return np.nan
    if mark not in marks:
        mark = marks[0]
    digits = re.sub(rf"[{_THOUSANDS[mark]} '’%]", "", cell.translate(_TYPOGRAPHY))
    return float(digits.replace(mark, "."))


def proven_mark(columns: Iterable[Iterable[Any]]) -> str:
    """The decimal mark that the columns prove, or "" if they prove neither or both."""
    marks: set[str] = set()
    for column in columns:
        cells = set(column)
        proofs = _proofs(cells)
        is_news = not proofs.keys() <= marks
        if is_news and not _are_choice_lists([cell for cell in cells if is_number(cell)]):
            marks.update(proofs)
    return marks.pop() if len(marks) == 1 else ""


def parse(cells: pd.Series, missing: Container[str], role: str, style: Style) -> pd.Series:
    """A column of numbers, unless it is mostly words, lists such as ``1,3`` or ids like ``00012``.

    ``missing`` holds further texts that mean a missing value, in lower case. With the ``role``
    ``text`` the column may mix numbers and words, and with ``numbers`` it holds no ids. With
    ``names`` it is as with ``text``, and only whole numbers are numbers: 7.10 is not 7.1.

    >>> parse(pd.Series(["1,5", "n/a", "absent", "2"]), {"absent"}, "", Style(";")).tolist()
    [1.5, nan, nan, 2.0]
    """
    # Each distinct cell is looked at once. Those that are left out here become NaN.
    text_of = {}
    for cell in cells.dropna().unique():
        text = as_text(cell)
        if not is_blank(text) and fold(text) not in missing:
            text_of[cell] = text
    distinct = list(text_of)

    words = [cell for cell in distinct if not is_number(cell)]
    are_lists = style.decimal_mark == "." and _are_choice_lists(distinct)
    may_mix = role in ("text", "names")
    if role == "names" and not words and _has_decimals(distinct, style.decimal_mark):
        return cells.map(text_of).astype("str")
    if words and not are_lists and not may_mix:
        _refuse_stray_words(cells, distinct, words)
    if words or are_lists or (role != "numbers" and _are_ids(distinct)):
        texts = cells.map(text_of).astype("str")
        return texts if may_mix else _unify_spellings(texts)

    mark = _choose_mark(cells, distinct, style)
    number_of = {cell: as_number(cell, mark) for cell in distinct}
    number_of = _unify_percentages(cells, number_of)
    return cells.map(number_of).astype(float)


def _has_decimals(distinct: list[Any], mark: str) -> bool:
    """Whether any cell that was typed as text is no whole number."""
    return any(as_number(cell, mark) % 1 for cell in distinct if isinstance(cell, str))


def _refuse_stray_words(cells: pd.Series, distinct: list[Any], words: list[Any]) -> None:
    """Refuse a column unless its words are most of its distinct values and most of its cells."""
    are_most_values = len(words) > len(distinct) / 2
    if are_most_values and cells.isin(words).sum() > cells.isin(distinct).sum() / 2:
        return
    raise InputError(
        f"Column {cells.name} holds numbers, but {_cite(cells, words[0])}. Mend the cell. "
        f"Or set missing to {as_text(words[0])} if that means a gap, "
        f"or categorical to {cells.name} if the values are names."
    )


def _unify_spellings(texts: pd.Series) -> pd.Series:
    """``Arts`` and ``arts.`` become the commonest spelling. Single letters keep their case."""
    commonest: dict[str, str] = {}
    replacements = {}
    for text in texts.value_counts().index:  # from the commonest to the rarest
        key = spelling(text) if len(text) > 1 else text
        if key not in commonest:
            commonest[key] = text
        replacements[text] = commonest[key]
    return texts.map(replacements).astype("str")


def _unify_percentages(cells: pd.Series, number_of: dict[Any, float]) -> dict[Any, float]:
    """``70%`` is 70, but 0.7 among fractions, which is how a workbook stores its percentages."""
    percentages = {cell: number for cell, number in number_of.items() if "%" in str(cell)}
    if not percentages:
        return number_of
    # A zero is the same on both scales, so it is no evidence.
    others = [cell for cell, number in number_of.items() if number != 0 and cell not in percentages]
    sizes = [abs(number_of[cell]) for cell in others]
    if not others or min(sizes) >= 1:
        return number_of
    if max(sizes) <= 1 and max(percentages.values()) > 1:
        return number_of | {cell: number / 100 for cell, number in percentages.items()}
    percentage = next(iter(percentages))
    fraction = others[np.argmin(sizes)]
    raise InputError(
        f"Column {cells.name} may mix fractions and percentages: {_cite(cells, percentage)}, "
        f"and {_cite(cells, fraction)}. Write all its cells in one way."
    )


def _choose_mark(cells: pd.Series, distinct: list[Any], style: Style) -> str:
    """The decimal mark that the column proves, or else the file's."""
    proofs = _proofs(distinct)
    if "." in proofs and "," in proofs:
        raise InputError(
            f"Column {cells.name} mixes decimal marks: {_cite(cells, proofs['.'])}, "
            f"and {_cite(cells, proofs[','])}. Use one of them."
        )
    if proofs:
        return next(iter(proofs))
    # Decimal commas in a file that is separated by commas say little about its other columns.
    if not style.proven_mark or style.proven_mark == style.separator:
        _refuse_ambiguous_thousands(cells, distinct, style.decimal_mark)
    return style.decimal_mark


def _refuse_ambiguous_thousands(cells: pd.Series, distinct: list[Any], mark: str) -> None:
    """Refuse a cell such as ``1,234``, where nothing proves which the decimal mark is."""
    for cell in distinct:
        if isinstance(cell, str) and _THOUSANDS[mark] in cell:
            raise InputError(
                f"Column {cells.name}: {_cite(cells, cell)}, which could have decimals or thousands. "
                "Save the file without separators of thousands, or with a fourth decimal."
            )


def _proofs(cells: Iterable[Any]) -> dict[str, Any]:
    """For each decimal mark that these cells prove, a cell that proves it."""
    proofs = {}
    for cell in cells:
        marks = _possible_marks(cell)
        if len(marks) == 1:
            proofs[marks[0]] = cell
    return proofs


def _possible_marks(cell: Any) -> list[str]:
    """The decimal marks under which typed text is a number."""
    if not isinstance(cell, str):
        return []
    text = cell if cell.isascii() else cell.translate(_TYPOGRAPHY)
    text = text.strip(" \t\r\n%")
    return [mark for mark, pattern in _NUMBER_PATTERNS.items() if pattern.fullmatch(text)]


def _are_choice_lists(distinct: list[Any]) -> bool:
    """Whether these answer a question with several choices, as ``2`` and ``1,3`` do.

    A list of two could be a number with a decimal comma. Such lists count only if all are in
    rising order, not all end in ``,5``, and some answer is a single choice.
    """
    lists = []
    for cell in distinct:
        text = as_text(cell)
        if not _CHOICES.fullmatch(text):
            return False
        if "," in text:
            lists.append([int(choice) for choice in text.split(",")])
    if any(len(choices) > 2 for choices in lists):
        return True
    are_rising = all(first < second for first, second in lists)
    are_halves = all(second == 5 for _, second in lists)
    has_single_choice = len(lists) < len(distinct)
    return are_rising and not are_halves and has_single_choice


def _are_ids(distinct: list[Any]) -> bool:
    """Whether the typed cells are all digits, and some would lose something as a number."""
    texts = [cell.strip() for cell in distinct if isinstance(cell, str)]
    return all(map(str.isdigit, texts)) and any(map(_ID_START.match, texts))


def _cite(cells: pd.Series, cell: Any) -> str:
    """Where a value first occurs, for a message: "row 4 has 'absent'"."""
    first = np.argmax(cells.to_numpy() == cell)
    return f"row {cells.index[first]} has {as_text(cell)!r}"
