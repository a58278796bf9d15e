"""What is withheld or rounded besides a small cell, so that no few rows' values can be worked out.

A *cell* is a mask of rows. A *handful* is 1 to 4 rows.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.survey.estimates import is_survey, too_few

Array = np.ndarray
Key = TypeVar("Key")

SECOND_CELL = "Not reported: it would give away a smaller group by subtraction."
ROUNDED = f"Rounded outward, since fewer than {FEWEST_SHOWN} rows reach it."
#: The row of the missing values that counts a gap in whichever predictor.
ANY_PREDICTOR = "Any predictor"
ROUND_STEPS = (5, 2, 1)  # times a power of ten


def is_handful(rows: Array) -> bool:
    """Whether the mask holds some rows, but too few to say anything of."""
    return bool(0 < rows.sum() < FEWEST_SHOWN)


def is_nearly_constant(values: Array) -> bool:
    """Whether most of these values are the same, and only a handful differ."""
    differs = values != np.median(values)
    return is_handful(differs) and differs.sum() < len(values) / 2


def missing_reason(label: str) -> str:
    """Why a value is withheld for the sake of the rows that lack what ``label`` names."""
    return f"Not reported: it would give away, by subtraction, the outcome of a few rows that lack {label}."


def with_second_cells(cells: Mapping[Key, Array], reasons: Mapping[Key, str]) -> dict[Key, str]:
    """The ``reasons`` to withhold some parts of a whole, and the next smallest parts if need be.

    What is withheld ends as two cells or more, which together are more than a handful.

    >>> value = np.repeat([0, 1, 2], [9, 6, 1])
    >>> list(with_second_cells({key: value == key for key in range(3)}, {2: "Too few."}))
    [2, 1]
    """
    sizes = {key: rows.sum() for key, rows in cells.items() if rows.any()}
    withheld = {key: reason for key, reason in reasons.items() if reason and key in sizes}
    if not withheld:
        return withheld
    for key in sorted(sizes, key=sizes.__getitem__):
        n_withheld = sum(sizes[each] for each in withheld)
        if len(withheld) > 1 and n_withheld >= FEWEST_SHOWN:
            break
        withheld.setdefault(key, SECOND_CELL)
    return withheld


def withheld_counts(cells: Mapping[Key, Array]) -> dict[Key, str]:
    """The categories of one column whose count and share are withheld, each with the reason."""
    reason = f"Fewer than {FEWEST_SHOWN} rows: not reported."
    small = {key: reason for key, rows in cells.items() if is_handful(rows)}
    return with_second_cells(cells, small)


def withheld_classes(sample: Sample) -> dict[int, str]:
    """The codes of the outcome's classes whose share is withheld, each with the reason."""
    if not sample.class_names:
        return {}
    y = sample.y()
    return withheld_counts({code: y == code for code in range(len(sample.class_names))})


def withheld_means(sample: Sample, cells: Mapping[Key, Array], groups: Array) -> dict[Key, str]:
    """The categories of one column whose mean outcome is withheld, each with the reason."""
    if is_last_class_withheld(sample):
        return dict.fromkeys(cells, SECOND_CELL)
    small = {key: too_few(sample, rows, groups) for key, rows in cells.items()}
    return with_second_cells(cells, small)


def is_last_class_withheld(sample: Sample) -> bool:
    """Whether the share of the class is withheld whose percentage stands for a mean outcome."""
    return len(sample.class_names) - 1 in withheld_classes(sample)


def missing_rows(sample: Sample) -> dict[str, Array]:
    """The rows that lack each predictor, and those that lack any, with the most needed first.

    The tables give the mean outcome of each: that of a category follows from its values' means, and
    that of `ANY_PREDICTOR` from a regression's intercept.
    """
    is_missing = sample.frame[sample.predictors].isna()
    categories = [name for name in sample.predictors if sample.is_categorical(name)]
    numbers = [name for name in sample.predictors if name not in categories]
    is_missing[ANY_PREDICTOR] = is_missing.any(axis=1)
    return {name: is_missing[name].to_numpy() for name in [*categories, ANY_PREDICTOR, *numbers]}


