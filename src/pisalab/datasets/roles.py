"""Which column plays which part: from the user's choices, or else from the assessment's conventions.

A *measure* is a list of columns: a scale's plausible values, or a single ordinary column.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Self

from pisalab.datasets import patterns
from pisalab.datasets.conventions import DOMAINS, PISA, Conventions
from pisalab.datasets.cycles import Cycles
from pisalab.datasets.names import (
    all_present,
    distinct_names,
    find_column,
    find_columns,
    first_present,
    rejoin_names,
)
from pisalab.datasets.published import PREDICTORS
from pisalab.datasets.request import Request
from pisalab.datasets.suggestions import with_more
from pisalab.errors import InputError, suggest

#: What ``by`` may be although no column is called so.
GROUPINGS = ("gender", "country", "cycle")
COLUMNS_IN_MESSAGE = 12


@dataclass(frozen=True)
class Roles:
    """The columns that play each part, in the file's spelling."""

    predictors: list[list[str]]  # a measure for each predictor
    categorical: list[str]  # columns whose numbers are codes
    weight: str | None
    group: str | None  # the clusters, such as schools
    means: dict[str, str]  # each column of group means, and the column that it averages
    outcome: list[str] = field(default_factory=list)  # one measure
    variables: list[str] = field(default_factory=list)  # numeric columns to describe
    genders: list[str] = field(default_factory=list)  # the columns that may hold the gender
    replicates: list[str] = field(default_factory=list)  # the replicate weights
    zones: list[str] = field(default_factory=list)  # from which replicate weights are to be built
    by: str | None = None  # the column whose groups are compared
    escs: str | None = None
    is_gender_named: bool = False  # by the user, who is then believed in any cycle
    # Where cycles are stacked: each design column, and what an older cycle calls it.
    older_names: dict[str, str] = field(default_factory=dict)
    # The predictors that only ``all`` or a pattern brought in, and that may therefore be left out.
    matched: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # such columns, each with the reason
    other_scores: list[list[str]] = field(default_factory=list)  # that they may be made from

    def without_predictors(self, reasons: dict[str, str]) -> Self:
        """The roles without these predictors, which are listed as left out, each with its reason."""
        return replace(
            self,
            predictors=[measure for measure in self.predictors if measure[0] not in reasons],
            matched=[name for name in self.matched if name not in reasons],
            left_out=self.left_out | reasons,
        )

    def numeric_columns(self) -> list[str]:
        """The columns that must hold numbers."""
        measured = [*self.outcome, *self.variables, *self.means.values()]
        design = [*self.replicates, *self.zones, self.weight]
        return distinct_names([*measured, *design])

    def required_columns(self) -> list[str]:
        """The columns that every analysis needs, which gender and ESCS are not."""
        measured = [*self.outcome, *chain.from_iterable(self.predictors)]
        others = [*self.numeric_columns(), self.group, self.by, *self.older_names.values()]
        return distinct_names([*measured, *others])


def assign_roles(request: Request, names: list[str], cycles: Cycles) -> Roles:
    """Find each role's columns among ``names``.

    ``cycles`` are those of the file's assessment. Any other table has none, and so no defaults.
    """
    is_assessment = bool(cycles)
    conventions = cycles[-1] if is_assessment else PISA[-1]
    latest_first = cycles[::-1]

    means = _group_means(request, names, conventions)
    names = with_more(names, means)
    outcome = _outcome(request, names, conventions, is_assessment)

    weight_columns = all_present(names, [cycle.weight for cycle in latest_first])
    school_columns = all_present(names, [cycle.school for cycle in latest_first])
    weight = _optional_column(request.weight, weight_columns, names, "weight")
    group = _optional_column(request.group, school_columns, names, "group")
    replicate_sets = _replicate_sets(request.replicates, names, latest_first) if weight else []
    replicates = replicate_sets[0] if replicate_sets else []
    zones = _zones(names, conventions) if weight and not replicates else []

    predictors, matched = _predictors(request, names, outcome, conventions, is_assessment)
    variables = _measures(request.variables, names, conventions, "variables")
    roles = Roles(
        outcome=outcome,
        predictors=predictors,
        variables=distinct_names(measure[0] for measure in variables),
        genders=_genders(request, names, latest_first or PISA),
        categorical=find_columns(request.categorical, names, "categorical"),
        means=means,
        weight=weight,
        group=group,
        replicates=replicates,
        zones=zones,
        by=_by(request, names),
        escs=first_present(names, "ESCS") if is_assessment else None,
        is_gender_named=bool(request.gender),
        older_names=_older_names(request, replicate_sets, school_columns),
        matched=matched,
    )
    roles = roles.without_predictors(_excluded(request.exclude, roles, names, conventions))
    if matched:
        roles = _without_scores_and_design(roles, names, conventions, is_assessment)
    _check_predictors(roles, conventions, is_assessment)
    return roles


