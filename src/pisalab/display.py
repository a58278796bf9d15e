"""Numbers and tables as people read them. Nothing is rounded before it gets here."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype

from pisalab import words

GAP = "–"
#: Formats by column name: a number of decimals, ``%`` for a share, ``p`` for a p-value, or ``plain``.
FORMATS: dict[str, Any] = {
    **dict.fromkeys(["r", "r2", "squared_r", "gain", "ks_d", "shapiro_w", "kappa", "auc"], 3),
    **dict.fromkeys(["p", "ks_p", "shapiro_p", "equivalence_p"], "p"),
    **dict.fromkeys(["accuracy", "share", "converged", "accuracy_gain", "dropped", "printed"], "%"),
    **dict.fromkeys(["over_splines", "over_ridge", "loss", "network", "regression"], 3),
    **dict.fromkeys(["minus_regression", "minus_carry_forward", "epochs", "scaled"], 0),
    "gain_se": 4,
    **dict.fromkeys(["skewness", "kurtosis", "z"], 2),
    "year": "plain",
}
MOST_NAMED = 8  # things in one sentence
WITH_INTERVAL = " [95% CI]"
SMALLEST_WITH_TWO_DECIMALS = 0.01
NARROWEST_INTERVAL = 1e-12  # a narrower one is rounding error, and is not printed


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
        return _p_value(x)
    if form == "plain":
        return f"{x:.0f}"
    if form == "coefficient":
        form = coefficient_decimals(x)
    places = decimals(x) if form is None else form
    if form == "%":
        text = f"{x:z.1%}"
    elif abs(x) >= 1e9 or places > 6:
        text = f"{x:z.2g}"
    else:
        text = f"{x:z,.{places}f}"
    return text.replace("-", "−")


def p_equals(p: float) -> str:
    """A p-value as a statement.

    >>> p_equals(0.024), p_equals(0.0004)
    ('p = .024', 'p < .001')
    """
    text = _p_value(p)
    return f"p = {text}" if text.startswith(".") else f"p {text}"


def decimals(x: float, digits: int = 3) -> int:
    """The decimals that show this many digits of x."""
    if x == 0 or not math.isfinite(x):
        return 0
    magnitude = math.floor(math.log10(abs(x)))
    return max(0, digits - 1 - magnitude)


def coefficient_decimals(size: float) -> int:
    """Two decimals, or else two digits of a size that those would hide.

    >>> coefficient_decimals(501.902), coefficient_decimals(0.0031)
    (2, 4)
    """
    if 0 < abs(size) < SMALLEST_WITH_TWO_DECIMALS:
        return decimals(size, 2)
    return 2


def interval(row: Any, column: str, form: Any = None) -> str:
    """A value with the ``_low`` and ``_high`` beside it in the row.

    >>> interval({"r2": 0.25, "r2_low": 0.2, "r2_high": 0.3}, "r2")
    '0.250 [0.200, 0.300]'
    """
    value = row[column]
    low = row[f"{column}_low"]
    high = row[f"{column}_high"]
    if form is None:
        form = FORMATS.get(column)
    if form == "coefficient" and high > low:
        form = coefficient_decimals((high - low) / 2)
    if form is None and high > low:  # two digits of the margin of error, and at most five in all
        form = min(decimals((high - low) / 2, 2), decimals(value, 5))
    if high - low > NARROWEST_INTERVAL:
        return f"{number(value, form)} [{number(low, form)}, {number(high, form)}]"
    return number(value, form)


def listing(items: Iterable[Any], last: str = "and") -> str:
    """The items as a list inside a sentence.

    >>> listing("abc")
    'a, b and c'
    """
    texts = [str(item) for item in items]
    if len(texts) < 2:
        return "".join(texts)
    return f"{', '.join(texts[:-1])} {last} {texts[-1]}"


def some_of(names: Sequence[str], most: int = MOST_NAMED) -> str:
    """The names as a list, or the first few of many with a count of the rest.

    >>> some_of("ab"), some_of("abcde", most=3)
    ('a and b', 'a, b, c and 2 others')
    """
    if len(names) <= most + 1:
        return listing(names)
    return listing([*names[:most], f"{len(names) - most} others"])


def unsigned(row: Any, column: str, form: Any = None) -> str:
    """The `interval` of a difference whose direction the sentence gives in words.

    >>> unsigned({"gap": -9, "gap_low": -11, "gap_high": -7}, "gap", 0)
    '9 [7, 11]'
    """
    if row[column] >= 0:
        return interval(row, column, form)
    low = f"{column}_low"
    high = f"{column}_high"
    return interval({column: -row[column], low: -row[high], high: -row[low]}, column, form)


def counted(count: int, thing: str) -> str:
    """A count with its noun, as in ``1 row`` and ``2,000 rows``."""
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def capitalized(text: str) -> str:
    """The words with a capital at the start, and the other letters as they are."""
    return text[:1].upper() + text[1:]


def correlation_matrix(
    pairs: Mapping[tuple[str, str], float], labels: Mapping[str, str]
) -> pd.DataFrame:
    """The lower triangle as journals print it: numbered rows, and their numbers as the columns.

    >>> correlation_matrix({("a", "b"): 0.5}, {"a": "Age", "b": "Books"}).to_numpy().tolist()
    [['1. Age', nan], ['2. Books', 0.5]]
    """
    names = list(labels)
    columns = {}
    for place, first in enumerate(names[:-1], 1):
        columns[str(place)] = [pairs.get((first, second)) for second in names]
    table = pd.DataFrame(columns, index=range(len(names)), dtype=float)
    table.insert(0, "measure", [f"{place}. {labels[name]}" for place, name in enumerate(names, 1)])
    return table


def present(
    frame: pd.DataFrame, headings: Mapping[str, str], formats: Mapping[str, Any]
) -> Presented:
    """Columns in words and numbers as text, with ``x_low`` and ``x_high`` joined to ``x``."""
    ends = {f"{column}_{end}" for column in frame for end in ("low", "high")}
    columns = [column for column in frame if column not in ends]
    cells = [_cells(frame, column, formats.get(column, FORMATS.get(column))) for column in columns]
    return {
        "header": [_heading(frame, column, headings) for column in columns],
        "rows": [list(row) for row in zip(*cells)],
        "numeric": [is_numeric_dtype(frame[c]) and not is_bool_dtype(frame[c]) for c in columns],
    }


def _p_value(p: float) -> str:
    if p < 0.001:
        return "< .001"
    if p > 0.999:
        return "> .999"
    return f"{p:.3f}".removeprefix("0")


def _heading(frame: pd.DataFrame, column: str, headings: Mapping[str, str]) -> str:
    """It promises an interval only if some row has one."""
    has_intervals = f"{column}_low" in frame and frame[f"{column}_low"].notna().any()
    if column in headings:
        is_promised_in_vain = f"{column}_low" in frame and not has_intervals
        return (
            headings[column].removesuffix(WITH_INTERVAL)
            if is_promised_in_vain
            else headings[column]
        )
    if has_intervals:
        return words.heading(column) + WITH_INTERVAL
    return words.heading(column)


def _cells(frame: pd.DataFrame, column: str, form: Any) -> list[str]:
    values = frame[column]
    if is_bool_dtype(values):
        return ["yes" if value else "no" for value in values]
    if not is_numeric_dtype(values):
        as_text = words.name if column in words.NAMED else str
        return [GAP if pd.isna(value) else as_text(value) for value in values]
    if f"{column}_low" in frame:
        if form is None:
            form = _decimals_of_intervals(frame[f"{column}_high"] - frame[f"{column}_low"])
        return [interval(row, column, form) for row in frame.to_dict("records")]
    if form is None:
        form = _decimals_of_values(values)
    return [number(value, form) for value in values]


def _decimals_of_intervals(widths: pd.Series) -> int | None:
    """One number of decimals for a column, if its intervals are of about one width."""
    margins = widths[widths > NARROWEST_INTERVAL] / 2
    if margins.max() < 10 * margins.min():
        return decimals(margins.median(), 2)
    return None


def _decimals_of_values(values: pd.Series) -> int | None:
    """One number of decimals for a column, if its values are of one order and so can line up."""
    if is_integer_dtype(values):
        return 0
    sizes = values.abs()[values != 0].dropna()
    if len(sizes) and sizes.max() < 30 * sizes.median() < 900 * sizes.min():
        return decimals(sizes.median())
    return None
