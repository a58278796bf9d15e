"""Notebook 09: does a network beat regression, by PISA's own rules?"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pisalab.errors import InputError, suggest
from pisalab.parameters import TYPES, Settings, resolve
from pisalab.stats.metrics import average, classification_scores, roc, variance
from pisalab.stats.survey import Weightings, bootstrap, estimate, with_interval
from pisalab.studies.crossfit import EXPLAINED, HeldOut, cross_predict, grids
from pisalab.studies.learners import NAMES
from pisalab.studies.sampling import missing_draws, replicated

QUICK_DRAWS = 2
Array = np.ndarray


def compare_models(extra: Mapping[str, Any] | None = None, **parameters: Any) -> pd.DataFrame:
    """Notebook 09's main table, with any scikit-learn regressors of your own in ``extra``."""
    for name in parameters.keys() - TYPES.keys():
        raise InputError(f"There is no parameter {name!r}.{suggest(name, TYPES)}")
    for name in set(extra or {}) & set(NAMES):
        raise InputError(f"extra: {name!r} is the name of a built-in model. Choose another.")
    return Comparison(resolve("09_model_comparison", parameters), extra).scores()


class Comparison:
    """Fits on first use, and then gives the tables."""

    def __init__(self, settings: Settings, extra: Mapping[str, Any] | None = None) -> None:
        self.settings, self.extra = settings, extra
        self.sample = settings.sample.complete() if settings.listwise else settings.sample
        draws = range(len(self.sample.roles.outcome))[: QUICK_DRAWS if settings.quick else None]
        self.designs = [self.sample.design(draw) for draw in draws]
        self.weightings, self.no_replicates = replicated(self.sample)
        self.missing_draws = missing_draws(self.sample)
        if self.no_replicates:
            self.weightings = bootstrap(self.sample.weights(), self.sample.groups(), settings.seed)

    @cached_property
    def held_out(self) -> list[HeldOut]:
        return cross_predict(self.designs, self.settings, extra=self.extra, explain=True)

    @cached_property
    def classified(self) -> list[HeldOut]:
        """Pass or fail is decided anew for each plausible value."""
        return cross_predict(
            [d._replace(y=d.y > self.settings.cut) for d in self.designs], self.settings
        )

    def scores(self) -> pd.DataFrame:
        return score_table(self.held_out, self.weightings)

    def classification(self) -> pd.DataFrame:
        def statistic(draw: HeldOut, W: Array) -> dict:
            found = {
                name: _mean([classification_scores(draw.y, p, W) for p in runs])
                for name, runs in draw.predicted.items()
            }
            return {
                (name, key): value
                for name, scores in found.items()
                for key, value in (
                    scores | {"accuracy_gain": scores["accuracy"] - found["regression"]["accuracy"]}
                ).items()
            }

        return _table(statistic, self.classified, self.weightings)

    def roc_curves(self) -> pd.DataFrame:
        """The true positive rate at each false one, with the sampling design's interval."""
        rates = np.linspace(0, 1, 41)

        def statistic(draw: HeldOut, W: Array) -> dict:
            curves = {name: roc(draw.y, draw.predicted[name][0], W) for name in EXPLAINED}
            hits = {
                name: np.array([np.interp(rates, f, t) for f, t in zip(false.T, true.T)])
                for name, (false, true) in curves.items()
            }
            return {
                ((name, rate), "true_rate"): hits[name][:, i]
                for name in EXPLAINED
                for i, rate in enumerate(rates)
            }

        return _table(statistic, self.classified, self.weightings, ["model", "false_rate"])

    def importance(self) -> pd.DataFrame:
        """The held-out R² lost when a predictor is shuffled, also scaled so that the top is 100."""

        def statistic(draw: HeldOut, W: Array) -> dict:
            return {
                ((name, self.sample.predictors[i]), "loss"): _r2(
                    draw.y, draw.predicted[name][:1], W
                )
                - _r2(draw.y, mixed[None], W)
                for (name, i), mixed in draw.shuffled.items()
            }

        table = _table(statistic, self.held_out, self.weightings, ["model", "variable"])
        top = table.groupby("model").loss.transform("max")
        table = table.assign(
            scaled=100 * table.loss / top.where(top > 0),
            label=table.variable.map(self.sample.label),
        )
        return table.sort_values(["model", "loss"], ascending=False, ignore_index=True)

    def dependence(self) -> pd.DataFrame:
        """The mean prediction as one predictor is moved, with the central 95% of the fits."""
        parts, points = [], grids(self.designs[0])
        for model, i in self.held_out[0].curves:
            curves, name = (
                np.vstack([draw.curves[model, i] for draw in self.held_out]),
                self.sample.predictors[i],
            )
            words = (
                list(self.sample.levels(name).values()) if self.sample.is_categorical(name) else ""
            )
            low, high = np.quantile(curves, [0.025, 0.975], axis=0)
            place = {
                "model": model,
                "variable": name,
                "label": self.sample.label(name),
                "value": points[i],
                "category": words,
            }
            parts.append(
                pd.DataFrame(
                    place
                    | {
                        "predicted": curves.mean(axis=0),
                        "predicted_low": low,
                        "predicted_high": high,
                    }
                )
            )
        return pd.concat(parts, ignore_index=True)

    def ladder(self) -> pd.DataFrame:
        """From the conventional analysis to the right one, with one change in each row."""
        design, roles, seed = self.designs[0], self.sample.roles, self.settings.seed
        ones, rows = np.ones(len(design.y)), np.arange(len(design.y))

        def refit(**changes: Any) -> list[HeldOut]:
            same = all(
                np.array_equal(getattr(design, name), value) for name, value in changes.items()
            )
            return (
                self.held_out[:1]
                if same
                else cross_predict([design._replace(**changes)], self.settings, EXPLAINED)
            )

        first = "one plausible value, " if len(self.designs) > 1 else ""
        steps = {
            f"Conventional: {first}no weights, random rows": (
                refit(weight=ones, groups=rows),
                bootstrap(ones, rows, seed),
            )
        }
        if roles.group:
            steps[f"+ whole {self.sample.clusters} held out"] = (
                refit(weight=ones),
                bootstrap(ones, rows, seed),
            )
        if roles.weight:
            steps["+ weights"] = self.held_out[:1], bootstrap(design.weight, rows, seed)
        if roles.group or not self.no_replicates:
            steps["+ standard errors for the sampling design"] = self.held_out[:1], self.weightings
        if first:
            steps[f"+ all {len(self.designs)} plausible values"] = self.held_out, self.weightings
        table = []
        for step, (draws, weightings) in steps.items():
            scores = score_table(
                [d._replace(predicted={n: d.predicted[n] for n in EXPLAINED}) for d in draws],
                weightings,
            ).set_index("model")
            table.append(
                {
                    "step": step.replace("+", "Then", 1),
                    **scores.r2,
                    **scores.loc["network", ["gain", "gain_low", "gain_high", "gain_se"]],
                }
            )
        return pd.DataFrame(table)


