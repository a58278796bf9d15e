"""A notebook's parameters: read by their declared types, filled in from the data, and checked.

The runner checks them before anything runs, and every notebook calls `resolve` in its second cell,
so that JupyterLab and plain papermill are as safe as the runner.
"""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from pisalab import markup
from pisalab.coerce import coerce
from pisalab.datasets.load import PARAMETERS, load_sample
from pisalab.datasets.means import Means, load_means
from pisalab.datasets.sample import Sample
from pisalab.datasets.target import TARGET_PARAMETERS, Samples, load_samples
from pisalab.display import listing
from pisalab.errors import InputError, check_jobs, suggest
from pisalab.evaluate.folds import FEWEST_TO_FIT, usable_folds
from pisalab.models.checks import check_few_enough
from pisalab.notation import decimal_mark
from pisalab.progress import kernel
from pisalab.run.declared import (
    APPLIED_BY_CHOOSE,
    Notebook,
    Parameter,
    declarations,
    known,
    shipped,
    used_names,
)
from pisalab.run.session import Session, session_of

#: The parameters that change no result, so that any notebook may be given them.
RUNNING = {"jobs", "scheduler", "quick", "out", "decimal"}
#: The parameters that the package itself acts on. Any other must be used by the notebook.
HANDLED = {"data", "means", *PARAMETERS, *TARGET_PARAMETERS, *RUNNING}
#: Those of them that only mark columns of the sample, for a notebook that goes on to use the marks.
MARKING = {"by", "gender", "variables"}
#: The lowest and the highest value that a parameter may have.
RANGES = {
    "repeats": (1, 10_000),
    "assignments": (1, 100),
    "folds": (2, 1000),
    "select": (1, 10_000),
    "leading": (0, 10_000),
    "refits": (0, 10_000),
    "epochs": (1, 100_000),
    "hidden": (1, 10_000),
    "seed": (0, 2**32 - 1),
    "goal": (0, 1),
}
#: Only these need scikit-learn to be checked, which takes a second to import: the first if they are
#: set, and the second even if they are empty.
OF_A_NETWORK = ("trainer", "transfer", "normalizer")
OF_A_SWEEP = {"methods", "sizes"}
#: These notebooks cannot choose among hundreds of predictors.
TAKE_ALL_PREDICTORS = {
    "01_data",
    "03_normalization_methods",
    "04_normalization_sweep",
    "05_classification",
    "08_survey_estimates",
    "12_audit",
}


class Settings:
    """Each parameter as an attribute, with the sample that they describe."""

    def __init__(self, notebook: str, values: dict[str, Any]) -> None:
        self.notebook = notebook
        self.values = values
        self.session: Session | None = None
        self.doubtful: set[str] = set()  # names whose use only the end of the notebook can show

    def __getattr__(self, name: str) -> Any:
        values = vars(self).get("values", {})  # a copy is asked for attributes before it has any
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
        options = {name: value for name, value in self.values.items() if name in PARAMETERS}
        return load_sample(self.data, several=True, **options)

    @property
    def sample(self) -> Sample:
        """The sample, for an analysis that takes one country and one cycle."""
        return self.all_populations.single_population()

    @cached_property
    def source_and_targets(self) -> Samples:
        """The sample to fit models to, and each country and cycle to score them on."""
        return load_samples(self.all_populations, self.values)

    @cached_property
    def country_means(self) -> Means:
        """The table of countries' mean scores: the published one, or the file in ``means``."""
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

        given = {
            name: self.values[name] for name in sorted(APPLIED_BY_CHOOSE) if self.values.get(name)
        }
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
    shell = kernel()
    if shell and values is shell.user_ns:
        session = session_of(shell)
        if session.begin(notebook):
            return _resolve_in_notebook(notebook, values, session)
    return _resolve_in_script(notebook, values)


def make_settings(
    notebook: str,
    declared: Mapping[str, Parameter],
    values: Mapping[str, Any],
    set_by_user: Collection[str],
    samples: dict[str, Sample] | None = None,
) -> Settings:
    """The values over the declared defaults, converted to their types and checked.

    A quick run lowers each value to its declared limit, unless it was ``set_by_user``. The
    notebooks of one run share their ``samples``, so that each is loaded once.
    """
    defaults = {name: parameter.default for name, parameter in declared.items()}
    converted = {}
    for name, value in {**defaults, **values}.items():
        converted[name] = as_declared_type(name, value, declared)
    if converted.get("quick"):
        for name, parameter in declared.items():
            if parameter.quick and name not in set_by_user:
                converted[name] = min(converted[name], parameter.quick)
    _check_ranges(converted)
    check_jobs(converted.get("jobs"))
    if "decimal" in converted:
        converted["decimal"] = decimal_mark(converted["decimal"])
    settings = Settings(notebook, converted)
    if samples is not None and "data" in converted:
        asked = {name: converted[name] for name in ["data", *PARAMETERS] if converted.get(name)}
        key = repr(asked)
        if key not in samples:
            samples[key] = settings.all_populations
        settings.all_populations = samples[key]
    if notebook in TAKE_ALL_PREDICTORS and "data" in converted:
        check_few_enough(settings.all_populations)
    if any(map(converted.get, OF_A_NETWORK)) or OF_A_SWEEP & converted.keys():
        from pisalab.run import fitting  # slow: see above

        fitting.check_choices(converted)
        if "data" in converted:
            fitting.adapt_to_sample(settings)
    _check_against_data(settings)
    return settings