def _measures(
    wanted: list[str], names: list[str], conventions: Conventions, parameter: str
) -> list[list[str]]:
    """For each wanted name its column, or the plausible values of the scale that it names."""
    measures = []
    for name in rejoin_names(wanted, names):
        if name in names:
            measures.append([name])
        else:
            plausible_values = conventions.draws(names, name)
            measures.append(plausible_values or [find_column(name, names, parameter)])
    return measures


def _optional_column(
    name: str, defaults: list[str], names: list[str], parameter: str
) -> str | None:
    """The column that the user named, or else the first default. ``none`` asks for no column."""
    if not name:
        return defaults[0] if defaults else None
    if name.casefold() == "none" and name not in names:
        return None
    return find_column(name, names, parameter)


def _group_means(request: Request, names: list[str], conventions: Conventions) -> dict[str, str]:
    """The name of each column of group means that is to be made, and the column that it averages."""
    measures = _measures(request.group_means, names, conventions, "group_means")
    means = {f"{name}_mean": name for name in chain.from_iterable(measures)}
    taken = first_present(names, *means)
    if taken:
        raise InputError(f"group_means: the file has a column {taken} already. Use or rename it.")
    return means


def _outcome(
    request: Request, names: list[str], conventions: Conventions, is_assessment: bool
) -> list[str]:
    """The outcome's columns, or none if the user only wants some variables described."""
    if request.plausible_values:
        return find_columns(request.plausible_values, names, "plausible_values")
    if request.outcome:
        return _measures([request.outcome], names, conventions, "outcome")[0]
    if request.variables:
        return []
    if is_assessment:
        return _measures([conventions.outcome], names, conventions, "outcome")[0]
    raise InputError(
        "This is not a PISA, TIMSS or PIRLS file, so say what to predict and from what: "
        f"set outcome and predictors. Its columns include {', '.join(names[:COLUMNS_IN_MESSAGE])}."
    )


def _predictors(
    request: Request,
    names: list[str],
    outcome: list[str],
    conventions: Conventions,
    is_assessment: bool,
) -> tuple[list[list[str]], list[str]]:
    """A measure for each predictor, and those of them that only ``all`` or a pattern brought in."""
    wanted = request.predictors
    if not wanted and is_assessment and outcome:
        wanted = _default_predictors(names, outcome, conventions)
    items = rejoin_names(wanted, names)
    measure_of_item = {}
    for item in items:
        if not patterns.is_pattern(item, names):
            [measure] = _measures([item], names, conventions, "predictors")
            if len(outcome) > 1:
                # Each plausible value of the outcome belongs with the same one of any other scale.
                measure = _whole_scale(measure[0], names, conventions)
            measure_of_item[item] = measure

    taken = {*outcome, *chain.from_iterable(measure_of_item.values())}
    measures = []
    matched = []
    for item in items:
        if item in measure_of_item:
            measures.append(measure_of_item[item])
            continue
        for name in patterns.matching(item, names, "predictors"):
            if name not in taken:
                taken.add(name)
                matched.append(name)
                measures.append([name])
    if items and not measures:
        raise InputError(f"predictors: {', '.join(items)} matches nothing but the outcome.")
    return measures, matched


def _excluded(
    exclude: list[str], roles: Roles, names: list[str], conventions: Conventions
) -> dict[str, str]:
    """The predictors that ``exclude`` names or matches, each with that as its reason."""
    predictors = [measure[0] for measure in roles.predictors]
    excluded = {}
    for item in rejoin_names(exclude, names):
        if patterns.is_pattern(item, names):
            columns = patterns.matching(item, names, "exclude")
        else:
            [columns] = _measures([item], names, conventions, "exclude")
        among_predictors = [name for name in columns if name in predictors]
        if not among_predictors and columns[0] not in roles.outcome:
            raise InputError(
                f"exclude: {item} is not among the predictors.{suggest(item, predictors)}"
            )
        excluded.update(dict.fromkeys(among_predictors, patterns.EXCLUDED))
    return excluded


