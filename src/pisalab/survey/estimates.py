"""Statistics of a sample by its survey design, withheld where they would rest on too few rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from threadpoolctl import threadpool_limits

from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.progress import progress
from pisalab.stats.survey import bootstrap, estimate

FEWEST_STUDENTS, FEWEST_SCHOOLS = 30, 5  # the OECD's rule
NO_ERROR = "No standard error."

Array = np.ndarray


class Name(NamedTuple):
    """A statistic's name, the same in words, and any reason to withhold it, and its possible values."""

    statistic: str
    meaning: str
    note: str = ""
    limits: tuple[float, float] = (-np.inf, np.inf)


class Estimate(NamedTuple):
    """A row of the ``survey`` table. ``dropped`` is the weighted share of rows with gaps."""

    statistic: str
    estimate: float
    se: float
    estimate_low: float
    estimate_high: float
    meaning: str
    n: int | None
    dropped: float
    note: str
    df: float


def too_few(sample: Sample, rows: Array, groups: Array | None = None) -> str:
    """Why nothing may be said of these rows alone, or nothing: the one rule for small cells.

    Pass the sample's ``groups`` if they are at hand.

    >>> from pisalab import load_sample
    >>> sample = load_sample("stand-in")
    >>> too_few(sample, sample.groups() < 4)
    'Fewer than 30 students or 5 schools: not reported.'
    """
    if not is_survey(sample):
        return f"Fewer than {FEWEST_SHOWN} rows: not reported." if rows.sum() < FEWEST_SHOWN else ""
    schools = _count((sample.groups() if groups is None else groups)[rows])
    if rows.sum() < FEWEST_STUDENTS or schools < FEWEST_SCHOOLS:
        return f"Fewer than {FEWEST_STUDENTS} students or {FEWEST_SCHOOLS} schools: not reported."
    return ""


def is_survey(sample: Sample) -> bool:
    """Whether the file is an assessment's, under its own column names or others."""
    return sample.is_assessment or bool(sample.roles.replicates) or len(sample.roles.outcome) > 1


class Survey:
    """One population with its weightings: a survey's own, or else resamples of whole groups.

    >>> from pisalab import load_sample
    >>> from pisalab.stats.metrics import average
    >>> survey = Survey(load_sample("stand-in"))
    >>> (mean,) = survey.estimates(lambda y, W: {("mean", "Mean"): average(y, W)})
    >>> mean.statistic, mean.note
    ('mean', '')
    """

    def __init__(self, sample: Sample, seed: int = 0) -> None:
        self.sample, self.groups, self.weight = sample, sample.groups(), sample.weights()
        self.scores = np.array(
            [sample.y()] if sample.class_names else sample.frame[sample.roles.outcome].T,
            float,
        )
        self.df: float = np.inf
        if is_survey(sample):
            weightings, problem = sample.replicate_weights()
        else:
            weightings, self.df = bootstrap(self.weight, self.groups, seed), self.groups.max()
            problem = "" if self.df else "All rows are in one group."
        # A replicate that leaves out a whole category can then still be solved.
        weights = np.maximum(weightings.weights, 1e-9 * self.weight[:, None], order="C")
        is_early_iea = (
            sample.assessment in ("TIMSS", "PIRLS") and sample.replication_method == "jk2"
        )
        self.weightings = weightings._replace(
            weights=weights, n_variances=1 if is_early_iea else None
        )
        problem = " ".join(filter(None, [problem, sample.missing_plausible_values()]))
        self.problem = problem and f"{NO_ERROR} {problem}"

    @property
    def is_plain(self) -> bool:
        """Whether the rows are independent and count alike, as textbook formulas assume."""
        return not (is_survey(self.sample) or self.sample.roles.weight or self.sample.roles.group)

    def flaw(self, *cells: Array) -> str:
        """Why a statistic of these masks of rows gets no estimate or no standard error, or nothing."""
        if small := max(too_few(self.sample, rows, self.groups) for rows in cells):
            return small
        needed = min(FEWEST_SCHOOLS, self.groups.max() + 1)
        lone = any(_count(self.groups[rows]) < needed for rows in cells)
        return f"{NO_ERROR} The rows come from fewer than {needed} groups." if lone else ""

    def estimates(
        self,
        statistic: Callable[[Any, Array], Mapping[Any, Array]],
        *cells: Array,
        draws: Iterable[Any] | None = None,
    ) -> list[Estimate]:
        """``statistic(y, W)`` under all weightings, pooled over the plausible values.

        It returns arrays by `Name`. With ``cells``, which are masks, it gets the rows in any of them.
        """
        cells = cells or (np.ones(len(self.weight), bool),)
        rows = np.any(cells, axis=0)
        weightings = self.weightings._replace(weights=self.weightings.weights[rows])
        with np.errstate(divide="ignore", invalid="ignore"):  # an empty cell, which is not reported
            table = estimate(statistic, draws or self.scores[:, rows], weightings)
        return self.reported(table.to_numpy(object), cells, self.df)

    def reported(self, found: Iterable, cells: Sequence[Array], df: float) -> list[Estimate]:
        """Each name, estimate and standard error with its interval, less what is withheld."""
        flaw, n, rows = self.flaw(*cells), int(np.any(cells, axis=0).sum()), []
        for key, value, se in found:
            name = Name(*key)
            notes = filter(None, [flaw, name.note, self.problem])
            note = min(notes, key=lambda note: note.startswith(NO_ERROR), default="")
            value = value if not note or note.startswith(NO_ERROR) else np.nan
            half = stdtrit(df, 0.975) * (se := np.nan if note else se)
            shown = n if n >= FEWEST_SHOWN else None
            low, high = np.clip([value - half, value + half], *name.limits)
            rows.append(
                Estimate(name.statistic, value, se, low, high, name.meaning, shown, 0.0, note, df)
            )
        return rows


def for_each(
    populations: Mapping[str, Any], section: str, rows: Callable[[Any], Iterable[Estimate]]
) -> pd.DataFrame:
    """A section of the ``survey`` table, from the rows that a function gives for each population.

    >>> list(for_each({}, "levels", list))[:4]
    ['country', 'statistic', 'estimate', 'se']
    """
    with threadpool_limits(1):  # on products of this size, more threads only wait for each other
        each = progress(populations.items(), section)
        found = [(name, *row) for name, population in each for row in rows(population)]
    table = pd.DataFrame(found, columns=["country", *Estimate._fields])
    table.insert(6, "section", section)
    return table.astype({"n": "Int64", "estimate": float, "se": float})


def _count(groups: Array) -> int:
    return int(np.count_nonzero(np.bincount(groups)))
