"""Columns that are computed from others: ranks of answers, group means and jackknife weights."""

from dataclasses import replace
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets import replication
from pisalab.datasets.checks import check_numbers
from pisalab.datasets.cycles import years_of_rows
from pisalab.datasets.sample import Sample
from pisalab.errors import InputError
from pisalab.files.cells import as_text, spelling


def with_ranked_answers(sample: Sample, answers: list[str]) -> Sample:
    """Columns whose words or value labels are all answers become their ranks: 1, 2, 3 and so on."""
    if not answers:
        return sample
    rank_of_answer = {spelling(answer): float(rank) for rank, answer in enumerate(answers, 1)}
    if len(rank_of_answer) < len(answers):
        raise InputError("answers: a word is listed twice.")

    frame = sample.frame.copy(deep=False)
    value_labels = dict(sample.value_labels)
    problems = []
    left_out = {}
    for name in _columns_of_words(sample):
        labels = sample.value_labels.get(name, {})
        word_of = {value: labels.get(value, value) for value in sample.levels(name)}
        rank_of = {value: rank_of_answer.get(spelling(word)) for value, word in word_of.items()}
        other_words = [word_of[value] for value, rank in rank_of.items() if rank is None]
        if not other_words:
            frame[name] = frame[name].map(rank_of).astype(float)
            value_labels[name] = dict(zip(rank_of_answer.values(), answers))
        elif not _may_be_slips(rank_of, is_numeric_dtype(frame[name])):
            continue
        elif name in sample.roles.matched:
            left_out[name] = "a mix of answers and other words"
        else:
            problems.append(
                f"Column {name} holds words of answers, and also {as_text(other_words[0])!r}. "
                "Mend it, add it to answers, set missing to it if it means a gap, "
                f"or set categorical to {name}."
            )
    if problems:
        raise InputError("\n".join(problems))
    roles = sample.roles.without_predictors(left_out)
    return replace(sample, frame=frame, roles=roles, value_labels=value_labels)


def _columns_of_words(sample: Sample) -> list[str]:
    """The columns that may hold answers: those of text, and measures that have value labels."""
    roles = sample.roles
    measures = {*roles.outcome, *sample.predictors, *roles.variables, *roles.means.values()}
    labelled = measures & set(sample.value_labels)
    exempt = {*roles.categorical, roles.group, sample.country}
    return [
        name
        for name, column in sample.frame.items()
        if name not in exempt and (name in labelled or not is_numeric_dtype(column))
    ]


def _may_be_slips(rank_of: dict[Any, float | None], is_numeric: bool) -> bool:
    """Whether the values without a rank keep a column of answers from being scored as asked.

    Numbers can stay as they are if those of their labels that are answers rise with them.
    """
    ranks = [rank for rank in rank_of.values() if rank is not None]
    if is_numeric:
        return ranks != sorted(ranks)
    return len(ranks) > len(rank_of) / 2


def with_group_means(sample: Sample) -> Sample:
    """Add each group's weighted mean Σwx / Σw, over all its rows that have a value and a weight."""
    means = sample.roles.means
    group = sample.roles.group
    if not means:
        return sample
    if not group or sample.frame[group].isna().all():
        raise InputError("group_means needs groups, such as schools. Set group to their column.")
    check_numbers(sample, [*means.values(), sample.roles.weight])

    values = pd.DataFrame({name: sample.frame[source] for name, source in means.items()})
    # A row counts for nothing if it has no group, and for nothing in a column where it has no value.
    row_weights = sample.weights() * sample.frame[group].notna()
    weights = values.notna().mul(row_weights, axis="index")
    groups = sample.groups()
    weighted_sums = (values * weights).groupby(groups).transform("sum")
    total_weights = weights.groupby(groups).transform("sum")
    frame = sample.frame.join(weighted_sums / total_weights)

    cluster = "School" if sample.is_assessment else "Group"
    labels = {name: f"{cluster} mean of {sample.label(source)}" for name, source in means.items()}
    return replace(sample, frame=frame, labels=sample.labels | labels)


def with_jackknife_weights(sample: Sample) -> Sample:
    """Add replicate weights where the file gives only zones to build them from, as the IEA's do."""
    roles = sample.roles
    if not roles.zones:
        return sample
    check_numbers(sample, [*roles.zones, roles.weight])

    # Stacked cycles may differ in their method.
    method_by_year = {
        cycle.year: sample.replication or cycle.replication for cycle in sample.cycles
    }
    methods = years_of_rows(sample.frame).map(method_by_year).fillna(sample.replication_method)
    is_full = (methods == "jk2-full").to_numpy()
    zone, half = sample.frame[roles.zones].to_numpy().T
    weights = replication.jackknife(sample.weights(), zone, half, is_full)

    numbers = range(1, weights.shape[1] + 1)
    names = [f"{sample.conventions.replicate}{number}" for number in numbers]
    frame = sample.frame.join(pd.DataFrame(weights, columns=names))
    return replace(sample, frame=frame, roles=replace(roles, replicates=names))