def _without_scores_and_design(
    roles: Roles, names: list[str], conventions: Conventions, is_assessment: bool
) -> Roles:
    """The roles without the matched predictors that their names or their other parts rule out."""
    design = {roles.weight, roles.group, *roles.replicates, *roles.zones}
    reasons = {}
    for name in roles.matched:
        source = roles.means.get(name, name)
        reason = patterns.reason_in_name(source, conventions if is_assessment else None)
        if source in design:
            reasons[name] = patterns.DESIGN
        elif source in roles.outcome:
            reasons[name] = patterns.SCORE
        elif reason:
            reasons[name] = reason
        elif names.count(name) > 1:
            reasons[name] = "one of two columns with the same name"
    scores = [conventions.draws(names, domain) for domain in DOMAINS]
    other_scores = [measure for measure in scores if measure and measure != roles.outcome]
    return replace(roles.without_predictors(reasons), other_scores=other_scores)


def _default_predictors(
    names: list[str], outcome: list[str], conventions: Conventions
) -> list[str]:
    """The paper's five if the file has them all, or else the assessment's defaults for the domain."""
    papers_predictors = all_present(names, PREDICTORS)
    if len(papers_predictors) == len(PREDICTORS):
        return [name for name in papers_predictors if name not in outcome]
    domain = conventions.scale(outcome[0])
    if domain not in conventions.predictors:
        return []
    pattern = conventions.predictors[domain]
    return [name for name in names if re.fullmatch(pattern, name.upper())]


def _whole_scale(name: str, names: list[str], conventions: Conventions) -> list[str]:
    """All of mathematics' plausible values for PV1MATH. An ordinary column stays alone."""
    scale = conventions.scale(name)
    return conventions.draws(names, scale) if scale else [name]


def _genders(request: Request, names: list[str], cycles: Cycles) -> list[str]:
    """The user's column of gender, or else those that any of the cycles has for it."""
    if request.gender:
        column = _optional_column(request.gender, [], names, "gender")
        return [column] if column else []
    return all_present(names, [name for cycle in cycles for name in cycle.genders])


def _by(request: Request, names: list[str]) -> str | None:
    """The column whose groups are compared. One of the `GROUPINGS` needs none."""
    if request.by.casefold() in GROUPINGS and not first_present(names, request.by):
        return None
    return _optional_column(request.by, [], names, "by")


def _replicate_sets(prefix: str, names: list[str], cycles: Cycles) -> list[list[str]]:
    """The sets of replicate weights: one as a rule, and two if stacked cycles name them differently."""
    if prefix:
        replicates = _numbered_columns(prefix, names)
        if not replicates:
            raise InputError(f"replicates: the file has no columns {prefix}1, {prefix}2 and so on.")
        return [replicates]
    prefixes = distinct_names(cycle.replicate for cycle in cycles)
    sets = [_numbered_columns(prefix, names) for prefix in prefixes]
    return [replicates for replicates in sets if replicates]


def _numbered_columns(prefix: str, names: list[str]) -> list[str]:
    """The columns whose name is the prefix and a number, in the order of those numbers."""
    pattern = re.compile(rf"{re.escape(prefix)}\d+", re.IGNORECASE)
    columns = [name for name in names if pattern.fullmatch(name)]
    return sorted(columns, key=lambda name: (len(name), name))


def _zones(names: list[str], conventions: Conventions) -> list[str]:
    """The jackknife's columns of zones and of halves, provided that the file has both."""
    zones = all_present(names, conventions.zones)
    return zones if len(zones) == len(conventions.zones) else []


def _older_names(
    request: Request, replicate_sets: list[list[str]], school_columns: list[str]
) -> dict[str, str]:
    """Pair each design column with an older cycle's. Both lists have the latest cycle's first."""
    older_names: dict[str, str] = {}
    if len(replicate_sets) > 1:
        latest, older = replicate_sets[:2]
        older_names.update(zip(latest, older))
    if not request.group:
        older_names.update(pairwise(school_columns))
    return older_names


def _check_predictors(roles: Roles, conventions: Conventions, is_assessment: bool) -> None:
    """Refuse a predictor that gives away the outcome, belongs to the design, or is listed twice."""
    predictors = [measure[0] for measure in roles.predictors]
    design = {roles.weight, roles.group, *roles.replicates}
    for name in predictors:
        source = roles.means.get(name, name)
        overlaps_outcome = any(conventions.overlap(source, column) for column in roles.outcome)
        if source in roles.outcome or overlaps_outcome:
            raise InputError(
                f"predictors: {name} is the outcome, or one of its plausible values, subscales or "
                "group means, so it cannot predict it. Remove it from predictors."
            )
        if name in design or (is_assessment and conventions.matches("design", name)):
            raise InputError(
                f"predictors: {name} is a weight or an id, which describes the sampling and not "
                "the student. Remove it from predictors."
            )
        if predictors.count(name) > 1:
            raise InputError(f"predictors: {name} is listed twice.")
