"""A notebook's parameters: read by their declared types, filled in from the data, and checked.

The runner calls `resolve` before anything runs, and every notebook calls it in its second cell,
so that JupyterLab and plain papermill are as safe as the runner.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from pisalab import markup
from pisalab.coerce import coerce
from pisalab.datasets.load import PARAMETERS, load_sample
from pisalab.datasets.means import Means, load_means
from pisalab.datasets.sample import Sample
from pisalab.display import listing
from pisalab.errors import InputError, suggest
from pisalab.progress import kernel
from pisalab.run.declared import Notebook, Parameter, declarations, known, shipped, used_names
from pisalab.run.session import Session, session_of

#: The parameters that the package itself acts on. Any other must be used by the notebook.
HANDLED = {"data", "means", *PARAMETERS, "jobs", "scheduler", "quick", "out"}
RANGES = {
    "repeats": (1, 10_000),
    "assignments": (1, 100),
    "folds": (2, 1000),
    "epochs": (1, 100_000),
    "hidden": (1, 10_000),
    "seed": (0, 2**32 - 1),
    "goal": (0, 1),
}
#: Only these need scikit-learn to be checked, which takes a second to import.
FITTING = {"trainer", "transfer", "normalizer", "methods", "sizes", "folds", "jobs"}
CHOOSING = ["models", "hidden", "transfer", "trainer", "normalizer"]


class Settings:
    """Each parameter as an attribute, with the sample that they describe."""

    def __init__(self, notebook: str, values: dict[str, Any]) -> None:
        self.notebook, self.values = notebook, values
        self.session: Session | None = None
        self.doubtful: set[str] = set()  # names whose use only the end of the notebook can show

    def __getattr__(self, name: str) -> Any:
        values = vars(self).get("values", {})
        if name in values:
            return values[name]
        if name in HANDLED and name in known():
            return known()[name].default
        raise AttributeError(f"The parameters cell has no {name!r}.{suggest(name, values)}")

    def __repr__(self) -> str:
        return f"Settings({self.notebook!r}, {self.values})"

    @cached_property
    def all_populations(self) -> Sample:
        """The sample with all the countries and cycles that the file holds."""
        chosen = {name: value for name, value in self.values.items() if name in PARAMETERS}
        return load_sample(self.data, several=True, **chosen)

    @property
    def sample(self) -> Sample:
        return self.all_populations.single_population()

    @cached_property
    def country_means(self) -> Means:
        return load_means(self.means, self.encoding, self.sheet)

    @property
    def workers(self) -> dict[str, Any]:
        """Where to fit, as keyword arguments of `sweep`, `cross_predict` and `experiment`."""
        return {"jobs": self.jobs, "scheduler": self.scheduler}

    def choose(self, models: Mapping[str, Any]) -> dict[str, Any]:
        """Those of these models that the parameter ``models`` asks for, and any of your own.

        ``hidden``, ``transfer``, ``trainer`` and ``normalizer`` put one plain network in the place
        of ``network``, and a notebook is told so.
        """
        from pisalab.models.rivals import select_models  # scikit-learn takes a second to import

        given = {name: self.values[name] for name in CHOOSING if self.values.get(name)}
        chosen = select_models(models, **given)
        replacing = [name for name in given if name != "models"]
        if replacing and kernel():
            markup.say(
                f"Because of {listing(replacing)} in the parameters, the model called network is "
                f"{' '.join(repr(chosen['network']).split())}, and not the one in this cell.",
                "note",
            )
        return chosen


def resolve(notebook: str, values: Mapping[str, Any]) -> Settings:
    """The settings of a notebook, from those of the ``values`` that are its parameters.

    In a notebook these are the names in the ``parameters`` cell. In a script they are those of the
    package's notebook with this name, the data parameters, and any annotated variable. Raises
    `InputError` for a value that cannot work.

    >>> resolve("04_normalization_sweep", {"data": "stand-in", "sizes": "250,500"}).sizes
    [250, 500]
    """
    model = shipped().get(notebook)
    declared = dict(model.parameters if model else {"data": known()["data"]})
    shell = kernel()
    session = session_of(shell) if shell and values is shell.user_ns else None
    cell, injected, overwritten = session.parameter_cells() if session else ("", "", set())
    if not (session and cell):
        names = {*declared, *HANDLED, *values.get("__annotations__", ())} & values.keys()
        return settle(notebook, declared, {name: values[name] for name in names}, names)
    session.begin(notebook)
    own, given = declarations(cell), declarations(injected)
    doubtful = _check_use(own, given, session.file or model)
    typed = {name: found.default for name, found in (own | given).items()}
    current = {name: typed[name] if name in overwritten else values[name] for name in typed}
    settings = settle(notebook, (declared if model else {}) | own, current, given)
    settings.session, settings.doubtful = session, doubtful
    return settings


def settle(
    notebook: str, declared: Mapping[str, Parameter], values: Mapping[str, Any], firm: Iterable[str]
) -> Settings:
    """The values over the declared defaults. A quick run lowers all but the ``firm`` ones."""
    full = {name: found.default for name, found in declared.items()} | dict(values)
    full = {name: typed(name, value, declared) for name, value in full.items()}
    for name in declared.keys() - firm if full.get("quick") else ():
        full[name] = min(full[name], most) if (most := declared[name].quick) else full[name]
    _check_ranges(full)
    settings = Settings(notebook, full)
    if FITTING & full.keys():
        from pisalab.run import fitting

        fitting.settle(settings)
    if "data" in full:
        _ = settings.all_populations
    if {"means", "subject", "highlight"} <= full.keys():
        settings.country_means.subject(full["subject"])
        settings.country_means.country(full["highlight"])
    if "data" in full and full.get("cut") not in (None, []):
        settings.all_populations.classes(full["cut"])
    if notebook == "12_audit":
        from pisalab.papers import audit

        audit.describe(settings.sample, full)
    return settings


def typed(name: str, value: Any, declared: Mapping[str, Parameter]) -> Any:
    """The value in the type that its notebook declares, or that the package's notebooks do."""
    kinds = (found[name].kind for found in (declared, known()) if name in found)
    kind = next(filter(None, kinds), None)
    return value if not kind or isinstance(value, pd.DataFrame) else coerce(name, value, kind)


def refuse_unused(names: Iterable[str], others: Iterable[str]) -> None:
    for name in sorted(names):
        others = sorted({*others} - {*names})
        hint = suggest(name, others) or f" The parameters are {', '.join(others)}."
        raise InputError(f"Nothing in this notebook uses the parameter {name!r}.{hint}")


def _check_use(
    own: Mapping[str, Parameter], given: Mapping[str, Parameter], file: Notebook | None
) -> set[str]:
    """Refuse the names that nothing uses, and return those of which the saved file cannot tell."""
    unused = (own.keys() | given.keys()) - HANDLED - used_names(file.code if file else [])
    others = {*own, *(shipped().get(file.name, file).parameters if file else HANDLED)}
    saved = file.parameters if file else {}
    new = {name for name in unused if name in own and own[name].kind and name not in saved}
    doubtful = {name for name in new if name in known() or not suggest(name, others - {name})}
    refuse_unused(unused - doubtful, others)
    return doubtful


def _check_ranges(values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        for item in value if isinstance(value, list) else [value]:
            low, high = RANGES.get(name, (None, None))
            if high and item is not None and not low <= item <= high:
                raise InputError(
                    f"{name} must be at least {low} and at most {high:,}, not {item:,}."
                )
