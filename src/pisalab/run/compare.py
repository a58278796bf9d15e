"""Notebook 09's main table, without the notebook."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pisalab.errors import InputError, suggest
from pisalab.evaluate.crossfit import cross_predict
from pisalab.models.rivals import built_in
from pisalab.run.declared import shipped
from pisalab.run.parameters import HANDLED, resolve

NOTEBOOK = "09_model_comparison"


def compare_models(extra: Mapping[str, Any] | None = None, **parameters: Any) -> pd.DataFrame:
    """The ``comparison`` table for notebook 09's parameters, with your own estimators in ``extra``.

    Those always run. One with the name of a built-in model takes its place.

    >>> from sklearn.linear_model import Ridge
    >>> table = compare_models({"ridge": Ridge(10)}, data="stand-in", models="constant", jobs=1)
    >>> table.model.tolist()
    ['constant', 'regression', 'ridge']
    """
    allowed = {*HANDLED, *shipped()[NOTEBOOK].parameters}
    for name in parameters:
        if name not in allowed:
            raise InputError(f"There is no parameter {name!r}.{suggest(name, allowed)}")
    settings = resolve(NOTEBOOK, parameters)
    models = settings.choose(built_in(classify=bool(settings.sample.class_names)))
    models.update(extra or {})
    held = cross_predict(
        models,
        settings.sample,
        settings.folds,
        settings.assignments,
        settings.seed,
        select=settings.select,
        each_draw=settings.each_draw,
        **settings.workers,
    )
    return held.scores()
