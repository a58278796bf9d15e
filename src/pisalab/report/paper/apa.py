"""Numbers and titles as the APA's Publication Manual (7th edition) asks for them."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from pisalab.display import GAP, NARROWEST_INTERVAL, coefficient_decimals, number

_MINOR_WORDS = set("a an and as at but by for in of on or per the to".split())  # noqa: SIM905


class Style(NamedTuple):
    """How one kind of statistic is printed."""

    form: Any = None  # as for `pisalab.display.number`; None is two decimals, or more if tiny
    leading_zero: bool = True


ESTIMATE = Style()
TWO_DECIMALS = Style(2)
COUNT = Style(0)
PERCENT = Style("%")
P_VALUE = Style("p")
#: A statistic that cannot exceed 1.
BOUNDED = Style(2, leading_zero=False)
#: Differences in R² are judged against a margin of .01, which two decimals would blur.
R2_DIFFERENCE = Style(3, leading_zero=False)

#: By the name of a table's column, or of a statistic in the survey's table of all estimates.
STYLES = {
    **dict.fromkeys(["n", "lost", "missing"], COUNT),
    **dict.fromkeys(["p", "gain_p", "accuracy_gain_p"], P_VALUE),
    **dict.fromkeys(["t", "z", "vif", "skewness", "kurtosis"], TWO_DECIMALS),
    **dict.fromkeys(["share", "strength", "accuracy", "accuracy_gain", "majority"], PERCENT),
    **dict.fromkeys(["r", "beta", "icc", "kappa", "auc", "direction"], BOUNDED),
    **dict.fromkeys(["r2", "r2_between", "r2_within", "r2_without_bias", "r2_there"], BOUNDED),
    **dict.fromkeys(["gain", "over_splines", "over_ridge", "loss", "refit"], R2_DIFFERENCE),
}


def style_of(name: str) -> Style:
    """The style of a column or a statistic."""
    return STYLES.get(name, ESTIMATE)


def statistic(value: float, style: Style = ESTIMATE) -> str:
    """One number.

    >>> statistic(501.9024), statistic(-0.2449, BOUNDED), statistic(0.00312)
    ('501.90', '−.24', '0.0031')
    """
    form = "coefficient" if style.form is None else style.form
    text = number(value, form)
    if style.leading_zero:
        return text
    return re.sub(r"^(−?)0\.", r"\1.", text)


def with_limits(row: Mapping[str, Any], column: str, style: Style) -> tuple[str, str]:
    """An estimate and its interval, to the same decimals. An interval that is not there is a dash.

    >>> with_limits({"r": 0.5, "r_low": 0.412, "r_high": 0.587}, "r", BOUNDED)
    ('.50', '[.41, .59]')
    """
    low = row[f"{column}_low"]
    high = row[f"{column}_high"]
    if not high - low > NARROWEST_INTERVAL:
        return statistic(row[column], style), GAP
    if style.form is None:
        style = style._replace(form=coefficient_decimals((high - low) / 2))
    return statistic(row[column], style), f"[{statistic(low, style)}, {statistic(high, style)}]"


def p_value(p: float) -> str:
    """A p-value inside a sentence.

    >>> p_value(0.0004), p_value(0.029)
    ('p < .001', 'p = .029')
    """
    text = statistic(p, P_VALUE)
    if text.startswith(("<", ">")):
        return f"p {text}"
    return f"p = {text}"


def coefficient(row: pd.Series) -> str:
    """A regression coefficient or an odds ratio, with its interval and its test."""
    if "odds" in row:
        value, limits = with_limits(row, "odds", ESTIMATE)
        parts = [f"OR = {value}"]
    else:
        value, limits = with_limits(row, "estimate", ESTIMATE)
        parts = [f"B = {value}"]
    parts.append(f"95% CI {limits}")
    if pd.notna(row.get("beta")):
        parts.append(f"β = {statistic(row.beta, BOUNDED)}")
    parts.append(p_value(row.p))
    return ", ".join(parts)


def title_case(caption: str) -> str:
    """Capitals for the major words. A word with a digit or another script may be a user's name.

    >>> title_case("R² on held-out schools, with 95% intervals")
    'R² on Held-Out Schools, With 95% Intervals'
    """

    def capitalize(word: re.Match[str]) -> str:
        starts_a_part = word.start() == 0 or caption[: word.start()].endswith(": ")
        if word[0] in _MINOR_WORDS and not starts_a_part:
            return word[0]
        return word[0].capitalize()

    return re.sub(r"(?<![\w'’.])[a-z]+(?!\w|\.\w)", capitalize, caption)
