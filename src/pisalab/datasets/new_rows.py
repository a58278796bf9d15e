"""Preparing the rows of a new file for a saved model, as its training rows were prepared."""

from typing import Any

import pandas as pd

from pisalab.coerce import coerce
from pisalab.datasets import checks, codes
from pisalab.datasets.conventions import first
from pisalab.datasets.gather import Files
from pisalab.datasets.names import find
from pisalab.datasets.reader import Data
from pisalab.datasets.roles import Request, Roles
from pisalab.datasets.sample import Sample
from pisalab.errors import InputError
from pisalab.files.cells import spelling


def recipe(sample: Sample, files: Files, said: dict[str, set[str]]) -> dict[str, Any]:
    """What `new_rows` needs to know of a sample, as values that JSON can hold. No row is in it."""
    means = {name: of for name, of in sample.roles.means.items() if name in sample.predictors}
    sources = [means.get(name, name) for name in sample.predictors]
    categories = filter(sample.is_categorical, sample.predictors)
    return {
        "predictors": sample.predictors,
        "levels": {name: [*map(list, sample.levels(name).items())] for name in categories},
        "answers": files.request.answers,
        "means": means,
        "weight": sample.roles.weight,
        "group": sample.roles.group,
        "missing": {name: sorted(said[name]) for name in sources if said[name]},
        "school_columns": [name for name in sources if name in files.joined],
    }


def new_rows(data: Data, recipe: dict[str, Any], schools: Any = "", **options: Any) -> pd.DataFrame:
    """A sample's predictors for every row of another file, in its order. No outcome is needed.

    ``recipe`` is the training sample's. The ``options`` are ``country``, ``encoding``, ``sheet``,
    ``year`` and ``missing``. A category comes as the training sample's value, or as itself if it
    is new. School columns and means that the file holds itself are taken as they are.

    >>> from pisalab import load_sample
    >>> sample = load_sample("stand-in", predictors="ESCS,IMMIG")
    >>> new_rows(pd.DataFrame({"escs": [0.5], "IMMIG": ["native"]}), sample.recipe).values.tolist()
    [[0.5, 1.0]]
    """
    options["year"] = coerce("year", options.get("year"), int | None)
    files = Files(Request(data, schools, answers=recipe["answers"], **options))
    names = files.names
    means = {name: source for name, source in recipe["means"].items() if not first(names, name)}
    for name in [n for n in recipe["school_columns"] if not first(names, n, f"{n}_mean")]:
        raise InputError(f"The model needs {name} from a school file. Give it with --schools.")
    found = {n: n if n in means else find(n, names, "The model") for n in recipe["predictors"]}
    if not (group := first(names, recipe["group"] or "")) and means:
        raise InputError(f"The model needs {', '.join(means)}, or {recipe['group']} to get them.")
    roles = Roles(
        predictors=[[name] for name in found.values()],
        categorical=[found[name] for name in recipe["levels"]],
        variables=[found[name] for name in found if name not in recipe["levels"]],
        weight=first(names, recipe["weight"] or "") if means else None,
        group=group,
        means={name: find(source, names, "The model") for name, source in means.items()},
    )
    said = codes.declared(options.get("missing") or None, names)
    for name, values in recipe["missing"].items():
        said.get(first(names, name) or "", set()).update(values)
    sample = files.gather(roles, said, [])
    checks.check_numbers(sample, roles.variables)
    columns = {name: _recoded(sample, found[name], recipe["levels"].get(name)) for name in found}
    return pd.DataFrame(columns)


def _recoded(sample: Sample, name: str, levels: list[list] | None) -> pd.Series:
    """Each value as the training level that has its code, or else its words."""
    if levels is None:
        return sample.frame[name]
    known = {spelling(level[i]).lstrip("0"): level[0] for i in (1, 0) for level in levels}
    known |= {value: value for value, _ in levels}
    recoded = {}
    for value, words in sample.levels(name).items():
        keys = [value, spelling(value).lstrip("0"), spelling(words)]
        recoded[value] = next((known[key] for key in keys if key in known), value)
    return sample.frame[name].map(recoded)