def score_table(draws: Sequence[HeldOut], weightings: Weightings) -> pd.DataFrame:
    """A row for each model. R² is taken over the pooled folds, and averaged over assignments."""

    def statistic(draw: HeldOut, W: Array) -> dict:
        r2 = {name: _r2(draw.y, runs, W) for name, runs in draw.predicted.items()}
        found: dict = {}
        for name, runs in draw.predicted.items():
            mse = average(((runs - draw.y) ** 2).mean(axis=0), W)
            scores = {
                "r2": r2[name],
                "gain": r2[name] - r2["regression"],
                "mse": mse,
                "rmse": np.sqrt(mse),
            }
            scores["mae"] = average(np.abs(runs - draw.y).mean(axis=0), W)
            if "splines" in r2:
                scores["over_splines"] = r2[name] - r2["splines"]
            found |= {(name, key): value for key, value in scores.items()}
        return found

    return _table(statistic, draws, weightings, se="gain")


def _r2(y: Array, runs: Array, W: Array) -> Array:
    return 1 - average(((runs - y) ** 2).mean(axis=0), W) / variance(y, W)


def _mean(scores: list[dict]) -> dict:
    return {key: np.mean([found[key] for found in scores], axis=0) for key in scores[0]}


def _table(
    statistic: Callable[[HeldOut, Array], dict],
    draws: Sequence[HeldOut],
    weightings: Weightings,
    keys: Sequence[str] = ("model",),
    se: str = "",
) -> pd.DataFrame:
    """Statistics named (row, column), as a table with each one's interval."""
    rows: dict[Any, dict] = {}
    with np.errstate(divide="ignore", invalid="ignore"):
        found = with_interval(estimate(statistic, draws, weightings), reach=weightings.reach)
    for (key, column), value, error, low, high in found.itertuples(index=False):
        row = rows.setdefault(key, dict(zip(keys, key if len(keys) > 1 else [key])))
        row |= {column: value, f"{column}_low": low, f"{column}_high": high} | (
            {f"{column}_se": error} if column == se else {}
        )
    return pd.DataFrame(rows.values())
