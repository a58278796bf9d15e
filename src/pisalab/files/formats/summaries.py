"""Finding the rows of a sheet that are no cases: totals, means, maximum marks and footnotes.

A row is a summary if both its label and its numbers say so. Where only one of them does, near the
end of the sheet, the file is refused: a guess could drop a case, or count a total as one.

The frames here are indexed by the rows' numbers in the sheet.
"""

import re
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pisalab.errors import InputError
from pisalab.files.cells import as_number, is_word

#: Labels of a total or a mean, in English, French, Spanish, Turkish and German.
TOTAL_LABEL = re.compile(
    r"(?i)\b((sub)?total[se]?|averages?|avg|moyenne|promedio)\b|toplam|ortalama|gesamt|mittelwert"
    r"|durchschnitt|^((overall|grand|class|group|weighted) )?(means?|sum|summe|median|overall)\b"
    r"|^(all( pupils| students)?|count|[Ø∅Σ∑]):?$"
)
#: Labels that are believed only below a total or a mean, since Max may be a pupil.
DISPERSION_LABEL = re.compile(
    r"(?i)^(min(imum)?|max(imum)?|n|s\.?d|st(andard|d)?\.? ?(dev(iation)?)?)\W*$"
)
#: Labels of the marks that could be earned, as gradebooks such as Canvas put them above the pupils.
MAXIMUM_MARKS_LABEL = re.compile(
    r"(?i)(total )?((points|marks) (possibles?|available)|(possible|available) (points|marks))"
    r"|max(imum|imale|\.)? ?(possible )?(points?|marks?|scores?|grades?|punkte|punktzahl|puan)"
    r"|(marked )?out of|barème|note maximale|puntos posibles|puntuación máxima|tam puan"
    r"|höchstpunktzahl|(mögliche|erreichbare) punkte"
)
#: Several words, or punctuation alone.
FOOTNOTE = re.compile(r"\S\s+\S|^\W+$")

# What a row with each kind of label may hold, by the names of pandas' methods.
TOTAL_STATISTICS = ["sum", "mean", "median", "count"]
DISPERSION_STATISTICS = ["std", "min", "max", "count"]

FIRST_ROWS = 3  # the rows at the top among which maximum marks are expected
LAST_ROWS = 4  # the rows at the end among which a summary is expected
MAX_LABEL_SPACES = 4  # a longer text is a sentence
MIN_CASES_WITHOUT_LABEL = 5  # a row may equal the sum or the mean of fewer cases by chance
ROUNDING_ERROR = 0.501  # half a unit of the last decimal shown, and a little for floating point
_ADVICE = "If it is a summary, delete it. If it is a case, move it further up."


class _Label(NamedTuple):
    """A text that could mark a summary, its column, and the numbers of the rows that have it."""

    text: str
    column: int
    rows: list[int]


def summary_rows(frame: pd.DataFrame, mark: str) -> list[int]:
    """The numbers of the rows that sum up others. ``mark`` is the decimal mark of typed cells.

    >>> sheet = pd.DataFrame([["Ada", 2.0], ["Bo", 3.0], ["Total", 5.0]], [2, 3, 4], dtype=object)
    >>> summary_rows(sheet, ".")
    [4]
    """
    summaries = _labelled_summaries(frame, mark)
    _refuse_unlabelled_summary(without(frame, summaries))
    return summaries


def maximum_marks_rows(frame: pd.DataFrame, mark: str) -> list[int]:
    """The number of any row of maximum marks, after those of the notes on the columns above it.

    >>> sheet = pd.DataFrame([["Out of", 20.0], ["Ada", 12.0], ["Bo", 20.0]], [2, 3, 4])
    >>> maximum_marks_rows(sheet, ".")
    [2]
    """
    for number in frame.index[:FIRST_ROWS].union(frame.index[-LAST_ROWS:]):
        label = _maximum_marks_label(frame, number)
        if label is None:
            continue
        values = frame.apply(_as_numbers, mark=mark)
        marks = values.loc[number].dropna()
        # Extra credit lifts some pupils above the maximum, but not half of them.
        is_exceeded = values.drop(number)[marks.index].median() > marks
        if is_exceeded.sum() > len(marks) / 2:
            raise InputError(
                f"Row {number} is labelled {label!r}, but most rows have higher values. "
                "If it holds the maximum marks, delete it. If it is a case, rename it."
            )
        above = values.loc[:number].iloc[:-1]
        if len(above) < FIRST_ROWS and above.isna().all(axis=None):
            return [*above.index, number]
        return [number]
    return []


