"""Which column plays which part: from the user's choices, or else from the assessment's conventions."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from pisalab.datasets import published
from pisalab.datasets.conventions import (
    CYCLES,
    domain_of,
    first,
    is_design,
    overlap,
    plausible_values,
)
from pisalab.datasets.cycles import Cycles, recognized
from pisalab.datasets.names import find, rejoined
from pisalab.errors import InputError


@dataclass(frozen=True)
class Request:
    """The parameters that say what to load. Empty means: decide from the file."""

    data: Any = "auto"
    country: str = ""
    outcome: str = ""
    predictors: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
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

    outcome: list[str]
    predictors: list[list[str]]
    variables: list[str]
    categorical: list[str]
    weight: str | None
    group: str | None
    genders: list[str]
    replicates: list[str]
    by: str | None
    escs: str | None
    is_gender_named: bool = False  # by the user, who is then believed in any cycle
    twins: dict[str, str] = field(default_factory=dict)  # a design column's name in an older cycle

    def columns(self) -> list[str]:
        """Those that every analysis needs, which gender and ESCS are not."""
        measures = [name for draws in [self.outcome, *self.predictors] for name in draws]
        named = [*measures, *self.variables, *self.replicates, self.weight, self.group, self.by]
        return list(dict.fromkeys(filter(None, [*named, *self.twins.values()])))


def assign(request: Request, names: list[str]) -> Roles:
    """Find every role's columns, with all plausible values and the replicate weights."""
    known = recognized(names)[::-1]  # the latest cycle's names come first
    outcome = _outcome(request, names, known)
    predictors = _predictors(request, names, outcome, known)
    schools = _present(names, [cycle.school for cycle in known])
    weight = _optional(request.weight, _present(names, [c.weight for c in known]), names, "weight")
    group = _optional(request.group, schools, names, "group")
    replicates, older = _replicates(request.replicates, names, known) if weight else ([], [])
    _check_predictors(predictors, outcome, {weight, group, *replicates}, known)
    variables = [
        _measure(name, names, "variables")[0] for name in rejoined(request.variables, names)
    ]
    return Roles(
        outcome=outcome,
        predictors=predictors,
        variables=list(dict.fromkeys(variables)),
        categorical=[find(n, names, "categorical") for n in rejoined(request.categorical, names)],
        weight=weight,
        group=group,
        genders=_genders(request, names, known),
        replicates=replicates,
        by=_optional(request.by, [], names, "by"),
        escs=first(names, "ESCS") if known else None,
        is_gender_named=bool(request.gender),
        twins=dict(zip(replicates, older)) | ({} if request.group else dict(pairwise(schools))),
    )


def _outcome(request: Request, names: list[str], known: Cycles) -> list[str]:
    if request.plausible_values:
        return [find(name, names, "plausible_values") for name in request.plausible_values]
    if request.outcome or (known and not request.variables):
        return _measure(request.outcome or "SCIE", names, "outcome")
    if not request.variables:
        raise InputError(
            "This is not a PISA file, so say what to predict and from what: "
            f"set outcome and predictors. Its columns include {', '.join(names[:12])}."
        )
    return []


def _predictors(
    request: Request, names: list[str], outcome: list[str], known: Cycles
) -> list[list[str]]:
    wanted, usual = rejoined(request.predictors, names), _present(names, published.PREDICTORS)
    if not wanted and known and outcome and len(usual) == len(published.PREDICTORS):
        wanted = [name for name in usual if name not in outcome]
    measures = [_measure(name, names, "predictors") for name in wanted]
    if len(outcome) > 1:  # draws belong together, so PV1MATH stands for all of them
        return [_measure(domain_of(name) or name, names, "predictors") for name, *_ in measures]
    return measures


def _genders(request: Request, names: list[str], known: Cycles) -> list[str]:
    """The column that the user names, or those that hold the gender in any possible cycle."""
    if request.gender:
        return list(filter(None, [_optional(request.gender, [], names, "gender")]))
    return _present(names, [name for cycle in known or CYCLES for name in cycle.genders])


def _present(names: list[str], wanted: list[str]) -> list[str]:
    return list(filter(None, (first(names, name) for name in dict.fromkeys(wanted))))


def _measure(name: str, names: list[str], parameter: str) -> list[str]:
    draws = [] if name in names else list(plausible_values(names, name).values())
    return draws or [find(name, names, parameter)]


def _optional(name: str, defaults: list[str], names: list[str], parameter: str) -> str | None:
    if name.casefold() == "none" and name not in names:
        return None
    return find(name, names, parameter) if name else next(iter(defaults), None)


def _replicates(prefix: str, names: list[str], known: Cycles) -> tuple[list[str], list[str]]:
    """The replicate weights in order, and an older cycle's if files were stacked."""
    prefixes = [prefix] if prefix else dict.fromkeys(cycle.replicate for cycle in known)
    found = list(filter(None, (_numbered(start, names) for start in prefixes)))
    if prefix and not found:
        raise InputError(
            f"replicates: the file has no columns named {prefix}1, {prefix}2 and so on."
        )
    found += [[], []]
    return found[0], found[1]


def _numbered(prefix: str, names: list[str]) -> list[str]:
    found = [name for name in names if re.fullmatch(rf"(?i){re.escape(prefix)}\d+", name)]
    return sorted(found, key=lambda name: int(name[len(prefix) :]))


def _check_predictors(
    predictors: list[list[str]], outcome: list[str], design: set[str | None], known: Cycles
) -> None:
    domain = domain_of(outcome[0]) if outcome else None
    firsts = [columns[0] for columns in predictors]
    for name in firsts:
        if name in outcome or (domain and overlap(domain, domain_of(name))):
            raise InputError(
                f"predictors: {name} is the outcome, or one of its plausible values or subscales, "
                "so it cannot predict it. Remove it from predictors."
            )
        if name in design or is_design(name, known):
            raise InputError(
                f"predictors: {name} is a weight or an id, which describes the sampling and not "
                "the student. Remove it from predictors."
            )
        if firsts.count(name) > 1:
            raise InputError(f"predictors: {name} is listed twice.")
