"""The samples of a transfer: the *source*, to which models are fitted, and the *targets*."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from pisalab.datasets.counterparts import are_alike, is_gender
from pisalab.datasets.gather import Files
from pisalab.datasets.load import PARAMETERS, load_sample
from pisalab.datasets.names import all_present, distinct_names, first_present
from pisalab.datasets.papers_data import is_papers_data
from pisalab.datasets.recipe import for_predictors
from pisalab.datasets.request import Request
from pisalab.datasets.sample import Sample
from pisalab.datasets.target_rows import (
    Target,
    is_in_target,
    population_name,
    read_each_country,
    read_targets,
)
from pisalab.display import listing
from pisalab.errors import InputError, NotApplicable
from pisalab.files.registry import DEFAULT, REGISTRY, choose_source
from pisalab.paths import data_folder

DEFAULT_TARGET = "pisa2018-tur"
#: The parameters that describe the target's file, each with its twin for ``data``.
TWINS = {f"target_{name}": name for name in ("country", "year", "sheet", "schools")}
TARGET_PARAMETERS = ["target", *TWINS]
#: With the gender, this is what PISA reports of its students' background in every cycle.
BACKGROUND = ["ESCS", "IMMIG", "GRADE", "AGE"]
FEWEST_ROWS = 10  # of a target
MOST_NAMED = 3  # targets that were left out


@dataclass(frozen=True, repr=False)
class Samples:
    """The sample to fit models to, and each country and cycle to score them on."""

    source: Sample
    name: str  # of the source, as ``TUR 2015``
    targets: dict[str, Target]
    target: Any = ""  # the targets' file, or nothing if it is the source's
    notes: list[str] = field(default_factory=list)  # what was decided for the user
    cautions: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<From {self.name} to {listing(self.targets)}>"

    def sentence(self) -> str:
        """What is fitted and what is scored, and why, where the user left that open."""
        return " ".join(self.notes)

    def classes(self, cut: Any) -> "Samples":
        """The same samples with the outcome divided into classes, as by `Sample.classes`."""
        source = self.source.classes(cut)
        targets = {}
        for name, target in self.targets.items():
            targets[name] = replace(target, sample=replace(target.sample, cut=source.cut))
        return replace(self, source=source, targets=targets)


def load_samples(loaded: Sample, values: Mapping[str, Any]) -> Samples:
    """The source and its targets. ``loaded`` is the sample that these parameters' values give.

    Raises `NotApplicable` if no ``target`` is given, and the models cannot be carried anywhere.
    """
    target = values.get("target", "")
    if isinstance(target, pd.DataFrame) or target:
        return _load(loaded, values, target)
    try:
        return _load(loaded, values, _default_target(loaded, values))
    except InputError as error:  # nobody asked for this target, so it must not stop a whole run
        raise NotApplicable(str(error)) from error


def _default_target(loaded: Sample, values: Mapping[str, Any]) -> Any:
    """Turkey's next cycle for the paper's data, and for any other data their own file."""
    if loaded.synthetic:
        raise NotApplicable("The stand-in is of one country and cycle. Set target to another file.")
    is_narrowed = bool(values.get("country") or values.get("year"))
    if loaded.source != DEFAULT and (is_narrowed or not is_papers_data(loaded)):
        return ""
    file_name, _ = REGISTRY[DEFAULT_TARGET]
    if not (data_folder() / file_name).exists():
        raise NotApplicable(
            f"It needs a second file to score the models on. Run `pisalab fetch {DEFAULT_TARGET}`, "
            "or set target."
        )
    return DEFAULT_TARGET


def _load(loaded: Sample, values: Mapping[str, Any], target: Any) -> Samples:
    data = loaded.source or values["data"]
    parameters = {name: value for name, value in values.items() if name in PARAMETERS}
    if not isinstance(target, pd.DataFrame) and target:
        target = _in_target(choose_source, str(target))
    is_same_file = _is_same_file(data, target, values)
    target_data = data if is_same_file else target
    if is_same_file and not _may_hold_others(loaded, parameters):
        raise _nothing_to_score(loaded)

    notes = []
    source = loaded
    if len(loaded.populations()) > 1:
        first = _first_population(loaded)
        parameters["country"] = first.country_code if first.country else ""
        parameters["year"] = first.year
        source = load_sample(data, **parameters)
        notes.append(_note_on_source(population_name(first, parameters), len(loaded.populations())))

    options = _target_options(data, target_data, is_same_file, parameters, values)
    files = _in_target(Files, Request(target_data, **options))
    defaults = source.predictors
    uses_defaults = source.is_assessment and not parameters.get("predictors")
    if uses_defaults:
        predictors = _shared_predictors(data, source, files, parameters)
        if predictors != defaults:
            parameters["predictors"] = predictors
            lacking = [source.mention(name) for name in defaults if name not in predictors]
            source = load_sample(data, **parameters)
            notes.append(_note_on_predictors(source, lacking))
    if source.roles.matched:
        source, note = _with_matched_in_target(source, files)
        notes += note
    if not source.predictors:
        raise NotApplicable(
            "No predictors were given. Set predictors to some that both files have."
        )

    source = source.single_population()
    name = population_name(source, parameters, unnamed="the source")
    read = read_targets
    is_plain_table_of_countries = files.students.country and not files.cycles
    if is_plain_table_of_countries and parameters.get("country") and not options["country"]:
        read = read_each_country
    targets, cautions = _in_target(read, source, files, parameters | options)
    if is_same_file:
        targets.pop(name, None)
        if not targets:
            raise _nothing_to_score(source)
    elif name in targets:
        name += " (the source)"
    targets, left_out = _usable(targets)
    return Samples(source, name, targets, target, notes, [*cautions, *left_out])


def _in_target(function: Any, *arguments: Any) -> Any:
    """Call a function that reads the target, so that an error says which file it is about."""
    try:
        return function(*arguments)
    except InputError as error:
        message = f"target: {error}"
        for twin, name in TWINS.items():
            message = message.replace(f"Set {name} ", f"Set {twin} ")
            message = message.replace(f"target: {name}:", f"{twin}:")
        raise InputError(message.replace("with --schools", "as target_schools")) from error


def _is_same_file(data: Any, target: Any, values: Mapping[str, Any]) -> bool:
    """Whether the target's rows come from the source's own table."""
    if values.get("target_sheet") and values["target_sheet"] != values.get("sheet"):
        if isinstance(target, str) and not target:
            raise InputError("target_sheet needs target, even if that is the workbook in data.")
        return False
    if isinstance(target, str):
        return not target or (isinstance(data, str) and target == data)
    return target is data


def _may_hold_others(loaded: Sample, parameters: Mapping[str, Any]) -> bool:
    if len(loaded.populations()) > 1 or parameters.get("country"):
        return True
    return loaded.is_assessment and bool(parameters.get("year"))


def _nothing_to_score(source: Sample) -> NotApplicable:
    return NotApplicable(
        f"There are no other {source.cases} to score the models on. Set target to a second file, "
        "such as another country's or another year's."
    )


def _first_population(loaded: Sample) -> Sample:
    """The largest sample of the earliest cycle: a model is mostly carried forward in time."""
    populations = loaded.populations().values()
    return min(populations, key=lambda sample: (sample.year or 0, -len(sample.frame)))


def _note_on_source(name: str, count: int) -> str:
    return (
        f"The data hold {count} countries or cycles. The models are fitted to "
        f"{name}, the largest sample of the earliest cycle; set country or year "
        "to choose another."
    )


def _target_options(
    data: Any,
    target_data: Any,
    is_same_file: bool,
    parameters: Mapping[str, Any],
    values: Mapping[str, Any],
) -> dict[str, Any]:
    """How to read the target's file. The source's country and year do not narrow it."""
    options: dict[str, Any] = {"country": "", "year": None, "schools": ""}
    is_same_format = _suffix(data) == _suffix(target_data)
    for name in ("encoding", "sheet"):
        options[name] = parameters.get(name, "") if is_same_format else ""
    if is_same_file:
        options["schools"] = parameters.get("schools", "")
        readers = Files(Request(data, **options)).students.readers
        # The year then dates the file, and selects nothing.
        if len(readers) == 1 and not readers[0].cycle_columns:
            options["year"] = parameters.get("year")
    for twin, name in TWINS.items():
        if isinstance(values.get(twin), pd.DataFrame) or values.get(twin):
            options[name] = values[twin]
    return options


def _suffix(data: Any) -> str:
    return Path(data).suffix.casefold() if isinstance(data, str) else ""


def _shared_predictors(
    data: Any, source: Sample, files: Files, parameters: Mapping[str, Any]
) -> list[str]:
    """The default predictors if the target has them all, or else those it has and the background.

    The rule looks at no outcome.
    """
    defaults = source.predictors
    reading = {name: parameters.get(name, "") for name in ("encoding", "sheet")}
    names = Files(Request(data, **reading)).names
    genders = all_present(names, [name for cycle in source.cycles for name in cycle.genders])
    candidates = distinct_names([*defaults, *genders[:1], *all_present(names, BACKGROUND)])
    in_target = _in_target(is_in_target, candidates, source, files)
    if defaults and all(in_target[name] for name in defaults):
        return defaults

    shared = [name for name in candidates if in_target[name]]
    if not shared:
        raise NotApplicable("The target has none of the default predictors. Set predictors.")
    request = Request(data, country=parameters.get("country", ""), **reading)
    in_source = is_in_target(shared, source, Files(request))
    return [name for name in shared if name in defaults or in_source[name]]


def _with_matched_in_target(source: Sample, files: Files) -> tuple[Sample, list[str]]:
    """The source without what a pattern brought in and the target lacks, and any note on that."""
    matched = [name for name in source.roles.matched if name not in source.roles.means]
    in_target = _in_target(is_in_target, matched, source, files)
    lacking = []
    for name in matched:
        column = first_present(files.names, name)
        target_label = files.variable(column).label if column else ""
        is_same = is_gender(name, source) or are_alike(source.labels.get(name, ""), target_label)
        if not (in_target[name] and is_same):
            lacking.append(name)
    if not lacking:
        return source, []
    source = source.without_predictors(dict.fromkeys(lacking, "not in the target"))
    source = replace(source, recipe=for_predictors(source.recipe, source.predictors))
    note = (
        f"The target lacks {len(lacking):,} of the matched predictors, or labels them otherwise, "
        f"so the models use the other {len(source.predictors):,}."
    )
    return source, [note]


def _note_on_predictors(source: Sample, lacking: list[str]) -> str:
    note = (
        "The models use the default predictors and background variables that both samples have: "
        f"{listing(map(source.mention, source.predictors))}. Set predictors to choose others."
    )
    if lacking:
        return f"The target lacks {listing(lacking)}. {note}"
    return note


def _usable(targets: dict[str, Target]) -> tuple[dict[str, Target], list[str]]:
    """The targets that can be scored, and a sentence on the others."""
    usable = {}
    reasons = []
    for name, target in targets.items():
        predictors = target.predictors
        empty = predictors.columns[predictors.isna().all()]
        if len(empty):
            reasons.append(f"{name} has no value of {listing(empty)}")
        elif len(predictors) < FEWEST_ROWS:
            reasons.append(f"{name} has fewer than {FEWEST_ROWS} rows")
        else:
            usable[name] = target
    if not usable:
        raise InputError(
            f"target: {'; '.join(reasons[:MOST_NAMED])}. Choose other predictors or another target."
        )
    if not reasons:
        return usable, []
    return usable, [f"Left out: {'; '.join(reasons)}."]
