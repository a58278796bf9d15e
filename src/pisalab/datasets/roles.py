"""Which column plays which part: from the user's choices, or else from the assessment's conventions."""

import re
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any

from pisalab.datasets.conventions import PISA, Conventions, first
from pisalab.datasets.cycles import Cycles
from pisalab.datasets.names import find, find_all, rejoined
from pisalab.datasets.published import PREDICTORS
from pisalab.errors import InputError

#: What ``by`` may be although no column is called so.
GROUPINGS = ("gender", "country", "cycle")


@dataclass(frozen=True)
class Request:
    """The parameters that say what to load. Empty means: decide from the file."""

    data: Any = "auto"
    schools: str = ""  # from Python, a DataFrame will do too
    country: str = ""
    outcome: str = ""
    predictors: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    group_means: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)
    weight: str = ""
    group: str = ""
    gender: str = ""
    replicates: str = ""
    plausible_values: list[str] = field(default_factory=list)
    by: str = ""
    where: str = ""
    missing: list[str] = field(default_factory=list)
    encoding: str = ""
    sheet: str = ""
    year: int | None = None
    replication: str = ""
    listwise: bool = False


@dataclass(frozen=True)
class Roles:
    """Columns in the file's own spelling. A measure has one column for each plausible value."""

    predictors: list[list[str]]
    categorical: list[str]
    weight: str | None
    group: str | None
    means: dict[str, str]  # each column of group means, and the column that it averages
    outcome: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    genders: list[str] = field(default_factory=list)
    replicates: list[str] = field(default_factory=list)
    zones: list[str] = field(default_factory=list)  # from which replicate weights are to be built
    by: str | None = None
    escs: str | None = None
    is_gender_named: bool = False  # by the user, who is then believed in any cycle
    twins: dict[str, str] = field(default_factory=dict)  # a design column's name in an older cycle

    def numbers(self) -> list[str]:
        """The columns that must hold numbers."""
        named = [*self.variables, *self.means.values(), *self.replicates, *self.zones, self.weight]
        return list(filter(None, [*self.outcome, *named]))

    def columns(self) -> list[str]:
        """Those that every analysis needs, which gender and ESCS are not."""
        named = [*chain(*self.predictors), *self.numbers(), self.group, self.by]
        return list(dict.fromkeys(filter(None, [*self.outcome, *named, *self.twins.values()])))


def assign(request: Request, names: list[str], known: Cycles) -> Roles:
    """Find every role's columns, with all plausible values and the replicate weights."""
    usual, known = (known or PISA)[-1], known[::-1]  # the latest cycle's names come first
    means = _means(request.group_means, names, usual)
    names = [*names, *means]
    outcome = _outcome(request, names, usual, bool(known))
    schools = _present(names, [cycle.school for cycle in known])
    weight = _optional(request.weight, _present(names, [c.weight for c in known]), names, "weight")
    group = _optional(request.group, schools, names, "group")
    replicates, older = _replicates(request.replicates, names, known) if weight else ([], [])
    zones = _present(names, usual.zones) if weight and not replicates else []
    wanted = request.predictors or (_usual_predictors(names, outcome, usual) if known else [])
    predictors = _measures(wanted, names, usual, "predictors")
    if len(outcome) > 1:  # draws belong together, so PV1MATH stands for all of them
        predictors = [
            usual.draws(names, usual.scale(name) or "") or [name] for name, *_ in predictors
        ]
    is_grouping = request.by.casefold() in GROUPINGS and not first(names, request.by)
    variables = [draws[0] for draws in _measures(request.variables, names, usual, "variables")]
    genders = _present(names, [name for cycle in known or PISA for name in cycle.genders])
    if request.gender:
        genders = [*filter(None, [_optional(request.gender, [], names, "gender")])]
    roles = Roles(
        outcome=outcome,
        predictors=predictors,
        variables=list(dict.fromkeys(variables)),
        categorical=find_all(request.categorical, names, "categorical"),
        means=means,
        weight=weight,
        group=group,
        genders=genders,
        replicates=replicates,
        zones=zones if len(zones) == 2 else [],
        by=None if is_grouping else _optional(request.by, [], names, "by"),
        escs=first(names, "ESCS") if known else None,
        is_gender_named=bool(request.gender),
        twins=dict(zip(replicates, older)) | ({} if request.group else dict(pairwise(schools))),
    )
    _check_predictors(roles, usual, bool(known))
    return roles


