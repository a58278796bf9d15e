"""From the user's parameters to a checked sample."""

from dataclasses import fields, replace
from typing import Any

import pandas as pd

from pisalab.coerce import coerce
from pisalab.datasets import selection
from pisalab.datasets.categories import with_categories, with_references
from pisalab.datasets.checks import check_sample
from pisalab.datasets.conditions import keep_where, parse_conditions, possible_conditions
from pisalab.datasets.design_checks import with_checked_design
from pisalab.datasets.gather import Files
from pisalab.datasets.labels import with_labels
from pisalab.datasets.missing_codes import parse_declared_missing
from pisalab.datasets.outcome_classes import with_outcome_classes, with_shared_classes
from pisalab.datasets.rare_values import with_rare_values_merged
from pisalab.datasets.recipe import make_recipe
from pisalab.datasets.request import Request
from pisalab.datasets.roles import assign_roles
from pisalab.datasets.sample import POSITION, Sample
from pisalab.datasets.screening import with_usable_predictors
from pisalab.datasets.suggestions import with_more
from pisalab.display import listing
from pisalab.errors import InputError, suggest

#: The parameters that `load_sample` takes by name, with their types.
PARAMETERS = {item.name: item.type for item in fields(Request) if item.name != "data"}


def load_sample(
    data: Any = "auto", *, several: bool = False, positions: bool = False, **parameters: Any
) -> Sample:
    """The rows of a file, a registered name or a DataFrame that can be analysed, with their design.

    ``data`` may be a list of those, which are stacked. The ``parameters`` are those of the
    notebooks: ``outcome``, ``predictors``, ``country``, ``where`` and so on. Rows of ``several``
    countries or cycles are refused unless that is allowed. With ``positions``, the frame keeps
    each row's place among all that were read.

    >>> sample = load_sample("stand-in", outcome="READ", predictors=["ESCS"])
    >>> len(sample.roles.outcome), len(sample.roles.replicates)
    (10, 80)
    """
    # Decide from the files' headers what to read.
    request = _make_request(data, parameters)
    files = Files(request)
    roles = assign_roles(request, files.names, files.cycles)
    names = with_more(files.names, roles.means)
    possible_where = possible_conditions(request.where, names)
    declared_missing = parse_declared_missing(request.missing or None, files.names)

    # Read every row, and keep those that the user asked for.
    sample = files.gather(roles, declared_missing, possible_where)
    if positions:
        sample.frame[POSITION] = range(len(sample.frame))
    sample = selection.select_cycle(sample, request.year)
    conditions = parse_conditions(request.where, names, sample)
    if files.schools:
        sample = selection.keep_matched_to_school(sample)
    sample = keep_where(sample, conditions)
    if not several:
        sample = sample.single_population()

    # Keep those of them that can be analysed.
    sample = with_outcome_classes(sample, request.answers)
    sample = selection.keep_analysable(sample, require_group=bool(request.group))
    sample = with_checked_design(sample, request, files.names)
    sample = with_usable_predictors(sample)
    check_sample(sample, request)
    if request.listwise:
        sample = selection.keep_complete(sample)

    # Give each category its values and their order, once for every table and model.
    if len(sample.roles.outcome) == 1 and sample.outcome in sample.roles.categorical:
        in_file = sample.frame[sample.outcome]
        if several:
            in_file = files.outcome_of_all_countries(sample, declared_missing)
        sample = with_shared_classes(sample, in_file, request.answers)
    sample = with_categories(sample, request.answers)
    sample = with_rare_values_merged(sample)
    sample = with_references(sample, request.reference)
    sample = with_labels(sample, files)
    sample = replace(sample, where=listing(each.in_words(sample) for each in conditions))
    return replace(sample, recipe=make_recipe(sample, files, declared_missing, conditions))


def _make_request(data: Any, parameters: dict[str, Any]) -> Request:
    """The parameters, each converted to its type. A misspelt name is refused."""
    for name in parameters:
        if name not in PARAMETERS:
            raise InputError(f"There is no parameter {name!r}.{suggest(name, PARAMETERS)}")
    values = {}
    for name, value in parameters.items():
        if name == "labels" and isinstance(value, dict):
            value = pd.DataFrame(list(value.items()), dtype=object)
        if name in ("schools", "labels") and isinstance(value, pd.DataFrame):
            values[name] = value
        else:
            values[name] = coerce(name, value, PARAMETERS[name])
    return Request(data, **values)
