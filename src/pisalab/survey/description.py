"""`SampleDescription`, which describes the rows of a sample as they are, without its weights."""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.presentation import Layout, Table
from pisalab.stats.survey import bootstrap, tabulate
from pisalab.survey import disclosure
from pisalab.survey.description_results import (
    MissingValues,
    SampleCorrelations,
    SampleDescriptives,
    SampleFlow,
    Variables,
)
from pisalab.survey.disclosure import ANY_PREDICTOR
from pisalab.survey.estimates import too_few

Array = np.ndarray
SMALLEST_VARIANCE = 1e-12  # of a z-score in a resample; any less is a constant's rounding error


class SampleDescription:
    """One population's rows, unweighted and with the first plausible value.

    Each interval comes from bootstrap resamples of whole groups, which ``seed`` decides. Nothing
    is said of a small cell.

    >>> from pisalab import load_sample
    >>> SampleDescription(load_sample("stand-in")).flow().table.step.iloc[-1]
    'With every predictor'
    """

    def __init__(self, sample: Sample, seed: int = 0) -> None:
        sample = sample.single_population()
        self.sample = sample
        self.groups = sample.groups()
        self.n_groups = self.groups.max() + 1
        # A resample weighs whole groups, so every sum is first taken within each group.
        n = len(self.groups)
        self._sum_by_group = csr_array((np.ones(n), (self.groups, np.arange(n))))
        self._resamples = bootstrap(np.ones(self.n_groups), np.arange(self.n_groups), seed)
        self._outcome = sample.y()
        self._unit = sample.unit
        if sample.class_names:
            self._outcome = 100.0 * (self._outcome == len(sample.class_names) - 1)
            self._unit = f"percentage points of “{sample.class_labels[-1]}”"

    def flow(self) -> SampleFlow:
        """The rows that each step of the selection left, down to listwise deletion."""
        sample = self.sample
        table = pd.DataFrame(sample.complete().flow, columns=["step", "n"])
        table["lost"] = -table.n.diff().fillna(0).astype(int)
        table["share"] = table.n / table.n[0]
        return SampleFlow(
            table,
            n=len(sample.frame),
            n_groups=self.n_groups if sample.roles.group else None,
            cases=sample.cases,
            clusters=sample.clusters,
            has_predictors=bool(sample.predictors),
            missing_codes={
                sample.mention(name): count for name, count in sample.missing_codes.items()
            },
        )

    def variables(self) -> Variables:
        """Each column in use, with its label, its role and its kind."""
        sample = self.sample
        rows = []
        for name in [sample.outcome, *sample.predictors]:
            role = "outcome" if name == sample.outcome else "predictor"
            kind = "category" if sample.is_categorical(name) else "number"
            rows.append((name, sample.label(name), role, kind))
        for role, column in [("weight", sample.roles.weight), ("group", sample.roles.group)]:
            if column:
                rows.append((column, sample.label(column), role, "sampling design"))
        table = pd.DataFrame(rows, columns=["variable", "meaning", "role", "kind"])
        constant = [name for name in sample.predictors if sample.frame[name].nunique() == 1]
        return Variables(
            table,
            constant=[sample.mention(name) for name in constant],
            is_pisa=sample.assessment == "PISA",
            nearly_constant=[sample.mention(name) for name in self._nearly_constant],
        )

    def missing_values(self) -> MissingValues:
        """For each predictor, the mean outcome of the rows that lack it minus that of the rest."""
        sample = self.sample
        is_missing = sample.frame[sample.predictors].isna()
        is_missing[ANY_PREDICTOR] = is_missing.any(axis=1)
        masks = {name: mask.to_numpy() for name, mask in is_missing.items() if mask.nunique() == 2}

        def difference(rows: Array, weights: Array) -> Array:
            return self._mean_outcome(rows, weights) - self._mean_outcome(~rows, weights)

        table = self._tabulate("difference", difference, masks, ["variable"])
        revealing = list(masks) if disclosure.is_last_class_withheld(sample) else self._revealing
        _withhold(table, table.variable.isin(revealing), "difference")
        table.insert(1, "missing", [rows.sum() for rows in masks.values()])
        table.insert(2, "share", table.missing / len(sample.frame))
        if not sample.predictors:
            reason = "No predictors were given."
        elif is_missing[ANY_PREDICTOR].any():
            reason = "No row has every predictor."
        else:
            reason = "No predictor has missing values."
        return MissingValues(
            table, self._unit, sample.cases, sample.clusters, reason, self._mentions
        )

    def numbers(self) -> pd.DataFrame:
        """The numeric predictors and outcome, less those that are nearly constant or nearly empty."""
        frame = self.sample.frame
        names = [
            name
            for name in self.sample.variables
            if frame[name].count() >= FEWEST_SHOWN and frame[name].nunique() > 1
        ]
        return frame[[name for name in names if name not in self._nearly_constant]]

    def descriptives(self, **more: pd.Series) -> SampleDescriptives:
        """The count, mean and SD of each of the `numbers`, and ``more`` columns by variable.

        A value that is a variable's minimum or maximum is rounded outward, unless many rows share it.
        """
        numbers = self.numbers()

        def mean(column: pd.Series, weights: Array) -> Array:
            return self._mean(column.to_numpy(float), column.notna().to_numpy(), weights)

        table = self._tabulate("mean", mean, dict(numbers.items()), ["variable"])
        table.insert(1, "n", numbers.count().to_numpy())
        table["sd"] = table.variable.map(numbers.std())
        for heading, values in more.items():
            shown = {
                name: _without_extreme(values.get(name, np.nan), numbers[name]) for name in numbers
            }
            table[heading] = table.variable.map(shown)
        return SampleDescriptives(
            table, self.sample.clusters, "No variable is a number that varies.", self._mentions
        )

    def categories(self) -> Table:
        """The size and the mean outcome of each value of each category."""
        sample = self.sample
        members: dict[tuple[str, str], Array] = {}
        without_mean: dict[tuple[str, str], str] = {}
        without_count: dict[tuple[str, str], str] = {}
        for name in filter(sample.is_categorical, [sample.outcome, *sample.predictors]):
            cells = {}
            for value, words in sample.levels(name).items():
                rows = (sample.frame[name] == value).to_numpy()
                if rows.any() or name == sample.outcome:
                    cells[name, words] = rows
            members |= cells
            if name in self._revealing:  # with a regression's differences, one mean gives the rest
                without_mean |= dict.fromkeys(
                    cells, disclosure.missing_reason(sample.mention(name))
                )
            without_mean |= disclosure.withheld_means(sample, cells, self.groups)
            without_count |= disclosure.withheld_counts(cells)
        table = self._tabulate(
            "mean_outcome", self._mean_outcome, members, ["variable", "category"]
        )
        _withhold(table, [key in without_mean for key in members], "mean_outcome")
        counts = [None if key in without_count else rows.sum() for key, rows in members.items()]
        table.insert(2, "n", pd.Series(counts, dtype="Int64"))
        table.insert(3, "share", table.n.astype(float) / len(sample.frame))

        reasons = " ".join(dict.fromkeys(without_mean.values()))
        note = (
            f"The mean outcome is in {self._unit}. Unweighted. "
            f"Intervals resample {sample.clusters}. {reasons}"
        )
        return Table(table, Layout("The categories", note), "No variable is a category.")

    def correlations(self) -> SampleCorrelations:
        """Pearson's r of each pair of the `numbers`, in the rows that have both."""
        numbers = self.numbers()
        names = list(numbers)
        if len(names) < 2:
            return SampleCorrelations(pd.DataFrame(), reason="A correlation needs two numbers.")
        is_present = numbers.notna().to_numpy()
        r = self._pairwise_correlations(numbers)
        pairs = {}
        for first, second in combinations(range(len(names)), 2):
            if too_few(self.sample, is_present[:, first] & is_present[:, second], self.groups):
                r[first, second] = np.nan
            pairs[names[first], names[second]] = r[first, second]
        table = self._tabulate("r", lambda values, _: values, pairs, ["variable", "other"])
        labels = {name: self.sample.label(name) for name in names}
        return SampleCorrelations(table, self.sample.outcome, labels, mentions=self._mentions)

    @cached_property
    def _mentions(self) -> dict[str, str]:
        sample = self.sample
        return {name: sample.mention(name) for name in [*sample.predictors, *sample.variables]}

    @cached_property
    def _revealing(self) -> list[str]:
        """The predictors whose rows with missing values must get no mean outcome, by any table."""
        return disclosure.revealing_cells(self.sample, disclosure.missing_rows(self.sample))

    @cached_property
    def _nearly_constant(self) -> list[str]:
        """The numbers whose correlation with another would give a handful of rows' values."""
        columns = {name: self.sample.frame[name].dropna() for name in self.sample.variables}
        return [
            name
            for name, column in columns.items()
            if len(column) >= FEWEST_SHOWN and disclosure.is_nearly_constant(column.to_numpy(float))
        ]

    def _tabulate(
        self, column: str, statistic: Callable[[Any, Array], Array], items: Mapping, keys: list[str]
    ) -> pd.DataFrame:
        """A row for each item, with its ``statistic(item, weights)`` and the interval of that."""

        def rows(_: None, weights: Array) -> dict:
            return {key: {column: statistic(item, weights)} for key, item in items.items()}

        with threadpool_limits(
            1
        ):  # on products of this size, more threads only wait for each other
            return tabulate(rows, [None], self._resamples, keys)

    def _mean(self, values: Array, rows: Array, weights: Array) -> Array:
        """The mean of these rows in each resample. ``weights`` are groups × resamples."""
        sums = self._sum_by_group @ np.where(rows, values, 0)
        counts = self._sum_by_group @ rows
        return sums @ weights / (counts @ weights)

    def _mean_outcome(self, rows: Array, weights: Array) -> Array:
        if too_few(self.sample, rows, self.groups):
            return np.full(weights.shape[1], np.nan)
        return self._mean(self._outcome, rows, weights)

    def _pairwise_correlations(self, numbers: pd.DataFrame) -> Array:
        """Variables × variables × resamples. A missing value is a zero in every sum."""
        present = numbers.notna().to_numpy(float)
        z_scores = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy(float)
        with threadpool_limits(1), np.errstate(divide="ignore", invalid="ignore"):
            n = self._sums_of_products(present, present)
            # Each is of the first variable, in the rows that have the second.
            mean = self._sums_of_products(z_scores, present) / n
            variance = self._sums_of_products(z_scores**2, present) / n - mean**2
            sd = np.sqrt(np.where(variance > SMALLEST_VARIANCE, variance, np.nan))
            mean_product = self._sums_of_products(z_scores, z_scores) / n
            covariance = mean_product - mean * mean.swapaxes(0, 1)
            return covariance / (sd * sd.swapaxes(0, 1))

    def _sums_of_products(self, first: Array, second: Array) -> Array:
        """For each column of the first and each of the second, Σ of their products by resample."""
        sums = []
        for column in first.T:
            by_group = self._sum_by_group @ (second * column[:, None])
            sums.append(by_group.T @ self._resamples.weights)
        return np.array(sums)


def _withhold(table: pd.DataFrame, rows: Any, column: str) -> None:
    """Blank a column and its interval in these rows."""
    if len(table):
        table.loc[rows, [column, f"{column}_low", f"{column}_high"]] = np.nan


def _without_extreme(value: Any, column: pd.Series) -> Any:
    values = column.dropna().to_numpy(float)
    if value in (values.min(), values.max()):
        return disclosure.rounded_outward(value, values)
    return value
