"""The scores of given predictions on one target, with intervals by its design and the link error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pisalab.datasets.published import published
from pisalab.datasets.sample import Sample
from pisalab.evaluate.heldout import HeldOut
from pisalab.evaluate.predictions import PlausibleValue
from pisalab.stats.intervals import interval_table, p_value
from pisalab.stats.metrics import average, variance
from pisalab.stats.survey import TableStatistic, by_cell, estimate, percentiles
from pisalab.survey.estimates import too_few

Array = np.ndarray
BINS = 10  # of a calibration plot
FEWEST_IN_GROUP = 10  # rows in a bin, and girls or boys


class Case(NamedTuple):
    """One plausible value with its predictions, each as columns × rows.

    A score has one column. Classes have one each, with 0 or 1 observed and a chance predicted.
    """

    observed: Array
    predicted: dict[str, Array]


def link_error(source: Sample, target: Sample) -> float:
    """The uncertainty of the link between two cycles' scales: 0 within a cycle, NaN if unknown."""
    if not (source.domain and source.is_assessment):
        return 0.0
    if source.year is None or target.year is None:
        is_one_file = bool(source.source) and source.source == target.source
        return 0.0 if is_one_file else np.nan
    if source.year == target.year:
        return 0.0
    if source.assessment != "PISA":
        return np.nan
    links = published("link_errors").set_index(["subject", "from_year", "to_year"]).link_error
    earlier, later = sorted([source.year, target.year])
    return float(links.get((source.subject, earlier, later), np.nan))


def groups_of(sample: Sample) -> dict[str, Array]:
    """The rows of ``all``, and of ``girls`` and ``boys`` if both are enough to be reported."""
    everyone = {"all": np.ones(len(sample.frame), bool)}
    boy = sample.boy
    if boy is None:
        return everyone
    genders = {"girls": boy == 0, "boys": boy == 1}
    clusters = sample.groups()
    for rows in genders.values():
        if rows.sum() < FEWEST_IN_GROUP or too_few(sample, rows, clusters):
            return everyone
    return everyone | genders


def cross_validated_r2(held: HeldOut) -> pd.DataFrame:
    """Each ``group``'s and ``model``'s ``r2`` on the held-out rows of the sample it was fitted to."""
    groups = groups_of(held.sample)

    def statistic(value: PlausibleValue, W: Array) -> dict:
        rows = {}
        for group, is_member in groups.items():
            for model, scores in value.gains(W * is_member[:, None]).items():
                rows[group, model] = {"r2": scores["r2"]}
        return rows

    return held.estimate(statistic, keys=["group", "model"])


