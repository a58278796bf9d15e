"""All the estimates of a survey in one long table, and an account of how they were made."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from pisalab.presentation import Layout, Result
from pisalab.survey.estimates import is_survey
from pisalab.survey.population import NO_ERROR, Population
from pisalab.survey.result import WITH_INTERVAL, Context, Estimates

COLUMNS = ["country", "statistic", "estimate", "se", *WITH_INTERVAL[1:]]
COLUMNS += ["section", "meaning", "n", "dropped", "note"]
REPLICATION = {"fay": "Fay's balanced", "brr": "balanced"}  # any other is a jackknife
ON_COMPLETE_ROWS = {"linear", "descriptives", "logistic", "two_level"}
WITH_COEFFICIENTS = {"escs", "logit", "linear", "logistic"}
WITH_TWO_LEVELS = {"null", "two_level"}


@dataclass(frozen=True)
class SamplingDesign:
    """Where the estimates and standard errors of a population come from."""

    n_replicates: int
    replication: str = ""  # how the survey made them; empty if they are bootstrap resamples
    weight: str = ""
    clusters: str = "rows"
    n_plausible_values: int = 1
    has_variance_of_first: bool = False  # plausible value, in place of the mean over all
    is_plain: bool = False
    problem: str = ""  # why there are no standard errors

    @classmethod
    def of(cls, population: Population) -> Self:
        """The design that this population was given."""
        sample = population.sample
        return cls(
            n_replicates=population.weightings.weights.shape[1] - 1,
            replication=sample.replication_method if is_survey(sample) else "",
            weight=sample.weight_in_words,
            clusters=sample.clusters,
            n_plausible_values=len(population.outcome),
            has_variance_of_first=bool(population.weightings.n_variances),
            is_plain=population.is_plain,
            problem=population.problem,
        )


@dataclass(repr=False)
class Collection(Result):
    """A row for each estimate of several results, each under a name such as ``linear:ESCS``."""

    table: pd.DataFrame
    designs: Mapping[str, SamplingDesign]  # of each population
    penalized: tuple[str, ...] = ()  # the populations in which a logistic model was separated
    context: Context = field(default_factory=Context)

    def layout(self) -> Layout:
        return Layout("All estimates")

    def methods(self) -> str:
        """How the estimates in this table were made, for a paper's methods section."""
        populations_of: dict[str, list[str]] = {}
        for name in self.designs:
            for sentence in self._sentences(name):
                populations_of.setdefault(sentence, []).append(name)
        sentences = []
        for sentence, names in populations_of.items():
            if len(names) == len(self.designs):
                sentences.append(sentence)
            else:
                sentences.append(f"In {self.context.places(names)}: {sentence}")
        return " ".join(sentences)

    def _sentences(self, name: str) -> list[str]:
        """What was done in one population."""
        design = self.designs[name]
        rows = self.table[self.table.country == name]
        sections = set(rows.section)
        has_predictors = bool(sections & ON_COMPLETE_ROWS)
        sentences = []
        if design.weight:
            sentences.append(f"Estimates are weighted by {design.weight}.")
        sentences.append(self._standard_errors(design, bool(sections & WITH_COEFFICIENTS)))
        if design.n_plausible_values > 1:
            sentences.append(
                "Each plausible value was analysed on its own, and the results pooled by "
                "Rubin's rules."
            )
        if has_predictors:
            sentences.append(
                "Regressions, correlations and the predictors' means use the complete rows."
            )
        if name in self.penalized:
            sentences.append(
                "Where predictors separated the event, the logistic regression was fitted with "
                "Firth's penalty."
            )
        if sections & WITH_TWO_LEVELS:
            has_errors = rows.se[rows.section.isin(WITH_TWO_LEVELS)].notna().any()
            errors = " with sandwich standard errors" if has_errors else ""
            sentences.append(
                f"Two-level models have a random intercept for {design.clusters}, and were fitted "
                f"by maximum likelihood{errors}."
            )
            if design.weight:
                sentences.append("Weights were scaled to sum to the size of each group.")
        return sentences

    def _standard_errors(self, design: SamplingDesign, has_coefficients: bool) -> str:
        if design.problem:
            return design.problem.replace(NO_ERROR, "The estimates have no standard errors.")
        count = design.n_replicates
        if design.replication:
            method = REPLICATION.get(design.replication, "jackknife")
            text = (
                f"Standard errors come from {method} repeated replication, with {count} replicates."
            )
            if design.has_variance_of_first:
                text += " The first plausible value gives the sampling variance."
            return text
        text = f"Standard errors come from {count} bootstrap resamples of the {design.clusters}."
        if not has_coefficients:
            return text
        if design.is_plain:
            return f"{text} Those of regression coefficients are the classical ones."
        return (
            f"{text} Those of regression coefficients are cluster-robust (CR1), with Student's t "
            f"on the number of {design.clusters} less one."
        )


def long_table(results: Iterable[Estimates], outcome: str) -> pd.DataFrame:
    """The estimates of these results, population by population. ``outcome`` is its name as a term."""
    parts = [result.estimates.assign(section=result.section) for result in results]
    table = pd.concat(parts).sort_values("country", kind="stable", ignore_index=True)
    rows = list(table.itertuples())
    table["statistic"] = [_statistic(row, outcome) for row in rows]
    table["meaning"] = [_meaning(row) for row in rows]
    return table[COLUMNS]


def _statistic(row: Any, outcome: str) -> str:
    """The one name for an estimate, as docs/survey.md lists them."""
    if row.section == "escs":
        return "escs_r2" if row.quantity == "r2" else "escs_slope"
    if row.event:
        return f"{row.section}_{row.event}:{row.term}"
    if row.other and row.other != outcome:
        return f"{row.quantity}:{row.term}:{row.other}"
    if row.section == "descriptives" or (
        row.section == "linear" and row.quantity in ("beta", "vif")
    ):
        return f"{row.quantity}:{row.term}"
    if row.section in ("linear", "null", "two_level"):
        return f"{row.section}:{row.term or row.quantity}"
    if row.term:
        return f"{row.quantity}_{row.term}"
    return row.quantity


def _meaning(row: Any) -> str:
    if row.event_meaning and row.section in ("logistic", "groups"):
        return f"{row.event_meaning} | {row.meaning}"
    return row.meaning
