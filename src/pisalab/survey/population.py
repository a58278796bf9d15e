"""One country in one cycle with its weightings, from which any statistic gets a standard error."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.stats.intervals import confidence_interval
from pisalab.stats.survey import Statistic, bootstrap, estimate
from pisalab.survey.estimates import (
    FEWEST_SCHOOLS,
    Estimate,
    Name,
    count_groups,
    is_survey,
    too_few,
)

Array = np.ndarray

#: A note that starts so withholds the standard error alone. Any other withholds the estimate too.
NO_ERROR = "No standard error."
#: Of a row's final weight. A replicate that leaves out a whole category can then still be solved.
SMALLEST_WEIGHT = 1e-9
#: With fewer groups than this, standard errors that rest on whole groups tend to be too small.
FEW_GROUPS = 30


class Population:
    """One population with its weightings: a survey's own, or else resamples of whole groups.

    ``outcome`` is plausible values × rows. ``problem`` says why there are no standard errors.

    >>> from pisalab import load_sample
    >>> from pisalab.stats.metrics import average
    >>> from pisalab.survey.estimates import Name
    >>> population = Population(load_sample("stand-in"))
    >>> (mean,) = population.estimates(lambda y, W: {Name("mean", "Mean"): average(y, W)})
    >>> mean.name.quantity, mean.note
    ('mean', '')
    """

    def __init__(self, sample: Sample, seed: int = 0) -> None:
        self.sample = sample
        self.groups = sample.groups()
        self.weight = sample.weights()
        if sample.class_names:
            self.outcome = np.array([sample.y()], float)
        else:
            self.outcome = np.array(sample.frame[sample.roles.outcome].T, float)

        if is_survey(sample):
            weightings, problem = sample.replicate_weights()
        else:
            weightings = bootstrap(self.weight, self.groups, seed)
            problem = "" if self.groups.max() else "All rows are in one group."
        floor = SMALLEST_WEIGHT * self.weight[:, None]
        self.weightings = weightings._replace(
            weights=np.maximum(weightings.weights, floor, order="C"),
        )
        problems = [text for text in (problem, sample.missing_plausible_values()) if text]
        self.problem = " ".join([NO_ERROR, *problems]) if problems else ""

    @property
    def is_plain(self) -> bool:
        """Whether the rows are independent and count alike, as textbook formulas assume."""
        return not (is_survey(self.sample) or self.sample.roles.weight or self.sample.roles.group)

    def suppression_reason(self, *cells: Array, subject: str = "The rows") -> str:
        """Why a statistic of these masks of rows gets no estimate or no standard error, or nothing."""
        for rows in cells:
            reason = too_few(self.sample, rows, self.groups)
            if reason:
                return reason
        needed = min(FEWEST_SCHOOLS, self.groups.max() + 1)
        if any(count_groups(self.groups[rows]) < needed for rows in cells):
            return f"{NO_ERROR} {subject} come from fewer than {needed} groups."
        return ""

    def estimates(
        self, statistic: Statistic, *cells: Array, plausible_values: Iterable[Any] | None = None
    ) -> list[Estimate]:
        """``statistic(y, W)`` under all weightings, pooled over the plausible values.

        It returns arrays by `Name`. With ``cells``, which are masks, it gets the rows in any of
        them. With ``plausible_values``, it gets each of those in place of the outcome's.
        """
        if not cells:
            cells = (np.ones(len(self.weight), bool),)
        rows = np.any(cells, axis=0)
        if plausible_values is None:
            plausible_values = self.outcome[:, rows]
        weightings = self.weightings._replace(weights=self.weightings.weights[rows])
        with np.errstate(divide="ignore", invalid="ignore"):  # an empty cell, which is not reported
            table = estimate(statistic, plausible_values, weightings)
        return self.report(table.to_numpy(object), cells, weightings.df)

    def report(self, values: Iterable, cells: Sequence[Array], df: float) -> list[Estimate]:
        """Each name, estimate and standard error with its interval, less what is withheld."""
        reason = self.suppression_reason(*cells)
        count = int(np.any(cells, axis=0).sum())
        n = count if count >= FEWEST_SHOWN else None
        cautions = self._few_groups(df)
        estimates = []
        for name, value, se in values:
            note = _gravest([reason, name.note, self.problem]) or _why_undefined(name, value, se)
            if note:
                se = np.nan
            if withholds_estimate(note):
                value = np.nan
            low, high = np.clip(confidence_interval(value, se, df), *name.limits)
            estimates.append(Estimate(name, value, se, low, high, n, 0.0, note, df, cautions))
        return estimates

    def _few_groups(self, df: float) -> tuple[str, ...]:
        if self.problem or not self.sample.roles.group or df + 1 >= FEW_GROUPS:
            return ()
        caution = (
            f"The standard errors rest on only {df + 1:.0f} {self.sample.clusters}. With so few "
            "they tend to be too small, so read the intervals and p-values as rough."
        )
        return (caution,)


def _why_undefined(name: Name, value: float, se: float) -> str:
    """The note for a blank that no rule asked for."""
    if np.isnan(value):
        return f"No estimate: “{name.meaning}” is undefined in these rows."
    if np.isnan(se):
        return f"{NO_ERROR} “{name.meaning}” is undefined under some of the weightings."
    return ""


def withholds_estimate(note: str) -> bool:
    """Whether a note takes the estimate away, and not only its standard error."""
    return bool(note) and not note.startswith(NO_ERROR)


def _gravest(notes: list[str]) -> str:
    """The first note that withholds the estimate, or else the first that says anything."""
    for note in notes:
        if withholds_estimate(note):
            return note
    return next(filter(None, notes), "")
