"""From predictors to the terms of a regression: complete rows, and a category as zeros and ones."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pisalab.datasets.label_words import brief
from pisalab.datasets.sample import Sample
from pisalab.files.cells import as_text
from pisalab.survey.disclosure import SECOND_CELL, is_handful, is_nearly_constant, withheld_counts
from pisalab.survey.estimates import Name, too_few
from pisalab.survey.population import Population

Array = np.ndarray

#: A predictor with one of these names gets an underscore, to tell it from the statistic.
RESERVED = {"intercept", "r2", "between", "within", "icc"}
#: An assessment's file gives these two terms without being asked, under whatever column names.
BACKGROUND = ("ESCS", "male")
#: Stands between a category and its reference, in a term's words.
AGAINST = ", against "


class Term(NamedTuple):
    """One column of a regression."""

    name: str
    meaning: str
    values: Array  # plausible values × rows
    note: str = ""  # any reason to withhold its estimates
    column: str = ""  # of a category, which has a term for each value

    @property
    def mention(self) -> str:
        """The term inside a sentence."""
        return self.name if self.meaning == self.name else f"“{self.meaning}”"

    def estimate_name(self, quantity: str) -> Name:
        """The name of one quantity of this term, such as its coefficient or its mean."""
        return Name(quantity, self.meaning, self.name, note=self.note)


#: A finished term, or the columns of one predictor: one for each of its plausible values.
Predictor = Term | list[str]


def background_term(sample: Sample, name: str) -> Term | None:
    """The term for one of `BACKGROUND`, if the sample has it and it is not the outcome."""
    if name == "male":
        boy = sample.boy
        if boy is None:
            return None
        _, label = sample.gender_labels
        return Term("male", "Boy" if label == "Boys" else label, boy[None])
    escs = sample.escs
    if escs is None or sample.outcome == sample.roles.escs:
        return None
    return Term("ESCS", sample.label(sample.roles.escs or "ESCS"), escs[None])


class Coding:
    """The ``terms`` that stand for some predictors, and the rows that are ``complete`` in them all.

    A category is set against its reference category: the one that the user chose, or else the first
    that is large enough to report. ``rare`` marks the rows of those too small, and ``left_out`` says
    why a predictor is no term. ``cautions`` name the chosen references that could not be used.
    """

    def __init__(self, population: Population, predictors: Sequence[Predictor]) -> None:
        self.population = population
        self.complete = np.ones(len(population.weight), bool)
        self.left_out: dict[str, str] = {}
        with_values = []
        for predictor in predictors:
            is_missing = self._is_missing(predictor)
            if is_missing.all() and not isinstance(predictor, Term):
                self.left_out[predictor[0]] = "has no values"  # as where a country omits a scale
                continue
            with_values.append(predictor)
            self.complete &= ~is_missing
        self.rare = np.zeros(len(population.weight), bool)
        self.cautions: list[str] = []
        self.terms: list[Term] = []
        for predictor in with_values:
            self.terms += self._code(predictor)

    def _is_missing(self, predictor: Predictor) -> Array:
        if isinstance(predictor, Term):
            return np.isnan(predictor.values).any(axis=0)
        frame = self.population.sample.frame
        return np.any([frame[column].isna().to_numpy() for column in predictor], axis=0)

    def _code(self, predictor: Predictor) -> list[Term]:
        if isinstance(predictor, Term):
            return [predictor]
        sample = self.population.sample
        name = predictor[0]
        # A number with two values makes two groups of rows, either of which may be too small.
        if sample.is_categorical(name) or sample.frame[name][self.complete].nunique() <= 2:
            return self._contrasts(name)
        values = sample.frame[predictor].to_numpy(float).T
        note = ""
        if is_nearly_constant(values[0, self.complete]):
            self.rare |= self.complete & (values[0] != np.median(values[0, self.complete]))
            note = f"Not reported: {sample.mention(name)} is the same in all but a few rows."
        return [Term(_unreserved(name), sample.label(name), values, note)]

    def _contrasts(self, name: str) -> list[Term]:
        """A term for each value of this column but the reference category."""
        population = self.population
        sample = population.sample
        column = sample.frame[name]
        levels = dict(zip(sample.levels(name), sample.level_labels(name)))
        members = {value: self.complete & (column == value).to_numpy() for value in levels}
        members = {value: rows for value, rows in members.items() if rows.any()}
        large = [
            value for value in members if not too_few(sample, members[value], population.groups)
        ]
        if len(members) == 1:
            self.left_out[name] = "is constant"
            return []
        if not large:
            self.left_out[name] = "has no value that enough rows share"
            return []

        withheld = {}
        if is_handful(self.complete & ~np.any([members[value] for value in large], axis=0)):
            withheld = withheld_counts(members)
        reference = self._reference(
            name, [value for value in large if value not in withheld] or large
        )
        label = sample.label(name)
        terms = []
        for value, rows in members.items():
            if value not in large:
                self.rare |= rows
            if value == reference:
                continue
            subject = f"The rows of {label} = {levels[value]}, or of {levels[reference]},"
            note = population.suppression_reason(rows, members[reference], subject=subject)
            if value not in large:
                note += f" {label} = {levels[value]} is too rare."
            elif value in withheld:
                note = f"{SECOND_CELL} Another value of {label} is too rare."
            if sample.is_categorical(name) or name in sample.references:
                meaning = f"{label}: {brief(levels[value])}{AGAINST}{brief(levels[reference])}"
                terms.append(
                    Term(f"{name}={as_text(value)}", meaning, rows[None] * 1.0, note, name)
                )
            else:
                terms.append(Term(_unreserved(name), label, column.to_numpy(float)[None], note))
        return terms

    def _reference(self, name: str, candidates: list[Any]) -> Any:
        """The value that the user chose, if it is among those that can be reported."""
        sample = self.population.sample
        chosen = sample.references.get(name, candidates[0])
        if chosen in candidates:
            return chosen
        levels = dict(zip(sample.levels(name), sample.level_labels(name)))
        wanted = levels.get(chosen, as_text(chosen))
        self.cautions.append(
            f"Too few rows have {sample.label(name)} = {wanted} to set the others "
            f"against it, so the reference category is {levels[candidates[0]]}."
        )
        return candidates[0]


def _unreserved(name: str) -> str:
    return f"{name}_" if name in RESERVED else name
