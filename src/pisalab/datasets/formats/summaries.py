"""Finding the rows of a sheet that are no cases: totals, means and notes."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from pisalab.datasets.cells import as_number, is_word
from pisalab.errors import InputError

SUMMARY = re.compile(
    r"\b((sub)?total[se]?|averages?|avg|moyenne|promedio)\b|toplam|ortalama|gesamt|mittelwert"
    r"|durchschnitt|^((overall|grand|class|group) )?(means?|sum|summe|median|overall)\b",
    re.IGNORECASE,
)
#: Labels that are believed only below a total or a mean, since Max may be a pupil.
SPREAD = re.compile(
    r"^(min(imum)?|max(imum)?|n|count|s\.?d|st(andard|d)?\.? ?(dev(iation)?)?)\.?:?$", re.IGNORECASE
)


def summaries(frame: pd.DataFrame, mark: str) -> list[int]:
    """The rows whose label and numbers agree that they sum up others. One alone is a question."""
    labelled = _labelled(frame)
    found: list[int] = []
    numbers = _numbers(frame, mark) if labelled else frame.select_dtypes(float)
    for (column, label), rows in sorted(labelled.items(), key=lambda item: item[1][-1]):
        if not (found or SUMMARY.search(label)):
            continue
        others = numbers.drop([*found, *rows])
        starts = [0, *rows] if len(rows) > 1 else [max(found, default=0)]
        if all(_sums_up(numbers.loc[row], others, at, label) for at, row in zip(starts, rows)):
            found += [row for row in rows if row not in found]
        elif len(rows) == 1 and SUMMARY.search(label) and _stands_apart(frame, rows[0], column):
            raise _unclear(
                rows[0], f"is labelled {label!r}, but its numbers do not sum up the rest"
            )
    if not found and _is_bare_summary(frame):
        raise _unclear(frame.index[-1], "holds the sums or the means of the rows above it")
    return found


def notes(frame: pd.DataFrame) -> list[int]:
    """The last rows, as far as they hold nothing but a phrase in the first column."""
    found: list[int] = []
    for row in frame.index[::-1] if frame.shape[1] > 1 else []:
        first = (cells := frame.loc[row]).iloc[0]
        if not (is_word(first) and " " in str(first).strip() and cells.count() == 1):
            break
        found.append(row)
    return found


def _labelled(frame: pd.DataFrame) -> dict[tuple[int, str], list[int]]:
    """The rows of each short text that could be the label of a summary."""
    rows = defaultdict(list)
    for place, column in frame.select_dtypes(object, exclude="str").items():
        short = (cell for cell in column.unique() if isinstance(cell, str) and cell.count(" ") < 5)
        labels = [cell for cell in short if SUMMARY.search(cell) or SPREAD.search(cell)]
        for row, label in column[column.isin(labels)].items():
            rows[place, label].append(row)
    return rows


def _numbers(frame: pd.DataFrame, mark: str) -> pd.DataFrame:
    def convert(cells: pd.Series) -> pd.Series:
        return cells.map({cell: as_number(cell, mark) for cell in cells.unique()}).astype(float)

    return frame.apply(lambda cells: convert(cells) if cells.dtype == object else cells)


def _sums_up(row: pd.Series, others: pd.DataFrame, start: int, label: str) -> bool:
    """Whether most of its numbers describe the rows above it, those since ``start``, or all."""
    names = (
        ["sum", "mean", "median", "count"]
        if SUMMARY.search(label)
        else ["std", "min", "max", "count"]
    )
    if not row.count():
        return row.name > others.index.max()
    spans = [(others.loc[: row.name], 2), (others.loc[start : row.name], 3), (others, 3)]
    return any(
        len(rows) >= fewest and 2 * _agreeing(row, rows, names) > row.count()
        for rows, fewest in spans
    )


def _agreeing(row: pd.Series, rows: pd.DataFrame, statistics: list[str]) -> int:
    """How many of the row's numbers are one of these statistics, to the decimals that they show."""
    row = row.dropna()
    decimals = row.map(lambda value: len(f"{value:.10g}".partition(".")[2]))
    near = (getattr(rows[row.index], name)() - row for name in statistics)
    return int(np.any([gap.abs() <= 0.501 / 10.0**decimals for gap in near], axis=0).sum())


def _stands_apart(frame: pd.DataFrame, row: int, column: int) -> bool:
    """Whether the row is among the last, and its label is not just one of a column's categories."""
    words = frame[column][frame[column].map(is_word)]
    is_category = (
        words.duplicated().any() and frame.loc[row].count() >= frame.count(axis=1).median()
    )
    return row in frame.index[-3:] and not is_category


def _is_bare_summary(frame: pd.DataFrame) -> bool:
    """Whether the last row holds every column's sum, or the means and none of the usual text."""
    numbers = frame.select_dtypes(float)
    if len(frame) < 6 or not len(last := numbers.iloc[-1].dropna()):
        return False
    rows, text = numbers.iloc[:-1][last.index], frame.drop(columns=numbers.columns)
    if (last > rows.max()).any() and _agreeing(last, rows, ["sum"]) == len(last):
        return True
    is_nameless = text.iloc[:-1].notna().all().any() and not text.iloc[-1].count()
    return is_nameless and _agreeing(last, rows, ["mean"]) == len(last)


def _unclear(row: int, reason: str) -> InputError:
    return InputError(
        f"Row {row} {reason}. If it is a summary, delete it. If it is a case, move it further up."
    )
