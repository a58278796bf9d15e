"""Leaving out the columns that ``all`` or a pattern brought in, and whose values cannot serve.

A predictor that the user named is never left out here: `checks` stops the run for it instead.
"""

import re
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets import copies
from pisalab.datasets.checks import most_levels
from pisalab.datasets.missing_codes import IF_NO_ANSWER
from pisalab.datasets.patterns import DESIGN, SCORE
from pisalab.datasets.row_ids import is_named_like_id, last_word
from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.errors import InputError

# The reasons for which its values rule a column out.
EMPTY = "empty"
MOSTLY_EMPTY = "missing in more than half of the rows"
CONSTANT = "constant, or nearly so"
DATE = "a date or a time"
TOO_MANY_VALUES = "free text, or too many categories"
DIGITS = "digits saved as text"
INFINITE = "infinite in some row"
SUSPECTED_CODE = "suspected of an undeclared missing code"
UNREADABLE = "not readable in one way throughout"
FROM_OUTCOME = "a copy of the outcome, or made from it"
IN_FORMULA = "part of a sum that gives the outcome exactly"

#: A column with a name such as ``room_number`` is an id if it has more values than this.
MOST_VALUES_BESIDE_ID_NAME = 10
FEWEST_SERIAL_NUMBERS = 20
_DATE = re.compile(r"(\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{2,4}|\d\d?:\d\d)([ T:].*)?")


def reason_for_unreadable(error: str) -> str:
    """The reason to list in place of an error's message, which may quote a student's cell."""
    return SUSPECTED_CODE if IF_NO_ANSWER in error else UNREADABLE


def with_usable_predictors(sample: Sample) -> Sample:
    """The sample without the matched predictors that cannot serve, which its roles then list."""
    if not sample.roles.matched and not sample.roles.left_out:
        return sample
    reasons = {name: _reason_in_values(name, sample) for name in sample.roles.matched}
    sample = sample.without_predictors({name: why for name, why in reasons.items() if why})
    if sample.roles.matched and sample.roles.outcome:
        sample = sample.without_predictors(_made_from_scores(sample))
    if not sample.predictors:
        left_out = sample.roles.left_out
        examples = {reason: name for name, reason in reversed(left_out.items())}
        why = "; ".join(f"{name} is {reason}" for reason, name in examples.items())
        raise InputError(f"predictors: no column is left. {why}. Name the predictors one by one.")

    # The other domains' scores were read only to be compared with.
    roles = replace(sample.roles, other_scores=[])
    scores = {name for measure in sample.roles.other_scores for name in measure}
    unneeded = scores - set(roles.required_columns())
    return replace(sample, roles=roles, frame=sample.frame.drop(columns=unneeded, errors="ignore"))


def _reason_in_values(name: str, sample: Sample) -> str:
    """Why the column's own values make it useless, or nothing."""
    column = sample.frame[name]
    counts = column.value_counts()
    n_values = counts.sum()
    if n_values == 0:
        return EMPTY
    if n_values < len(column) / 2:
        return MOSTLY_EMPTY
    if n_values - counts.max() < FEWEST_SHOWN and len(counts) < FEWEST_SHOWN:
        return CONSTANT
    if name not in sample.roles.categorical and _is_id(name, counts, sample.is_assessment):
        return DESIGN
    if is_numeric_dtype(column):
        if np.isinf(counts.index).any():
            return INFINITE
    elif all(_DATE.fullmatch(text) for text in counts.index):
        return DATE
    elif not sample.is_named_category(name) and counts.index.str.isdigit().all():
        return DIGITS
    is_varied = len(counts) > most_levels(n_values)
    if is_varied and sample.is_categorical(name):
        return TOO_MANY_VALUES
    return ""


def _is_id(name: str, counts: pd.Series, is_assessment: bool) -> bool:
    """Whether the column is named like an id, or numbers the rows."""
    if last_word(name) == "id":
        return True
    if not is_assessment and is_named_like_id(name) and len(counts) > MOST_VALUES_BESIDE_ID_NAME:
        return True
    if not is_numeric_dtype(counts.index) or counts.max() > 1:
        return False
    values = np.sort(counts.index)
    if len(values) < FEWEST_SERIAL_NUMBERS or not np.isfinite(values).all():
        return False
    return bool((values % 1 == 0).all() and np.median(np.diff(values)) == 1)


def _made_from_scores(sample: Sample) -> dict[str, str]:
    """The matched predictors that come from the outcome or another score, each with the reason."""
    names = sample.roles.matched
    X = np.array([_as_numbers(sample, name) for name in names]).T
    from_scores = np.zeros(len(names), bool)
    for measure in sample.roles.other_scores:
        scores = sample.frame.filter(items=measure).select_dtypes("number").dropna(axis="columns")
        if not scores.empty:
            from_scores |= _are_derived(X, scores.to_numpy(float), sample)
    reasons = dict.fromkeys(compress(names, from_scores), SCORE)

    # In stacked cycles, only the plausible values that every row has can be compared.
    complete = [name for name in sample.roles.outcome if not sample.frame[name].hasnans]
    outcomes = np.column_stack([_as_numbers(sample, name) for name in complete])
    is_derived = _are_derived(X, outcomes, sample)
    is_quantity = np.array([not sample.is_categorical(name) for name in names])
    if sample.outcome in sample.roles.categorical:  # the score that the classes were cut from
        for place in np.flatnonzero(is_quantity):
            is_derived[place] |= copies.follow_from(outcomes, X[:, place]).any()
    elif len(sample.roles.outcome) == 1:
        places = np.flatnonzero(is_quantity & ~is_derived)
        is_part = copies.parts_of_formula(X[:, places], outcomes[:, 0])
        reasons.update({names[place]: IN_FORMULA for place in places[is_part]})
    return reasons | dict.fromkeys(compress(names, is_derived), FROM_OUTCOME)


def _are_derived(X: np.ndarray, scores: np.ndarray, sample: Sample) -> np.ndarray:
    """For each column, whether it comes from one of a measure's columns or from their mean."""
    mean = scores.mean(axis=1)
    sources = np.column_stack([scores, mean])
    is_derived = copies.are_copies(X, sources) | copies.follow_from(X, mean)
    if scores.shape[1] > 1:
        is_derived |= copies.follow_from(X, scores[:, 0])
    if sample.roles.group:
        is_derived |= copies.are_group_means(X, sources, sample.groups(), sample.weights())
    return is_derived


def _as_numbers(sample: Sample, name: str) -> np.ndarray:
    column = sample.frame[name]
    if is_numeric_dtype(column):
        return column.to_numpy(float)
    return sample.codes(name).to_numpy()
