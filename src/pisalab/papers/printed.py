"""A score and a split, read from the way in which papers print them."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from pisalab.display import number
from pisalab.errors import InputError
from pisalab.stats.metrics import RANGES

LABELS = {"r": "r", "r2": "R²", "mse": "MSE", "accuracy": "accuracy"}
FORMATS = {"r": 3, "r2": 3, "mse": None, "accuracy": "%"}  # see `pisalab.display.number`
EXAMPLE = "Write it as r=0.78, r2=0.61, mse=5400 or accuracy=85%."
COARSEST_PLACE = 0.01  # r = 0.8 stands for 0.80, and not for anything from 0.75 to 0.85
SPLIT_TOLERANCE = 0.011  # so that 33/33/33 is a split
_SCORE = re.compile(
    r"(?P<statistic>[a-z]+2?)[=:]?"
    r"(?P<digits>-?(?:\d*[.,])?\d+(?:e[-+]?\d{1,2})?)"
    r"(?P<percent>%?)"
)
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2},\d{3}")  # as in 5,400


class Printed(NamedTuple):
    """The score that a paper reports."""

    statistic: str  # r, r2, mse or accuracy
    value: float
    rounding: float  # half a unit in the last place

    @property
    def label(self) -> str:
        """The statistic's name in a sentence."""
        return LABELS[self.statistic]

    @property
    def sign(self) -> int:
        """1 if a higher score is better, and −1 if a lower one is."""
        return -1 if self.statistic == "mse" else 1

    def format(self, score: float) -> str:
        """Any value of this statistic as text."""
        return number(score, FORMATS[self.statistic])

    def is_better_than(self, scores: Any) -> Any:
        """Whether the printed value beats a score, or each of several."""
        return self.sign * self.value > self.sign * scores


def read_printed(text: str) -> Printed:
    """A score as a paper prints it.

    >>> read_printed("R² = 61,5 %")
    Printed(statistic='r2', value=0.615, rounding=0.0005)
    """
    plain = re.sub(r"[\s^]", "", text.lower())
    plain = plain.replace("²", "2").replace("−", "-")
    match = _SCORE.fullmatch(plain)
    if not match or match["statistic"] not in LABELS:
        raise InputError(f"printed: {text!r} is not one statistic with its value. {EXAMPLE}")
    statistic, digits, percent = match.groups()
    if statistic == "mse" and (percent or _THOUSANDS_OR_DECIMALS.fullmatch(digits)):
        raise InputError(f"printed: write {text!r} with no % and no comma, as in mse=5400.5.")

    value = Decimal(digits.replace(",", "."))  # which, unlike a float, remembers its last place
    if percent:
        value = value.scaleb(-2)
    lowest, highest = RANGES[statistic]
    if not lowest <= value <= highest:
        message = f"printed: {statistic} cannot be {value}."
        if 1 < value <= 100:
            message += f" For a percentage, write {statistic}={digits}%."
        raise InputError(message)

    last_place = 10.0 ** int(value.as_tuple().exponent)
    if statistic != "mse":
        last_place = min(last_place, COARSEST_PLACE)
    return Printed(statistic, float(value), last_place / 2)


def read_split(items: Sequence[str]) -> tuple[float, ...]:
    """The shares of a split in two or three, from percentages or from shares.

    >>> read_split(["70/30"]), read_split(["0.6", "0.2", "0.2"])
    ((0.7, 0.3), (0.6, 0.2, 0.2))
    """
    text = " ".join(items).strip("% ")
    parts = [_number_or_nan(part) for part in re.split(r"[-/:%\s]+", text)]
    total = sum(parts)
    adds_up = any(abs(total / whole - 1) < SPLIT_TOLERANCE for whole in (1, 100))
    if len(parts) not in (2, 3) or not adds_up or parts[0] == 0:
        raise InputError(
            f"split: {'/'.join(items)!r} is no split. Give the percentages of training and test "
            "rows, as in 70/30, or of training, validation and test rows, as in 60/20/20."
        )
    return tuple(part / total for part in parts)


def _number_or_nan(text: str) -> float:
    return float(text) if re.fullmatch(r"\d*\.?\d+", text) else np.nan
