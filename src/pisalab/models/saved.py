"""``model.json``: fitted models as plain numbers, and their predictions for another file."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pisalab.coerce import coerce
from pisalab.datasets.new_rows import new_rows
from pisalab.datasets.sample import Sample
from pisalab.errors import InputError, NotApplicable
from pisalab.models import portable
from pisalab.models.fitted import Fitted
from pisalab.models.prepare import Preparer, coded

FORMAT = "pisalab model"
VERSION = 1
BLOCK_ROWS = 8192  # are predicted at a time
CHECKED_ROWS = 200  # on which the plain numbers must give what the fitted model gives


def model_file(sample: Sample, fits: Mapping[str, Fitted], classes: Sequence[str] = ()) -> bytes:
    """The JSON of pipelines that `fit` made of a sample, each under the name of its output column.

    ``classes`` are the names that any classifiers among them predict.
    """
    first = next(iter(fits.values()))
    some_rows = first.prepare(sample.arrays().X[:CHECKED_ROWS])
    models = {}
    for name, fitted in fits.items():
        paths = portable.paths(fitted.model)
        expected = fitted.outputs(some_rows, limited=False)
        if not np.allclose(portable.apply(paths, some_rows).ravel(), expected.ravel()):
            raise NotApplicable(f"Plain weights would not give what {name} is fitted to give.")
        if fitted.classifies:
            models[name] = {"classes": list(classes), "paths": paths}
        else:
            models[name] = {"limits": list(fitted.limits), "paths": paths}

    ranges = {}
    for name, levels in first.columns.items():
        values = sample.frame[name]
        if levels is None and values.count():
            ranges[name] = [values.min(), values.max()]
    content = {
        "format": FORMAT,
        "version": VERSION,
        "outcome": sample.subject,
        "synthetic": sample.synthetic,
        "recipe": sample.recipe,
        "columns": first.columns,
        "ranges": ranges,
        "preparation": first.prepare._asdict(),
        "models": models,
    }
    return json.dumps(content, default=lambda values: values.tolist(), allow_nan=False).encode()


class SavedModel:
    """What `load_model` returns. ``predictors`` are the columns that it needs."""

    def __init__(self, content: dict[str, Any]) -> None:
        self.content = content
        self.predictors = list(content["columns"])
        preparation = content["preparation"]
        self._prepare = Preparer(
            np.array(preparation["categorical"], bool),
            np.array(preparation["means"], float),
            np.array(preparation["indicated"], bool),
            [np.array(codes) for codes in preparation["levels"]],
        )

    def __repr__(self) -> str:
        return f"<A model of {self.content['outcome']} from {', '.join(self.predictors)}>"

    def predict(self, data: Any, schools: Any = "", **options: Any) -> pd.DataFrame:
        """A row for each row of a file or a DataFrame, in its order. ``predicted`` is the network's.

        ``gaps`` counts the predictors that a row lacks. It is ``out_of_range`` if a value lies
        beyond those of the training rows or is a new category, and ``unusual`` names those
        columns. The ``options`` are ``country``, ``encoding``, ``sheet``, ``year`` and ``missing``.
        """
        options["missing"] = coerce("missing", options.get("missing", []), list[str])
        rows = new_rows(data, self.content["recipe"], schools, **options)
        X = coded(rows, self.content["columns"])
        blocks = np.array_split(X, len(X) // BLOCK_ROWS + 1)
        table = pd.concat(map(self._predict_block, blocks), ignore_index=True)
        if isinstance(data, pd.DataFrame) and len(data) == len(table):
            table.index = data.index  # so that assigning a column puts each value in its own row
        return table

    def _predict_block(self, X: np.ndarray) -> pd.DataFrame:
        prepared = self._prepare(X)
        predictions: dict[str, Any] = {}
        chances: dict[str, Any] = {}
        for name, model in self.content["models"].items():
            outputs = portable.apply(model["paths"], prepared)
            if "classes" not in model:
                predictions[name] = np.clip(outputs[:, 0], *model["limits"])
                continue
            predictions[name] = np.take(model["classes"], outputs.argmax(axis=1))
            if not chances:  # those of the first classifier, which is the network
                chances = {f"chance_{c}": p for c, p in zip(model["classes"], outputs.T)}
        return pd.DataFrame(predictions | chances | self._flags(X))

    def _flags(self, X: np.ndarray) -> dict[str, Any]:
        any_known_category = [0, np.inf]  # a new one has the code −1
        ranges = [self.content["ranges"].get(name, any_known_category) for name in self.predictors]
        lowest, highest = np.transpose(ranges)
        outside = (lowest > X) | (highest < X)
        return {
            "gaps": np.isnan(X).sum(axis=1),
            "out_of_range": outside.any(axis=1),
            "unusual": [", ".join(np.compress(row, self.predictors)) for row in outside],
        }


def load_model(path: str | Path) -> SavedModel:
    """The models in a ``model.json``, or in that of a run's folder. No code is read from it.

    >>> from tempfile import TemporaryDirectory
    >>> from pisalab import load_sample, rivals
    >>> from pisalab.models.fitted import fit
    >>> rows = pd.DataFrame({"hours": np.arange(40) % 10, "grade": np.arange(40) % 20})
    >>> sample = load_sample(rows, outcome="grade", predictors=["hours"])
    >>> content = model_file(sample, {"predicted": fit(rivals()["regression"], sample)})
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "model.json").write_bytes(content)
    ...     model = load_model(folder)
    >>> model.predict(pd.DataFrame({"hours": [2, 12]})).round(1).to_numpy().tolist()
    [[7.0, 0, False, ''], [17.0, 0, True, 'hours']]
    """
    path = Path(path).expanduser()
    if path.is_dir():
        path = path / "model.json"
    try:
        content = json.loads(path.read_bytes())
        if (content["format"], content["version"]) == (FORMAT, VERSION):
            model = SavedModel(content)
            model._predict_block(np.zeros((1, len(model.predictors))))  # damage shows at once
            return model
    except FileNotFoundError:
        raise InputError(f"There is no model {path}. Notebook 09 saves one in its run.") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path} is not a model that pisalab saved, or it is damaged.") from None
    raise InputError(
        f"{path} is version {content['version']} of {content['format']!r}. "
        f"This pisalab reads version {VERSION}."
    )
