"""The steps that leave rows out of a sample. Each is recorded in the sample's ``flow``."""

from dataclasses import replace

import pandas as pd

from pisalab.datasets.checks import check_numbers, check_plausible_values
from pisalab.datasets.cycles import YEAR, years_of_rows
from pisalab.datasets.gender import cycles_fitting_gender
from pisalab.datasets.sample import Sample
from pisalab.datasets.schools import MATCHED
from pisalab.errors import InputError

SHARES_IN_MESSAGE = 12
FEWEST_COMPLETE = 20  # rows that listwise deletion must leave


def select_cycle(sample: Sample, year: int | None) -> Sample:
    """The rows of that year, or of all years without one.

    A sample of one cycle gets its ``year``. One that stacks several keeps its column of years.
    """
    if YEAR not in sample.frame:
        return _with_inferred_cycle(sample)
    years = sample.frame[YEAR]
    if (years == 0).any():
        raise InputError(
            f"Some rows are from {years.max()}, and others do not tell their cycle. "
            "Add a column YEAR that gives it for every row."
        )
    if year and (years != year).any():
        sample = sample.keep(years == year, f"Of the cycle {year}")
    return sample.part(sample.frame)


def keep_matched_to_school(sample: Sample) -> Sample:
    """The students whose school is in the school file."""
    is_matched = sample.frame[MATCHED]
    sample = replace(sample, frame=sample.frame.drop(columns=MATCHED))
    return sample.keep(is_matched, "With their school in the school file")


def keep_analysable(sample: Sample, require_group: bool) -> Sample:
    """The rows that have an outcome, a weight, a country and, if that is required, a group."""
    roles = sample.roles
    check_numbers(sample, roles.numeric_columns())
    if roles.outcome:
        sample = _keep_with_outcome(sample)
    if roles.weight:
        sample = _keep_with_weight(sample)
    if sample.country:
        sample = _keep_with_value(sample, sample.country)
    if require_group and roles.group:
        sample = _keep_with_value(sample, roles.group)
    return sample.part(sample.frame)


def keep_complete(sample: Sample) -> Sample:
    """Listwise deletion: the rows that have every predictor, provided that there are enough."""
    complete = sample.complete()
    if len(complete.frame) < FEWEST_COMPLETE:
        missing_shares = sample.frame[sample.predictors].isna().mean()
        if len(missing_shares) > SHARES_IN_MESSAGE:
            missing_shares = missing_shares.nlargest(SHARES_IN_MESSAGE)
        shares = ", ".join(f"{name} {share:.0%}" for name, share in missing_shares.items())
        raise InputError(
            f"listwise: only {len(complete.frame)} rows have every predictor (missing: {shares}). "
            "Where questionnaire forms rotate, no student gets all questions. "
            "Set listwise to false, which fills in the missing values."
        )
    return complete


def _with_inferred_cycle(sample: Sample) -> Sample:
    """Where nothing gave the year, the values of the gender column may still rule cycles out."""
    cycles = cycles_fitting_gender(sample.cycles, sample.frame, sample.value_labels)
    year = cycles[0].year if len(cycles) == 1 else sample.year
    return replace(sample, cycles=cycles, year=year)


def _keep_with_outcome(sample: Sample) -> Sample:
    """The rows with every plausible value that their cycle has."""
    years = years_of_rows(sample.frame)
    is_filled = sample.frame[sample.roles.outcome].notna()
    check_plausible_values(is_filled, years)
    if YEAR in sample.frame:
        is_in_cycle = is_filled.groupby(years).transform("any")
        has_outcome = (is_filled == is_in_cycle).all(axis=1) & is_filled.any(axis=1)
    else:
        has_outcome = is_filled.all(axis=1)

    if not has_outcome.any():
        label = sample.label(sample.outcome).lower()
        name = sample.domain or sample.outcome
        place = " or ".join(sample.populations()) if sample.country else "any row"
        raise InputError(f"The file has no {label} ({name}) for {place}. Choose another outcome.")
    without_outcome = _populations_without_outcome(sample, has_outcome)
    sample = sample.keep(has_outcome, "With the outcome")
    return replace(sample, without_outcome=without_outcome)


def _populations_without_outcome(sample: Sample, has_outcome: pd.Series) -> tuple[str, ...]:
    """The names of the countries and cycles in which no row has the outcome."""
    keys = [sample.frame[name] for name in sample.population_columns]
    if not keys:
        return ()
    population_has_outcome = has_outcome.groupby(keys).transform("any")
    is_lost = population_has_outcome.eq(False)  # a row without a country has NaN, and is not lost
    if not is_lost.any():
        return ()
    lost = sample.keep(is_lost, "Without the outcome")
    return tuple(lost.populations())


def _keep_with_weight(sample: Sample) -> Sample:
    weights = sample.weights()
    if (weights < 0).any() or not (weights > 0).any():
        raise InputError(f"weight: {sample.roles.weight} has negative values, or none above 0.")
    return sample.keep(weights > 0, "With a weight above 0")


def _keep_with_value(sample: Sample, column: str) -> Sample:
    """The rows that have a value in the column. If all do, the flow gets no step."""
    has_value = sample.frame[column].notna()
    if not has_value.any():
        raise InputError(f"Column {column} is empty in these rows, so no row is left to analyse.")
    if has_value.all():
        return sample
    return sample.keep(has_value, f"With a value of {column}")
