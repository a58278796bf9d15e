"""Numbers as people read them. Nothing is rounded before it gets here."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype

from pisalab import words

GAP = "–"
#: Formats by column name: a number of decimals, or ``%`` for a share, or ``p`` for a p-value.
FORMATS: dict[str, Any] = {
    **dict.fromkeys(["r", "r2", "squared_r", "gain", "ks_d", "shapiro_w", "kappa", "auc"], 3),
    **dict.fromkeys(["p", "ks_p", "shapiro_p", "equivalence_p"], "p"),
    **dict.fromkeys(["accuracy", "share", "converged", "accuracy_gain", "dropped", "printed"], "%"),
    **dict.fromkeys(["over_splines", "loss", "network", "regression"], 3),
    **dict.fromkeys(["minus_regression", "minus_carry_forward", "epochs", "scaled"], 0),
    "gain_se": 4,
    **dict.fromkeys(["skewness", "kurtosis", "z"], 2),
    "year": "plain",
}


class Presented(TypedDict):
    """A table as text, the same in a notebook, the report and Word."""

    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]


def number(x: float, form: Any = None) -> str:
    """With this many decimals, or in one of the `FORMATS`, or else to three digits.

    >>> number(0.0004, "p"), number(0.024, "p"), number(0.568, "%"), number(-1234.5), number(-0.0001, 2)
    ('< .001', '.024', '56.8%', '−1,234', '0.00')
    """
    if pd.isna(x):
        return GAP
    if form == "p":
        return "< .001" if x < 0.001 else "> .999" if x > 0.999 else f"{x:.3f}"[1:]
    if form == "plain":
        return f"{x:.0f}"
    places = decimals(x) if form is None else form
    spec = "z.1%" if form == "%" else "z.2g" if abs(x) >= 1e9 or places > 6 else f"z,.{places}f"
    return format(x, spec).replace("-", "−")


def decimals(x: float, digits: int = 3) -> int:
    """The decimals that show this many digits of x."""
    return max(0, digits - 1 - math.floor(math.log10(abs(x)))) if x and math.isfinite(x) else 0


def interval(row: Any, column: str, form: Any = None) -> str:
    """A value with the ``_low`` and ``_high`` beside it in the row.

    >>> interval({"r2": 0.25, "r2_low": 0.2, "r2_high": 0.3}, "r2")
    '0.250 [0.200, 0.300]'
    """
    value, low, high = (row[column + end] for end in ("", "_low", "_high"))
    if form is None:
        form = FORMATS.get(
            column, min(decimals((high - low) / 2, 2), decimals(value, 5)) if high > low else None
        )
    ends = f" [{number(low, form)}, {number(high, form)}]" if high - low > 1e-12 else ""
    return number(value, form) + ends


def listing(items: Iterable[Any], last: str = "and") -> str:
    """
    >>> listing("abc")
    'a, b and c'
    """
    *others, final = [str(item) for item in items] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def correlation_matrix(
    pairs: Mapping[tuple[str, str], float], labels: Mapping[str, str]
) -> pd.DataFrame:
    """The lower triangle as journals print it: numbered rows, and their numbers as the columns.

    >>> correlation_matrix({("a", "b"): 0.5}, {"a": "Age", "b": "Books"}).to_numpy().tolist()
    [['1. Age', nan], ['2. Books', 0.5]]
    """
    columns = {str(i): [pairs.get((a, b)) for b in labels] for i, a in enumerate([*labels][:-1], 1)}
    table = pd.DataFrame(columns, range(len(labels)), dtype=float)
    table.insert(0, "measure", [f"{i}. {words}" for i, words in enumerate(labels.values(), 1)])
    return table


def present(
    frame: pd.DataFrame, headings: Mapping[str, str], formats: Mapping[str, Any]
) -> Presented:
    """Columns in words and numbers as text, with ``x_low`` and ``x_high`` joined to ``x``."""
    ends = {f"{column}_{end}" for column in frame for end in ("low", "high")}
    columns = [column for column in frame if column not in ends]
    cells = [_cells(frame, column, formats.get(column, FORMATS.get(column))) for column in columns]
    return {
        "header": [
            headings.get(c, words.heading(c))
            + (" [95% CI]" if f"{c}_low" in frame and c not in headings else "")
            for c in columns
        ],
        "rows": [list(row) for row in zip(*cells)],
        "numeric": [is_numeric_dtype(frame[c]) and not is_bool_dtype(frame[c]) for c in columns],
    }


def _cells(frame: pd.DataFrame, column: str, form: Any) -> list[str]:
    values = frame[column]
    if is_bool_dtype(values):
        return ["yes" if value else "no" for value in values]
    if not is_numeric_dtype(values):
        return [
            GAP if pd.isna(v) else words.name(v) if column in words.NAMED else str(v)
            for v in values
        ]
    if f"{column}_low" in frame:
        halves = (frame[f"{column}_high"] - frame[f"{column}_low"]) / 2
        halves = halves[halves > 5e-13]
        if form is None and halves.max() < 10 * halves.min():
            form = decimals(halves.median(), 2)
        return [interval(row, column, form) for row in frame.to_dict("records")]
    if form is None and is_integer_dtype(values):
        form = 0
    sizes = values.abs()[values != 0].dropna()
    if form is None and len(sizes) and sizes.max() < 30 * sizes.median() < 900 * sizes.min():
        form = decimals(sizes.median())  # values of one order line up
    return [number(value, form) for value in values]
