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
from pisalab.models.prepare import Fitted, Preparer, coded

FORMAT, VERSION = "pisalab model", 1
BLOCK_ROWS = 8192


def model_file(sample: Sample, fits: Mapping[str, Fitted], classes: Sequence[str] = ()) -> bytes:
    """The JSON of pipelines that `fit` made of a sample, each under the name of its output column.

    ``classes`` are the names that any classifiers among them predict.
    """
    first, X = next(iter(fits.values())), sample.arrays().X
    prepare, models = first.prepare, {}
    for name, fitted in fits.items():
        paths, some = portable.paths(fitted.model), prepare(X[:200])
        outputs = fitted.outputs(some, limited=False)
        if not np.allclose(portable.apply(paths, some).ravel(), outputs.ravel()):
            raise NotApplicable(f"Plain weights would not give what {name} is fitted to give.")
        kind = {"classes": list(classes)} if outputs.ndim == 2 else {"limits": fitted.limits}
        models[name] = kind | {"paths": paths}
    quantities = sample.frame[[name for name, levels in first.columns.items() if levels is None]]
    content = {
        "format": FORMAT,
        "version": VERSION,
        "outcome": sample.subject,
        "synthetic": sample.synthetic,
        "recipe": sample.recipe,
        "columns": first.columns,
        "ranges": {name: [x.min(), x.max()] for name, x in quantities.items() if x.count()},
        "preparation": prepare._asdict(),
        "models": models,
    }
    return json.dumps(content, default=lambda values: values.tolist(), allow_nan=False).encode()


class SavedModel:
    """What `load_model` returns. ``predictors`` are the columns that it needs."""

    def __init__(self, content: dict[str, Any]) -> None:
        self.content, self.predictors = content, list(content["columns"])
        plain = content["preparation"]
        self._prepare = Preparer(
            np.array(plain["categorical"], bool),
            np.array(plain["means"], float),
            np.array(plain["indicated"], bool),
            [np.array(codes) for codes in plain["levels"]],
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
        table = pd.concat(map(self._predicted, blocks), ignore_index=True)
        return table.set_axis(data.index) if _is_whole_frame(data, table) else table

    def _predicted(self, X: np.ndarray) -> pd.DataFrame:
        columns: dict[str, Any] = {}
        prepared, chances = self._prepare(X), dict[str, Any]()
        for name, model in self.content["models"].items():
            outputs = portable.apply(model["paths"], prepared)
            if "classes" in model:
                columns[name] = np.take(model["classes"], outputs.argmax(axis=1))
                chances = chances or {f"chance_{c}": p for c, p in zip(model["classes"], outputs.T)}
            else:
                columns[name] = np.clip(outputs[:, 0], *model["limits"])
        ranges = self.content["ranges"]
        low, high = np.transpose([ranges.get(name, [0, np.inf]) for name in self.predictors])
        outside = (low > X) | (high < X)  # a new category has the code −1
        flags = {"gaps": np.isnan(X).sum(axis=1), "out_of_range": outside.any(axis=1)}
        unusual = [", ".join(np.compress(row, self.predictors)) for row in outside]
        return pd.DataFrame(columns | chances | flags | {"unusual": unusual})


def _is_whole_frame(data: Any, table: pd.DataFrame) -> bool:
    """Its predictions get its index, so that assigning them to it puts each in its own row."""
    return isinstance(data, pd.DataFrame) and len(data) == len(table)


def load_model(path: str | Path) -> SavedModel:
    """The models in a ``model.json``, or in that of a run's folder. No code is read from it.

    >>> from tempfile import TemporaryDirectory
    >>> from pisalab import load_sample, rivals
    >>> from pisalab.models.prepare import fit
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
    path = path / "model.json" if path.is_dir() else path
    try:
        content = json.loads(path.read_bytes())
        kind, version = content["format"], content["version"]
        if (kind, version) == (FORMAT, VERSION):
            model = SavedModel(content)
            model._predicted(np.zeros((1, len(model.predictors))))
            return model
    except FileNotFoundError:
        raise InputError(f"There is no model {path}. Notebook 09 saves one in its run.") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path} is not a model that pisalab saved, or it is damaged.") from None
    raise InputError(
        f"{path} is version {version} of {kind!r}. This pisalab reads version {VERSION}."
    )