def _means(wanted: list[str], names: list[str], usual: Conventions) -> dict[str, str]:
    means = {
        f"{name}_mean": name for name in chain(*_measures(wanted, names, usual, "group_means"))
    }
    if taken := first(names, *means):
        raise InputError(f"group_means: the file has a column {taken} already. Use or rename it.")
    return means


def _outcome(request: Request, names: list[str], usual: Conventions, is_known: bool) -> list[str]:
    if request.plausible_values:
        return find_all(request.plausible_values, names, "plausible_values")
    if request.outcome or (is_known and not request.variables):
        return _measures([request.outcome or usual.outcome], names, usual, "outcome")[0]
    if not request.variables:
        raise InputError(
            "This is not a PISA, TIMSS or PIRLS file, so say what to predict and from what: "
            f"set outcome and predictors. Its columns include {', '.join(names[:12])}."
        )
    return []


def _usual_predictors(names: list[str], outcome: list[str], usual: Conventions) -> list[str]:
    """The paper's five if the file has them all, or else the assessment's own for the domain."""
    pattern = usual.predictors.get(usual.scale(outcome[0]) or "", "") if outcome else ""
    if outcome and len(papers := _present(names, PREDICTORS)) == len(PREDICTORS):
        return [name for name in papers if name not in outcome]
    return [name for name in names if re.fullmatch(pattern, name.upper())]


def _present(names: list[str], wanted: list[str]) -> list[str]:
    return list(filter(None, (first(names, name) for name in dict.fromkeys(wanted))))


def _measures(
    wanted: list[str], names: list[str], usual: Conventions, parameter: str
) -> list[list[str]]:
    """For each name its column, or the plausible values of the scale that it names."""
    return [
        ([] if name in names else usual.draws(names, name)) or [find(name, names, parameter)]
        for name in rejoined(wanted, names)
    ]


def _optional(name: str, defaults: list[str], names: list[str], parameter: str) -> str | None:
    if name.casefold() == "none" and name not in names:
        return None
    return find(name, names, parameter) if name else next(iter(defaults), None)


def _replicates(prefix: str, names: list[str], known: Cycles) -> list[list[str]]:
    """The replicate weights in order, and an older cycle's if files were stacked."""
    prefixes = [prefix] if prefix else dict.fromkeys(cycle.replicate for cycle in known)
    sets = [[n for n in names if re.fullmatch(rf"(?i){re.escape(p)}\d+", n)] for p in prefixes]
    if prefix and not any(sets):
        raise InputError(f"replicates: the file has no columns {prefix}1, {prefix}2 and so on.")
    return [*(sorted(found, key=lambda n: (len(n), n)) for found in sets if found), [], []][:2]


def _check_predictors(roles: Roles, usual: Conventions, is_known: bool) -> None:
    firsts = [columns[0] for columns in roles.predictors]
    for name in firsts:
        source = roles.means.get(name, name)
        if any(source == other or usual.overlap(source, other) for other in roles.outcome):
            raise InputError(
                f"predictors: {name} is the outcome, or one of its plausible values, subscales or "
                "group means, so it cannot predict it. Remove it from predictors."
            )
        design = {roles.weight, roles.group, *roles.replicates}
        if name in design or (is_known and usual.has("design", name)):
            raise InputError(
                f"predictors: {name} is a weight or an id, which describes the sampling and not "
                "the student. Remove it from predictors."
            )
        if firsts.count(name) > 1:
            raise InputError(f"predictors: {name} is listed twice.")
