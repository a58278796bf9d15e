"""Numbers that look like missing codes. They are grounds for a question, and are never changed.

A column's *scale* is the sorted array of its distinct values, together with any that have a label.
"""

import re

import numpy as np

_NINES = re.compile(r"9+[4-9]|9{2,}\.9+")  # 97, 999, 99.9
_REPEATED_DIGITS = re.compile(r"66+|77+|88+")

#: A value is far from the others if the step up to it is more than so many of their SDs.
FAR_IN_SDS = 3
#: The least that −9 must lie below negative answers, however small their SD.
FAR_BELOW_NEGATIVE = 3
#: With no negative answers, −9 is a suspect if a wider step than this lies on the way up to them.
FAR_BELOW_POSITIVE = 4

LOWEST_ONE_DIGIT_CODE = 7
LOWEST_ONE_DIGIT_CODE_OF_ASSESSMENT = 6
#: The highest answer of a short rating scale, such as 1 to 5.
TOP_OF_SHORT_SCALE = 5
FEWEST_ROWS = 10  # to judge the shape of a distribution
#: At least this share chooses a rating scale's highest answer. A count thins out instead.
SHARE_AT_TOP_OF_SCALE = 0.1
#: Codes that lie close to the scale are suspects only if fewer than this share have them.
SHARE_OF_RARE_CODES = 0.2


def lookalikes(column: np.ndarray, labelled: list[float], is_assessment: bool) -> list[float]:
    """The suspects in a column without missing values. Labelled values count as part of its scale.

    >>> lookalikes(np.array([14.0, 15, 16, 98, 99]), [], False)
    [98.0, 99.0]
    >>> lookalikes(np.array([45.0, 72, 88, 99]), [], False)
    []
    """
    values = np.unique(column)
    if is_assessment and all(map(_reads_like_nines, values)):
        return values.tolist()  # a question that was not put to these students
    scale = np.union1d(values, labelled) if labelled else values
    suspects = [
        *_negative_digits(column, scale),
        *_far_below(column, scale),
        *_far_above(column, scale),
        *_digits_above_scale(column, scale, is_assessment),
    ]
    return sorted({float(suspect) for suspect in suspects if suspect in values})


def _sd(values: np.ndarray) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan


def _reads_like_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(f"{value:.15g}"))


def _reads_like_code(value: float) -> bool:
    return _reads_like_nines(value) or bool(_REPEATED_DIGITS.fullmatch(f"{value:.15g}"))


def _far_above(column: np.ndarray, scale: np.ndarray) -> list[float]:
    """The highest values, if they read like 99 or 888 and lie far above the others.

    The step up to them must be over half their size. If the highest reads like 99, a fifth is
    enough, provided that it is also far in terms of the other values' SD.
    """
    suspects = []
    for position in reversed(range(1, len(scale))):
        value = scale[position]
        if not _reads_like_code(value):
            break
        step = value - scale[position - 1]
        sd_below = _sd(column[column < value])
        is_very_far = step > value / 2
        is_far = step > value / 5 and step > FAR_IN_SDS * sd_below
        if is_very_far or (is_far and _reads_like_nines(scale[-1])):
            suspects = list(scale[position:])
    return suspects


def _far_below(column: np.ndarray, scale: np.ndarray) -> list[float]:
    """The mirror image of `_far_above`: the lowest values, if they read like −99 or −888."""
    mirrored_scale = np.flip(-scale)
    return [-value for value in _far_above(-column, mirrored_scale)]


def _negative_digits(column: np.ndarray, scale: np.ndarray) -> list[float]:
    """Whole numbers from −9 to −1, if they stand apart from the other values."""
    digits = scale[(scale >= -9) & (scale < 0) & (scale == np.floor(scale))]
    if len(digits) == 0:
        return []
    others = np.setdiff1d(scale, digits, assume_unique=True)
    if len(others) == 0:
        return []
    if others[0] < 0:
        return _minus_nine_below_negatives(column, scale)

    skips_zero = digits[-1] == -1 and others[0] >= 1
    is_symmetric = -digits[0] == others[-1]  # as a scale of −2, −1, 1, 2 is
    if skips_zero and not is_symmetric:
        return list(digits)
    widest_step = np.diff([*digits, others[0]]).max()
    if digits[0] == -9 and widest_step > FAR_BELOW_POSITIVE:
        return list(digits)
    return []


def _minus_nine_below_negatives(column: np.ndarray, scale: np.ndarray) -> list[float]:
    """Where answers can be negative, as an index's are, only a −9 far below them is a suspect."""
    lowest, next_lowest = scale[:2]
    if lowest != -9:
        return []
    sd_above = _sd(column[column > lowest])
    if next_lowest - lowest > max(FAR_BELOW_NEGATIVE, FAR_IN_SDS * sd_above):
        return [lowest]
    return []


def _digits_above_scale(column: np.ndarray, scale: np.ndarray, is_assessment: bool) -> list[float]:
    """7, 8 or 9, where whole numbers start at 0 or 1, skip some values, and end at 9."""
    lowest_code = LOWEST_ONE_DIGIT_CODE_OF_ASSESSMENT if is_assessment else LOWEST_ONE_DIGIT_CODE
    follows_skip = np.diff(scale) > 1
    possible_starts = scale[1:][follows_skip & (scale[1:] >= lowest_code)]
    if len(possible_starts) == 0:
        return []
    has_fractions = (scale != np.floor(scale)).any()
    if has_fractions or scale[0] not in (0, 1) or scale[-1] != 9:
        return []

    answers = scale[scale < possible_starts[0]]
    codes = scale[scale >= possible_starts[0]]
    if is_assessment or _is_rating_scale(column, answers, codes):
        return list(codes)
    return []


def _is_rating_scale(column: np.ndarray, answers: np.ndarray, codes: np.ndarray) -> bool:
    """Whether these are ratings with codes above them. A count may reach 9 by chance."""
    top = answers[-1]
    is_unbroken = len(answers) == top - answers[0] + 1
    is_short = len(answers) > 1 and is_unbroken and top <= TOP_OF_SHORT_SCALE
    if not is_short or len(column) < FEWEST_ROWS:
        return False

    share_at_top = (column[column < LOWEST_ONE_DIGIT_CODE] == top).mean()
    share_of_codes = (column >= LOWEST_ONE_DIGIT_CODE).mean()
    skipped_values = codes[0] - top - 1
    codes_stand_apart = skipped_values > 1 or share_of_codes < SHARE_OF_RARE_CODES
    return bool(share_at_top >= SHARE_AT_TOP_OF_SCALE and codes_stand_apart)