def as_declared_type(name: str, value: Any, declared: Mapping[str, Parameter]) -> Any:
    """The value in the type that its notebook declares, or else that the package's notebooks do."""
    if isinstance(value, pd.DataFrame):
        return value
    if name == "labels" and isinstance(value, dict):
        return value
    for parameters in (declared, known()):
        if name in parameters and parameters[name].kind:
            return coerce(name, value, parameters[name].kind)
    return value


def refuse_unused(names: Collection[str], others: Iterable[str]) -> None:
    """Raise `InputError` if there are any unused ``names``, and offer the ``others`` instead."""
    if not names:
        return
    name = min(names)
    alternatives = sorted(set(others) - set(names))
    hint = suggest(name, alternatives) or f" The parameters are {', '.join(alternatives)}."
    raise InputError(f"Nothing in this notebook uses the parameter {name!r}.{hint}")


def _resolve_in_script(notebook: str, values: Mapping[str, Any]) -> Settings:
    original = shipped().get(notebook)
    declared = original.parameters if original else {"data": known()["data"]}
    annotated = values.get("__annotations__", ())
    names = {*declared, *HANDLED, *annotated} & values.keys()
    given = {name: values[name] for name in names}
    return make_settings(notebook, declared, given, set_by_user=names)


def _resolve_in_notebook(notebook: str, values: Mapping[str, Any], session: Session) -> Settings:
    original = shipped().get(notebook)
    in_cell = declarations(session.parameters_cell)
    injected = declarations(session.injected_cell)
    doubtful = _check_use(in_cell, injected, session.saved_notebook() or original)
    current = {}
    for name, parameter in (in_cell | injected).items():
        if session.is_reread and parameter.default is not ...:
            current[name] = parameter.default  # a later cell may have given the name another use
        else:
            current[name] = values[name]
    declared = original.parameters | in_cell if original else in_cell
    settings = make_settings(notebook, declared, current, set_by_user=injected)
    settings.session = session
    settings.doubtful = doubtful
    return settings


def _check_use(
    in_cell: Mapping[str, Parameter], injected: Mapping[str, Parameter], file: Notebook | None
) -> set[str]:
    """Refuse the names that nothing uses, and return those of which the saved file cannot tell.

    A parameter that is not saved yet may be used by a cell that is not saved either. It passes for
    the present, unless it looks like a misspelling of another.
    """
    given = in_cell.keys() | injected.keys()
    unused = given - _applied_by_package(given, file)
    if file:
        unused -= used_names(file.code)
        saved = set(file.parameters)
        original = shipped().get(file.name, file)
        expected = {*in_cell, *original.parameters}
    else:
        saved = set()
        expected = {*in_cell, *HANDLED}
    doubtful = set()
    for name in unused - saved:
        is_annotated = name in in_cell and in_cell[name].kind
        looks_misspelt = name not in known() and suggest(name, expected - {name})
        if is_annotated and not looks_misspelt and name not in HANDLED:
            doubtful.add(name)
    refuse_unused(unused - doubtful, expected)
    return doubtful


def _applied_by_package(given: Collection[str], file: Notebook | None) -> set[str]:
    """The parameters that take effect in this notebook although none of its cells names them."""
    original = shipped().get(file.name) if file else None
    if not (file and original):
        return HANDLED if "data" in given else RUNNING | {"means", "sheet", "encoding"}
    applied = RUNNING | (HANDLED & original.parameters.keys())
    if "data" in original.parameters or "sample" in used_names(file.code):
        applied |= {"data", *PARAMETERS} - MARKING
    return applied


def _check_ranges(values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if name not in RANGES:
            continue
        low, high = RANGES[name]
        items = value if isinstance(value, list) else [value]
        for item in items:
            if item is not None and not low <= item <= high:
                raise InputError(
                    f"{name} must be at least {low} and at most {high:,}, not {item:,}."
                )


def _check_against_data(settings: Settings) -> None:
    """Load the data and try the parameters on them. Each call raises for a value that is wrong."""
    values = settings.values
    if "data" in values:
        sample = settings.all_populations
        if "folds" in values and "target" not in values:  # a transfer has a sample of its own
            values["folds"] = usable_folds(sample, values["folds"])
        if values.get("cut") not in (None, []):
            sample.classes(values["cut"])
    if {"means", "subject", "highlight"} <= values.keys():
        settings.country_means.subject(values["subject"])
        settings.country_means.country(values["highlight"])
    if {"data", "target"} <= values.keys():
        samples = settings.source_and_targets
        values["target"] = samples.target
        values["folds"] = usable_folds(samples.source, settings.folds, FEWEST_TO_FIT)
    if settings.notebook == "12_audit":
        from pisalab.papers import audit  # slow, since it imports scikit-learn

        audit.describe(settings.sample, values)
