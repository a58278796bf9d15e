"""Finding the rows of a sheet that are no cases: totals, means and notes."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from pisalab.errors import InputError
from pisalab.files.cells import as_number, is_word

SUMMARY = re.compile(
    r"(?i)\b((sub)?total[se]?|averages?|avg|moyenne|promedio)\b|toplam|ortalama|gesamt|mittelwert"
    r"|durchschnitt|^((overall|grand|class|group|weighted) )?(means?|sum|summe|median|overall)\b"
    r"|^(all( pupils| students)?|count|[Ø∅Σ∑]):?$"
)
#: Labels that are believed only below a total or a mean, since Max may be a pupil.
SPREAD = re.compile(r"(?i)^(min(imum)?|max(imum)?|n|s\.?d|st(andard|d)?\.? ?(dev(iation)?)?)\W*$")
LAST = 4  # the rows at the end among which a summary is expected
_ADVICE = "If it is a summary, delete it. If it is a case, move it further up."


def summaries(frame: pd.DataFrame, mark: str) -> list[int]:
    """The rows whose label and numbers agree that they sum up others. One alone is a question."""
    found: list[int] = []
    labelled = _labelled(frame)
    numbers = frame.apply(_numbers, mark=mark) if labelled else frame
    for (column, label), rows in sorted(labelled.items(), key=lambda item: item[1][-1]):
        if not ((is_named := bool(SUMMARY.search(label))) or found):
            continue
        is_last = rows[-1] in frame.index[-LAST:]
        is_category = _is_category(frame, rows[0], column)
        names = ["sum", "mean", "median", "count"] if is_named else ["std", "min", "max", "count"]
        names = names[:1] if is_category and not is_last else names  # chance may give a mean
        others = numbers.drop([*found, *rows])
        starts = [0, *rows] if len(rows) > 1 else [max(found, default=0)]
        if all(_sums_up(numbers.loc[row], others, at, names) for at, row in zip(starts, rows)):
            found += [row for row in rows if row not in found]
        elif len(rows) == 1 and is_named and is_last and not is_category:
            raise InputError(
                f"Row {rows[0]} is labelled {label!r}, but does not sum up the rest. {_ADVICE}"
            )
    for row in (cases := without(frame, found)).index[5:][-LAST:]:
        if _is_bare_summary(cases.loc[:row]):
            raise InputError(f"Row {row} holds the sums or means of the rows above it. {_ADVICE}")
    return found


def notes(frame: pd.DataFrame) -> list[int]:
    """The last rows, as far as they hold nothing but a phrase in the first column."""
    found: list[int] = []
    for row in frame.index[::-1] if frame.shape[1] > 1 else []:
        first = (cells := frame.loc[row]).iloc[0]
        if not (is_word(first) and re.search(r"\S\s+\S|^\W+$", str(first)) and cells.count() == 1):
            break
        found.append(row)
    return found


def without(frame: pd.DataFrame, rows: list[int]) -> pd.DataFrame:
    """pandas would copy the table to drop nothing."""
    return frame.drop(rows) if rows else frame


def _labelled(frame: pd.DataFrame) -> dict[tuple[int, str], list[int]]:
    """The rows of each short text that could be the label of a summary."""
    rows = defaultdict(list)
    for place, column in frame.select_dtypes(object, exclude="str").items():
        short = (cell for cell in column.unique() if isinstance(cell, str) and cell.count(" ") < 5)
        labels = [cell for cell in short if SUMMARY.search(cell) or SPREAD.search(cell)]
        for row, label in column[column.isin(labels)].items():
            rows[place, label].append(row)
    return rows


def _numbers(cells: pd.Series, mark: str) -> pd.Series:
    return cells.map({cell: as_number(cell, mark) for cell in cells.unique()}).astype(float)


def _sums_up(row: pd.Series, others: pd.DataFrame, start: int, names: list[str]) -> bool:
    """Whether most of its numbers describe the rows above it, those since ``start``, or all."""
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
    decimals = np.array([len(f"{value:.10g}".partition(".")[2]) for value in row])
    near = (getattr(rows[row.index], name)() - row for name in statistics)
    return int(np.any([gap.abs() <= 0.501 / 10.0**decimals for gap in near], axis=0).sum())


def _is_category(frame: pd.DataFrame, row: int, column: int) -> bool:
    """Whether the row is as full as the others, and its label could be one of a column's categories."""
    words = frame[column][frame[column].map(is_word)]
    return words.duplicated().any() and frame.loc[row].count() >= frame.count(axis=1).median()


def _is_bare_summary(frame: pd.DataFrame) -> bool:
    """Whether the last row holds every column's sum, or the means and not all of the usual text."""
    numbers = frame.select_dtypes(float)
    rows, last, text = numbers.iloc[:-1], numbers.iloc[-1].dropna(), frame.drop(columns=[*numbers])
    are_sums = all(_agreeing(last[[name]], rows, ["sum"]) for name in last.index)
    if are_sums and (last > rows.max()[last.index]).any():
        return True
    is_nameless = (text.iloc[:-1].notna().all() & text.iloc[-1].isna()).any()
    return is_nameless and _agreeing(last, rows, ["mean"]) == len(last) > 0
