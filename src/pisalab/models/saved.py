"""``model.json``: fitted models as plain numbers, and their predictions for another file."""

import json
import math
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pisalab.coerce import coerce
from pisalab.datasets.new_rows import NewRows, read_new_rows
from pisalab.datasets.row_ids import row_ids
from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.errors import InputError, NotApplicable
from pisalab.models import portable
from pisalab.models.fitted import Fitted
from pisalab.models.prepare import Preparer, coded

FORMAT = "pisalab model"
VERSION = 2
READABLE_VERSIONS = (1, 2)
#: What the recipe of every version holds.
RECIPE_KEYS = {
    "predictors",
    "levels",
    "answers",
    "means",
    "weight",
    "group",
    "missing",
    "school_columns",
}
#: A quantity whose rounded range lies within these ends may be in percent, and is never below 1.
PERCENT_RANGE = (10, 120)
FEWEST_STEPS_IN_RANGE = 4  # a range is rounded to a round step that it holds at least so often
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
            limits = rounded_range(sample.frame[sample.roles.outcome].to_numpy(float))
            models[name] = {"limits": limits, "paths": paths}

    ranges = {}
    for name, levels in first.columns.items():
        values = sample.frame[name]
        if levels is None and values.count():
            ranges[name] = rounded_range(values.dropna().to_numpy(float))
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


def rounded_range(values: np.ndarray) -> list[float]:
    """The lowest and the highest value, each moved outward to a round number unless many share it.

    >>> rounded_range(np.array([41.7, 60, 90])), rounded_range(np.array([0, 1] * 5))
    ([40.0, 100.0], [0.0, 1.0])
    """
    lowest = float(values.min())
    highest = float(values.max())
    width = (highest - lowest) or abs(highest) or 1
    largest_step = width / FEWEST_STEPS_IN_RANGE
    exponent = math.floor(math.log10(largest_step))
    steps = [digit * 10.0**exponent for digit in (1, 2, 5)]
    step = max((step for step in steps if step <= largest_step), default=steps[0])
    # Quotients are rounded first, since 0.6 / 0.2 falls just short of 3.
    if (values == lowest).sum() < FEWEST_SHOWN:
        lowest = round((math.ceil(round(lowest / step, 9)) - 1) * step, -exponent)
    if (values == highest).sum() < FEWEST_SHOWN:
        highest = round((math.floor(round(highest / step, 9)) + 1) * step, -exponent)
    return [lowest, highest]


class SavedModel:
    """What `load_model` returns. ``predictors`` are the columns that it needs."""

    def __init__(self, content: dict[str, Any]) -> None:
        self.content = content
        if not content["recipe"].keys() >= RECIPE_KEYS:
            raise KeyError("recipe")
        # JSON's keys have no order, so that of the columns is taken from a list.
        self.predictors = list(content["recipe"]["predictors"])
        self._columns = {name: content["columns"][name] for name in self.predictors}
        self._outputs = sorted(content["models"], key=lambda name: ("_class" in name, name))
        self._ranges = dict(content["ranges"])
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

        ``row`` is the row's number in its file, and the file's id columns follow it. ``gaps``
        counts the predictors that a row lacks. It is ``out_of_range`` if a value lies beyond those
        of the training rows, is a new category or is outside their ``where``, and ``unusual`` names
        those columns. The ``options`` are ``country``, ``encoding``, ``sheet``, ``year`` and
        ``missing``. An empty row, a total or a note gets no prediction.
        """
        options["missing"] = coerce("missing", options.get("missing", []), list[str])
        rows = read_new_rows(data, self.content["recipe"], schools, **options)
        self._refuse_fractions(rows.predictors)
        X = coded(rows.predictors, self._columns)
        blocks = np.array_split(X, len(X) // BLOCK_ROWS + 1)
        predictions = pd.concat(map(self._predict_block, blocks)).set_axis(rows.predictors.index)
        table = predictions.reindex(rows.all_numbers).join(self._flags(X, rows))

        ids = row_ids(rows.reader, rows.group, exclude=[*rows.columns, *table.columns, "row"])
        table = ids.reindex(table.index).join(table).rename_axis("row").reset_index()
        if isinstance(data, pd.DataFrame):
            # Assigning one of these columns then puts each value in its own row.
            table.index = data.index[table.row - 1]
        return table

    def _refuse_fractions(self, predictors: pd.DataFrame) -> None:
        """Ask about a column that holds 0.8 for 80, as where a workbook's percentages were exported."""
        problems = []
        for name in self.content["recipe"].get("hundred_percent", {}):
            lowest, highest = self._ranges.get(name, (0, 0))
            may_be_percent = PERCENT_RANGE[0] <= lowest and highest <= PERCENT_RANGE[1]
            if may_be_percent and 0 < predictors[name].max() <= 1:
                problems.append(
                    f"Column {name} holds nothing above 1, but was between {lowest:g} and "
                    f"{highest:g} in training. If these are fractions, write 0.8 as 80 or as 80%."
                )
        if problems:
            raise InputError("\n".join(problems))

    def _predict_block(self, X: np.ndarray) -> pd.DataFrame:
        prepared = self._prepare(X)
        predictions: dict[str, Any] = {}
        chances: dict[str, Any] = {}
        for name in self._outputs:
            model = self.content["models"][name]
            outputs = portable.apply(model["paths"], prepared)
            if "classes" not in model:
                predictions[name] = np.clip(outputs[:, 0], *model["limits"])
                continue
            predictions[name] = np.take(model["classes"], outputs.argmax(axis=1))
            if not chances:  # those of the first classifier, which is the network
                chances = {f"chance_{c}": p for c, p in zip(model["classes"], outputs.T)}
        return pd.DataFrame(predictions | chances)

    def _flags(self, X: np.ndarray, rows: NewRows) -> pd.DataFrame:
        cases = pd.DataFrame(X, rows.predictors.index, self.predictors)
        values = cases.reindex(rows.all_numbers)
        unusual = pd.DataFrame(False, values.index, self.predictors)
        for name, (lowest, highest) in self._ranges.items():
            unusual[name] = (values[name] < lowest) | (values[name] > highest)
        for name, is_unusual in rows.unusual.reindex(values.index, fill_value=False).items():
            unusual[name] = is_unusual | unusual.get(name, False)
        names = unusual.columns.tolist()
        flags = {
            "gaps": values.isna().sum(axis=1),
            "out_of_range": unusual.any(axis=1),
            "unusual": [", ".join(compress(names, row)) for row in unusual.to_numpy()],
        }
        return pd.DataFrame(flags)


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
    [[1, 7.0, 0, False, ''], [2, 17.0, 0, True, 'hours']]
    """
    path = Path(path).expanduser()
    if path.is_dir():
        path = path / "model.json"
    try:
        content = json.loads(path.read_bytes())
        if content["format"] == FORMAT and content["version"] in READABLE_VERSIONS:
            model = SavedModel(content)
            model._predict_block(np.zeros((1, len(model.predictors))))  # damage shows at once
            return model
    except FileNotFoundError:
        raise InputError(f"There is no model {path}. Notebook 09 saves one in its run.") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path} is not a model that pisalab saved, or it is damaged.") from None
    raise InputError(
        f"{path} is version {content.get('version')} of {content['format']!r}. "
        f"This pisalab reads versions up to {VERSION}."
    )
