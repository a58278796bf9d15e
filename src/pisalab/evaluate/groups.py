"""The same comparison of models in each group of a sample, and the differences between groups."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pisalab.compute.workers import run
from pisalab.datasets.sample import Sample
from pisalab.errors import InputError, NotApplicable
from pisalab.evaluate.crossfit import FEWEST_ROWS, cross_predict
from pisalab.evaluate.explain import importance
from pisalab.evaluate.heldout import HeldOut, PlausibleValue
from pisalab.survey.estimates import too_few

Array = np.ndarray
MEASURES = ["r2", "gain"]


class Group(NamedTuple):
    """The rows of one population that share a ``level``, which is empty if they are all of it."""

    population: str
    level: str
    sample: Sample


class Judged(NamedTuple):
    """What is kept of one group's comparison. Draws that were fitted together share one prediction."""

    scores: pd.DataFrame
    importance: pd.DataFrame
    y: Array
    dealt: Array
    predicted: dict[str, Array]
    jackknife_predictions: dict[str, Array]


def split(sample: Sample, by: str = "") -> dict[str, Group]:
    """The groups by name: each population by the sample's ``by`` column, or else by gender.

    A population stays whole if ``by`` is ``country`` or ``cycle``, or if nothing divides any.

    >>> from pisalab import load_sample
    >>> list(split(load_sample("stand-in")))
    ['Girls', 'Boys']
    """
    parts = sample.populations()
    cells = {name: _cells(part, by.casefold()) for name, part in parts.items()}
    if all(len(found) < 2 for found in cells.values()):
        if by.casefold() == "gender" or not (by or len(parts) > 1):
            raise NotApplicable("There are no girls and boys to compare. Set by to a category.")
        return {name: Group(name, "", part) for name, part in parts.items()}
    return {
        f"{name}: {level}" if len(parts) > 1 else level: Group(name, level, part.keep(rows, level))
        for name, part in parts.items()
        for level, rows in (cells[name] or {"No answer": np.zeros(len(part.frame), bool)}).items()
    }


def judge(
    models: Mapping[str, Any],
    groups: Mapping[str, Group],
    explained: str,
    jobs: int = -1,
    scheduler: str = "",
    **options: Any,
) -> tuple[dict[str, Judged], dict[str, str]]:
    """`cross_predict` in each group, with the ``explained`` model's importances; and who was left out.

    A worker holds one group at a time. Each gets the same seed, and so the result that it has alone.

    >>> from pisalab import load_sample, rivals
    >>> groups = split(load_sample("stand-in", predictors=["ESCS"]))
    >>> judged, left_out = judge(rivals(["regression"]), groups, "regression", jobs=1, folds=3)
    >>> judged["Girls"].importance.variable[0], left_out
    ('ESCS', {})
    """
    count = max(len(group.sample.class_names) for group in groups.values())
    names = sorted(groups, key=lambda name: -len(groups[name].sample.frame))  # the slowest first
    tasks = [(dict(models), groups[name].sample, explained, count, options) for name in names]
    done = dict(zip(names, run(_judged, tasks, "groups", jobs, scheduler)))
    judged = {name: done[name] for name in groups if isinstance(done[name], Judged)}
    return judged, {name: done[name] for name in groups if name not in judged}


def differences(
    groups: Mapping[str, Group], judged: Mapping[str, Judged], seed: int
) -> pd.DataFrame:
    """Each group's R² and gain minus the mean of the others' in its population; of two, the second's.

    Such groups may share schools, so a difference is replicated as one statistic.
    """
    tables = []
    for population in dict.fromkeys(group.population for group in groups.values()):
        names = [name for name in judged if groups[name].population == population]
        if len(names) > 1:
            held = _joined([groups[n].sample for n in names], [judged[n] for n in names], seed)
            ends = np.cumsum([0, *(judged[name].y.shape[1] for name in names)])
            rows = dict(zip(names, map(slice, ends, ends[1:])))
            table = held.estimate(partial(_contrasts, rows), ["group", "model"], MEASURES)
            tables.append(table.assign(against=names[0] if len(names) == 2 else "The others"))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _cells(part: Sample, by: str) -> dict[str, Array]:
    if column := part.roles.by:
        values = part.frame[column]
        return {words: (values == v).to_numpy() for v, words in part.levels(column).items()}
    boy = None if by in ("country", "cycle") else part.boy
    cells = {} if boy is None else {"Girls": boy == 0, "Boys": boy == 1}
    return {name: rows for name, rows in cells.items() if rows.any()}


def _judged(
    models: dict[str, Any], sample: Sample, explained: str, classes: int, options: dict[str, Any]
) -> Judged | str:
    """One group's results, or why it has none."""
    groups, folds = sample.groups(), options.get("folds", 5)
    if small := too_few(sample, groups >= 0, groups):
        return small
    if len(groups) < FEWEST_ROWS or groups.max() + 1 < folds:
        return f"Fewer than {FEWEST_ROWS} rows, or fewer {sample.clusters} than folds."
    if len(sample.class_names) < classes:
        return "A class of the outcome is absent."
    try:
        held = cross_predict(models, sample, keep=[explained], jobs=1, **options)
    except InputError as error:
        return str(error)
    predicted = {name: p if held.each_draw else p[:1] for name, p in held.predicted.items()}
    scores, losses = (
        held.estimate(PlausibleValue.gains, se=MEASURES),
        importance(held, [explained], refits=0),
    )
    return Judged(scores, losses, held.y, held.dealt, predicted, held.jackknife_predictions)


def _contrasts(rows: Mapping[str, slice], draw: PlausibleValue, W: Array) -> dict:
    found = {}
    for group, own in rows.items():
        predicted = {name: p[:, own] for name, p in draw.predicted.items()}
        found[group] = PlausibleValue(draw.y[own], predicted, draw.dealt[:, own]).gains(W[own])
    return {
        (group, name): {
            key: t - np.mean([found[other][name][key] for other in found if other != group], axis=0)
            for key, t in scores.items()
        }
        for group in [*found][len(found) == 2 :]
        for name, scores in found[group].items()
    }


def _joined(samples: Sequence[Sample], parts: Sequence[Judged], seed: int) -> HeldOut:
    """The groups' predictions end to end, under the weightings of all their rows."""
    sample = samples[0].part(pd.concat([sample.frame for sample in samples]))
    y, names = np.hstack([part.y for part in parts]), parts[0].predicted
    predicted = {name: np.concatenate([p.predicted[name] for p in parts], axis=2) for name in names}
    return HeldOut(
        sample,
        y,
        np.hstack([part.dealt for part in parts]),
        predicted={n: np.broadcast_to(p, (len(y), *p.shape[1:])) for n, p in predicted.items()},
        unlimited={},
        jackknife_predictions={
            name: np.hstack([part.jackknife_predictions[name] for part in parts]) for name in names
        },
        weightings=sample.weightings(seed),
        groups=sample.groups(),
        each_draw=len(parts[0].predicted[next(iter(names))]) > 1,
        fitted={},
        again=partial(cross_predict, sample=sample),
    )