@dataclass(frozen=True, repr=False)
class Scorer:
    """A target's rows with each model's predictions of them. The models count as given."""

    sample: Sample
    predicted: Mapping[str, Sequence[Array]]  # by model, for each plausible value: rows (× classes)
    link: float
    seed: int

    def scores(self) -> pd.DataFrame:
        """For each group and model: ``r2``, the ``bias`` with its p, and ``r2_without_bias``.

        With errors e = predicted − observed, those are 1 − mean(e²)/var(y), mean(e) and
        1 − var(e)/var(y). Of classes, the bias is that of the last one's share.
        """
        groups = groups_of(self.sample)

        def statistic(case: Case, W: Array) -> dict:
            rows = {}
            for group, is_member in groups.items():
                weights = W[is_member]
                observed = case.observed[:, is_member]
                total = sum(variance(column, weights) for column in observed)
                total = np.where(np.ptp(observed, axis=1).any(), total, np.nan)
                for model, predicted in case.predicted.items():
                    errors = predicted[:, is_member] - observed
                    biases = average(errors, weights)
                    mse = average(errors**2, weights).sum(axis=0)
                    rows[group, model] = {
                        "r2": 1 - mse / total,
                        "bias": biases[-1],
                        "r2_without_bias": 1 - (mse - (biases**2).sum(axis=0)) / total,
                    }
            return rows

        table = self._tabulate(statistic, ["group", "model"], se=["bias"])
        p = p_value(table.bias, table.bias_se, table.pop("bias_df"))
        return table.assign(bias_p=np.nan if np.isnan(self.link) else p, link_error=self.link)

    def gaps(self) -> pd.DataFrame:
        """For each model, the girls' bias minus the boys'. The link error cancels in it."""
        groups = groups_of(self.sample)
        if "girls" not in groups:
            return pd.DataFrame()
        girls = groups["girls"]
        boys = groups["boys"]

        def statistic(case: Case, W: Array) -> dict:
            rows = {}
            for model, predicted in case.predicted.items():
                errors = predicted[-1] - case.observed[-1]
                gap = average(errors[girls], W[girls]) - average(errors[boys], W[boys])
                rows[model] = {"gap": gap}
            return rows

        table = self._tabulate(statistic, ["model"], se=["gap"])
        return table.assign(p=p_value(table.gap, table.gap_se, table.pop("gap_df")))

    def calibration(self) -> pd.DataFrame:
        """The mean ``predicted`` and ``observed`` in each tenth of each model's predictions."""
        weight = self.sample.weights()

        def statistic(case: Case, W: Array) -> dict:
            rows = {}
            for model, predicted in case.predicted.items():
                for number, members in enumerate(bins[model], 1):
                    weights = W[members]
                    rows[model, number] = {
                        "predicted": average(predicted[-1, members], weights),
                        "observed": average(case.observed[-1, members], weights),
                    }
            return rows

        bins = {}
        for model, predictions in self.predicted.items():
            bins[model] = _bins(_as_columns(predictions[0])[-1], weight)
        table = self._tabulate(statistic, ["model", "bin"])
        return table.drop(columns=["predicted_low", "predicted_high"])

    def _cases(self, shift: float = 0) -> list[Case]:
        """A case for each plausible value, with the scores moved by this much."""
        sample = self.sample
        if shift:
            scores = sample.frame[sample.roles.outcome] + shift
            sample = replace(sample, frame=scores)
        cases = []
        for draw in range(len(sample.roles.outcome)):
            y = sample.y(draw)
            observed = y[None]
            if sample.class_names:
                observed = y == np.arange(len(sample.class_names))[:, None]
            predicted = {name: _as_columns(each[draw]) for name, each in self.predicted.items()}
            cases.append(Case(observed.astype(float), predicted))
        return cases

    def _tabulate(
        self, statistic: TableStatistic, keys: Sequence[str], se: Sequence[str] = ()
    ) -> pd.DataFrame:
        """The statistic with its intervals.

        The link error adds to each variance the mean square of what the estimate changes by, when
        all scores move up or down by it. For a bias that is link², and for a gap it is nothing.
        """
        weightings = self.sample.weightings(self.seed)
        cells = by_cell(statistic)
        with np.errstate(divide="ignore", invalid="ignore"):  # a replicate may miss a small group
            estimates = estimate(cells, self._cases(), weightings)
            variances = estimates.se**2
            if self.link > 0:
                final_weight: Any = weightings._replace(weights=weightings.weights[:, :1])
                for shift in (-self.link, self.link):
                    moved = estimate(cells, self._cases(shift), final_weight)
                    variances += (moved.estimate - estimates.estimate) ** 2 / 2
        return interval_table(estimates.assign(se=np.sqrt(variances), df=weightings.df), keys, se)


def _as_columns(predicted: Array) -> Array:
    return np.atleast_2d(predicted.T)


def _bins(predicted: Array, weight: Array) -> list[Array]:
    """The rows in each weighted tenth, or in fewer parts if a tenth would have too few to show."""
    for count in range(BINS, 1, -1):
        edges = percentiles(predicted, weight[:, None], np.arange(1, count) / count)[:, 0]
        bin_of_row = np.searchsorted(edges, predicted)
        bins = [np.flatnonzero(bin_of_row == number) for number in np.unique(bin_of_row)]
        if min(map(len, bins)) >= FEWEST_IN_GROUP:
            return bins
    return [np.arange(len(predicted))]