def footnote_rows(frame: pd.DataFrame) -> list[int]:
    """The numbers of the last rows, as far as they hold only a phrase in the first column."""
    if len(frame.columns) <= 1:
        return []  # every case of such a table would look like one
    footnotes = []
    for number in frame.index[::-1]:
        if not _is_footnote(frame.loc[number]):
            break
        footnotes.append(number)
    return footnotes


def without(frame: pd.DataFrame, rows: list[int]) -> pd.DataFrame:
    """The table without these rows."""
    if not rows:
        return frame  # pandas would copy the table to drop nothing
    return frame.drop(rows)


def _maximum_marks_label(frame: pd.DataFrame, number: int) -> str | None:
    """The row's first cell, if that announces maximum marks and is no category of the cases."""
    cells = frame.loc[number].dropna()
    if cells.empty:
        return None
    text = str(cells.iloc[0]).strip(" :")
    if not MAXIMUM_MARKS_LABEL.fullmatch(text):
        return None
    column = cells.index[0]
    is_repeated = (frame[column] == cells.iloc[0]).sum() > 1
    return None if is_repeated else text


def _is_footnote(row: pd.Series) -> bool:
    first = row.iloc[0]
    is_phrase = is_word(first) and FOOTNOTE.search(str(first)) is not None
    return is_phrase and row.count() == 1


def _labelled_summaries(frame: pd.DataFrame, mark: str) -> list[int]:
    """The rows whose label and values agree that they sum up others."""
    labels = _find_labels(frame)
    if not labels:
        return []
    values = frame.apply(_as_numbers, mark=mark)
    summaries: list[int] = []
    for label in labels:
        is_total = TOTAL_LABEL.search(label.text) is not None
        if not is_total and not summaries:
            continue
        is_at_end = label.rows[-1] in frame.index[-LAST_ROWS:]
        is_category = _could_be_category(frame, label)
        statistics = TOTAL_STATISTICS if is_total else DISPERSION_STATISTICS
        if is_category and not is_at_end:
            statistics = statistics[:1]  # a case may hold the mean or the maximum by chance
        if _all_sum_up(values, label.rows, summaries, statistics):
            summaries += [number for number in label.rows if number not in summaries]
        elif is_total and is_at_end and not is_category and len(label.rows) == 1:
            raise InputError(
                f"Row {label.rows[0]} is labelled {label.text!r}, but does not sum up the rest. "
                f"{_ADVICE}"
            )
    return summaries


def _find_labels(frame: pd.DataFrame) -> list[_Label]:
    """The texts that could mark a summary, from the top down by the last row that has each."""
    labels = []
    for position, column in frame.select_dtypes(object, exclude="str").items():
        texts = [cell for cell in column.unique() if _could_be_label(cell)]
        rows_of_text = defaultdict(list)
        for number, text in column[column.isin(texts)].items():
            rows_of_text[text].append(number)
        labels += [_Label(text, position, rows) for text, rows in rows_of_text.items()]
    return sorted(labels, key=lambda label: label.rows[-1])


def _could_be_label(cell: Any) -> bool:
    if not isinstance(cell, str) or cell.count(" ") > MAX_LABEL_SPACES:
        return False
    return bool(TOTAL_LABEL.search(cell) or DISPERSION_LABEL.search(cell))


def _could_be_category(frame: pd.DataFrame, label: _Label) -> bool:
    """Whether the label stands in a column of categories, and in a row as full as the others."""
    column = frame[label.column]
    words = column[column.map(is_word)]
    if not words.duplicated().any():
        return False
    filled_cells = frame.count(axis=1)
    return filled_cells.loc[label.rows[0]] >= filled_cells.median()


