"""Differences between groups in R² and in gain, and the mean gain over countries and cycles."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from pisalab.datasets.sample import Sample
from pisalab.evaluate.predictions import PlausibleValue, Predictions
from pisalab.stats.intervals import confidence_interval, holm, p_value, with_interval

Array = np.ndarray
MEASURES = ["r2", "gain"]
THE_OTHERS = "The others"


class GroupPredictions(NamedTuple):
    """One group's `Predictions` without their weights, which keeps them small enough to store."""

    y: Array
    fold_of_row: Array
    predicted: dict[str, Array]
    jackknife_predictions: dict[str, Array]

    @classmethod
    def of(cls, held: Predictions, each_draw: bool) -> Self:
        """Plausible values that were fitted together keep one copy of their predictions."""
        count = len(held.y) if each_draw else 1
        predicted = {model: values[:count] for model, values in held.predicted.items()}
        return cls(held.y, held.fold_of_row, predicted, held.jackknife_predictions)


#: The groups of one population by name.
Population = Mapping[str, tuple[Sample, GroupPredictions]]


def within_populations(populations: Iterable[Population], seed: int) -> pd.DataFrame:
    """The differences between groups that may share schools, each replicated as one statistic."""
    tables = []
    for groups in populations:
        if len(groups) < 2:
            continue
        rows = {}
        start = 0
        for name, (sample, _) in groups.items():
            rows[name] = slice(start, start + len(sample.frame))
            start += len(sample.frame)
        statistic = partial(_differences, rows)
        table = _end_to_end(groups, seed).estimate(statistic, ["group", "model"], MEASURES)
        against = next(iter(groups)) if len(groups) == 2 else THE_OTHERS
        tables.append(table.assign(against=against))
    return _tested(tables)


def between_populations(scores: pd.DataFrame) -> pd.DataFrame:
    """The differences between countries or cycles. Those are sampled apart, so their variances add."""
    if scores.group.nunique() < 2:
        return pd.DataFrame()
    tables = []
    for _, rows in scores.groupby("model", sort=False):
        n_others = len(rows) - 1
        table = rows[["group", "model", "gain_df"]].copy()
        for measure in MEASURES:
            values = rows[measure]
            variances = rows[f"{measure}_se"] ** 2
            table[measure] = values - (values.sum() - values) / n_others
            table[f"{measure}_se"] = np.sqrt(
                variances + (variances.sum() - variances) / n_others**2
            )
            table[f"{measure}_low"], table[f"{measure}_high"] = confidence_interval(
                table[measure], table[f"{measure}_se"], rows.gain_df
            )
        if n_others == 1:
            tables.append(table.tail(1).assign(against=rows.group.iloc[0]))
        else:
            tables.append(table.assign(against=THE_OTHERS))
    return _tested(tables)


def average_gains(scores: pd.DataFrame) -> pd.DataFrame:
    """For each ``group`` and ``model`` that several populations have: their mean gain, and Cochran's Q.

    Q = Σ wᵢ(gᵢ − ḡ)², with wᵢ = 1/SEᵢ² and ḡ the mean that is weighted by those.
    """
    rivals = scores[~scores.model.isin(["regression", "constant"])]
    averages = []
    for (group, model), rows in rivals.groupby(["group", "model"], sort=False):
        if len(rows) < 2:
            continue
        precision = rows.gain_se**-2
        weighted_mean = precision @ rows.gain / precision.sum()
        q = precision @ (rows.gain - weighted_mean) ** 2
        averages.append(
            {
                "group": group,
                "model": model,
                "estimate": rows.gain.mean(),
                "se": np.linalg.norm(rows.gain_se) / len(rows),
                "count": len(rows),
                "median": rows.gain.median(),
                "above_zero": (rows.gain_low > 0).sum(),
                "below_zero": (rows.gain_high < 0).sum(),
                "p": chdtrc(len(rows) - 1, q),
            }
        )
    return with_interval(pd.DataFrame(averages), "gain") if averages else pd.DataFrame()


def _tested(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The tables as one, with the p of each difference in gain, adjusted over each model's rows."""
    if not tables:
        return pd.DataFrame()
    table = pd.concat(tables, ignore_index=True)
    p = p_value(table.gain, table.gain_se, table.gain_df)
    table["p"] = p.groupby(table.model).transform(holm)
    table.insert(1, "against", table.pop("against"))
    return table


def _differences(rows: Mapping[str, slice], value: PlausibleValue, W: Array) -> dict:
    """Each group's scores minus the mean of the others'. Of two groups, only the second's."""
    scores = {group: value.rows(which).gains(W[which]) for group, which in rows.items()}
    reported = list(scores)[1:] if len(scores) == 2 else list(scores)
    differences: dict = {}
    for group in reported:
        others = [scores[other] for other in scores if other != group]
        for model in value.predicted:
            differences[group, model] = {}
            for measure in MEASURES:
                mean_of_others = np.mean([other[model][measure] for other in others], axis=0)
                differences[group, model][measure] = scores[group][model][measure] - mean_of_others
    return differences


def _end_to_end(groups: Population, seed: int) -> Predictions:
    """The groups' predictions one after another, under the weightings of all their rows."""
    samples, parts = zip(*groups.values())
    sample = samples[0].part(pd.concat([sample.frame for sample in samples]))
    y = np.hstack([part.y for part in parts])
    predicted = {}
    jackknife = {}
    for model in parts[0].predicted:
        joined = np.concatenate([part.predicted[model] for part in parts], axis=2)
        predicted[model] = np.broadcast_to(joined, (len(y), *joined.shape[1:]))
        jackknife[model] = np.hstack([part.jackknife_predictions[model] for part in parts])
    fold_of_row = np.hstack([part.fold_of_row for part in parts])
    return Predictions(
        y, fold_of_row, predicted, jackknife, sample.weightings(seed), sample.groups()
    )