def revealing_cells(sample: Sample, cells: Mapping[Key, Array]) -> list[Key]:
    """Of cells that may overlap, those whose mean would single out a handful, given earlier ones.

    An assessment's are not searched: its scores are random draws, and no student's own mark.
    """
    cells = {key: rows for key, rows in cells.items() if rows.any()}
    if is_survey(sample) or not _single_out(list(cells.values())):
        return []
    shown: list[Array] = []
    revealing = []
    for key, rows in cells.items():
        if _single_out([*shown, rows]):
            revealing.append(key)
        else:
            shown.append(rows)
    return revealing


def reveals_rows(sample: Sample, rows: Array) -> bool:
    """Whether the mean outcome of these rows would single out a handful, beside the `missing_rows`."""
    if is_survey(sample) or not rows.any():
        return False
    cells = [*missing_rows(sample).values(), rows]
    return len(cells) - 1 in revealing_cells(sample, dict(enumerate(cells)))


def rare_gender(sample: Sample, boy: Array) -> tuple[Array, bool]:
    """The handful who gave a third gender, if any, and whether they count with the boys.

    They join the group that they were merged with as a category, or else the smaller one. Any
    other split would give their mean by subtraction.
    """
    names = [name for name in sample.roles.genders if name in sample.frame]
    rare = np.isnan(boy) & sample.frame[names].notna().any(axis=1).to_numpy()
    if not is_handful(rare):
        return np.zeros(len(boy), bool), False
    for name in names:
        column = sample.frame[name]
        merged_with = boy[column.isin(column[rare].dropna()).to_numpy() & ~np.isnan(boy)]
        if len(merged_with):
            return rare, bool(merged_with[0] == 1)
    return rare, bool((boy == 1).sum() < (boy == 0).sum())


def rounded_outward(value: float, values: Array) -> float:
    """The value, or a round one further out if it lies among the last handful of these values.

    >>> values = np.arange(41.7, 90)
    >>> rounded_outward(values[0], values), rounded_outward(values[-1], values)
    (40.0, 90.0)
    """
    if is_handful(values <= value):
        return rounded(value, values, math.floor)
    if is_handful(values >= value):
        return rounded(value, values, math.ceil)
    return value


def rounded(value: float, values: Array, direction: Callable[[float], int]) -> float:
    """To a multiple of the largest round step that is at most half the SD of the ``values``."""
    largest = values.std() / 2
    if not (largest > 0 and math.isfinite(value)):
        return value
    exponent = math.floor(math.log10(largest))
    steps = [factor * 10.0**exponent for factor in ROUND_STEPS]
    step = next((step for step in steps if step <= largest), steps[-1])
    return float(round(direction(value / step) * step, -exponent))


def _single_out(cells: Sequence[Array]) -> bool:
    """Whether sums and differences of these cells and of all rows can leave a handful."""
    if not cells:
        return False
    memberships = np.column_stack([np.ones(len(cells[0]), bool), *cells])
    packed = np.packbits(memberships, axis=1)  # which sorts several times as fast
    _, first_rows, sizes = np.unique(packed, axis=0, return_index=True, return_counts=True)
    patterns = memberships[first_rows].astype(float)
    shared = patterns.T @ (patterns * sizes[:, None])
    in_only_one = shared.diagonal() + shared.diagonal()[:, None] - 2 * shared  # of each two cells
    for counts in (shared.diagonal(), in_only_one):
        if ((counts > 0) & (counts < FEWEST_SHOWN)).any():
            return True
    # A pattern of memberships is a combination of the cells exactly if its leverage is 1.
    leverage = np.sum(patterns * np.linalg.pinv(patterns).T, axis=1)
    return bool(np.isclose(leverage[sizes < FEWEST_SHOWN], 1).any())