def _as_numbers(cells: pd.Series, mark: str) -> pd.Series:
    """The column as floats, with NaN for whatever is no number."""
    number_of = {cell: as_number(cell, mark) for cell in cells.unique()}
    return cells.map(number_of).astype(float)


def _all_sum_up(
    values: pd.DataFrame, rows: list[int], earlier_summaries: list[int], statistics: list[str]
) -> bool:
    """Whether each of these rows, which share a label, holds statistics of the cases."""
    cases = values.drop([*earlier_summaries, *rows])
    # Several rows are subtotals, each of the block that starts at the one before. A single row's
    # block starts at the last summary.
    first_start = 0 if len(rows) > 1 else max(earlier_summaries, default=0)
    block_starts = [first_start, *rows[:-1]]
    return all(
        _sums_up(values.loc[number], cases, block_start, statistics)
        for number, block_start in zip(rows, block_starts)
    )


def _sums_up(row: pd.Series, cases: pd.DataFrame, block_start: int, statistics: list[str]) -> bool:
    """Whether the row describes the cases above it, those of its block, or all of them."""
    number = row.name
    if row.count() == 0:
        return number > cases.index.max()  # a label without values is believed below the last case
    above = cases.loc[:number]
    block = cases.loc[block_start:number]
    return (
        _describes(row, above, statistics, min_cases=2)
        or _describes(row, block, statistics, min_cases=3)
        or _describes(row, cases, statistics, min_cases=3)
    )


def _describes(row: pd.Series, cases: pd.DataFrame, statistics: list[str], min_cases: int) -> bool:
    """Whether most of the row's values are statistics of these cases, if they are enough."""
    if len(cases) < min_cases:
        return False
    return _count_agreeing(row, cases, statistics) > row.count() / 2


def _count_agreeing(row: pd.Series, cases: pd.DataFrame, statistics: list[str]) -> int:
    """How many of the row's values are one of these statistics, to the decimals that they show."""
    row = row.dropna()
    decimals = np.array([_count_decimals(value) for value in row])
    tolerance = ROUNDING_ERROR / 10.0**decimals
    agrees = np.zeros(len(row), dtype=bool)
    for name in statistics:
        statistic = getattr(cases[row.index], name)
        difference = (statistic() - row).abs()
        agrees |= difference.to_numpy() <= tolerance
    return int(agrees.sum())


def _count_decimals(value: float) -> int:
    _, _, decimals = f"{value:.10g}".partition(".")
    return len(decimals)


def _refuse_unlabelled_summary(frame: pd.DataFrame) -> None:
    """Refuse a table in which one of the last rows holds sums or means, with no label to say so."""
    candidates = frame.index[MIN_CASES_WITHOUT_LABEL:]
    for number in candidates[-LAST_ROWS:]:
        if _ends_in_summary(frame.loc[:number]):
            raise InputError(
                f"Row {number} holds the sums or means of the rows above it. {_ADVICE}"
            )


def _ends_in_summary(frame: pd.DataFrame) -> bool:
    """Whether the last row holds the sums, or holds the means and lacks a text that all others have."""
    values = frame.select_dtypes(float)
    cases = values.iloc[:-1]
    last = values.iloc[-1].dropna()
    if last.empty:
        return False
    if _are_sums(last, cases):
        return True
    texts = frame.drop(columns=values.columns)
    is_filled_above = texts.iloc[:-1].notna().all()
    is_missing_in_last = texts.iloc[-1].isna()
    if not (is_filled_above & is_missing_in_last).any():
        return False  # a case with a name may well score the mean
    return _count_agreeing(last, cases, ["mean"]) == len(last)


def _are_sums(row: pd.Series, cases: pd.DataFrame) -> bool:
    """Whether every value is its column's sum, and some value is larger than any case's."""
    for column in row.index:  # one at a time, since the first mostly decides it
        if _count_agreeing(row[[column]], cases, ["sum"]) == 0:
            return False
    return (row > cases.max()[row.index]).any()
