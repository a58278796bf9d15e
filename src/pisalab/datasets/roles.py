"""Which column plays which part: from the user's choices, or else from PISA's conventions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pisalab.datasets import pisa, published
from pisalab.errors import InputError, suggest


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

    def columns(self) -> list[str]:
        measures = [name for draws in [self.outcome, *self.predictors] for name in draws]
        single = [self.weight, self.group, self.by, self.escs]
        named = [*measures, *self.variables, *self.genders, *self.replicates, *single]
        return list(dict.fromkeys(name for name in named if name))


def assign(request: Request, names: list[str]) -> Roles:
    """Find every role's columns, with all plausible values and the replicate weights."""
    known = pisa.is_pisa(names)
    outcome = [find(name, names, "plausible_values") for name in request.plausible_values]
    if not outcome and (request.outcome or (known and not request.variables)):
        outcome = _measure(request.outcome or "SCIE", names, "outcome")
    if not outcome and not request.variables:
        raise InputError(
            "This is not a PISA file, so say what to predict and from what: set outcome and "
            f"predictors. Its columns include {', '.join(names[:12])}."
        )
    has_papers = known and outcome and all(pisa.first(names, name) for name in published.PREDICTORS)
    wanted = request.predictors or (published.PREDICTORS if has_papers else [])
    if not request.predictors:
        wanted = [name for name in wanted if pisa.first(names, name) not in outcome]
    predictors = [_measure(name, names, "predictors") for name in wanted]
    if len(outcome) > 1:  # draws belong together, so PV1MATH stands for all of them
        predictors = [
            _measure(scale, names, "predictors") if (scale := pisa.domain_of(first)) else [first]
            for first, *_ in predictors
        ]
    weight = _optional(request.weight, pisa.first(names, pisa.WEIGHT), names, "weight")
    group = _optional(request.group, pisa.school(names) if known else None, names, "group")
    replicates = _replicates(request.replicates, names) if weight else []
    _check_predictors(predictors, outcome, {weight, group, *replicates}, known)
    genders = [pisa.first(names, name) for name in pisa.GENDER_COLUMNS]
    return Roles(
        outcome=outcome,
        predictors=predictors,
        variables=list(
            dict.fromkeys(_measure(v, names, "variables")[0] for v in request.variables)
        ),
        categorical=[find(name, names, "categorical") for name in request.categorical],
        weight=weight,
        group=group,
        genders=[find(request.gender, names, "gender")]
        if request.gender
        else [g for g in genders if g],
        replicates=replicates,
        by=_optional(request.by, None, names, "by"),
        escs=pisa.first(names, "ESCS") if known else None,
    )


def find(name: str, names: Sequence[str], parameter: str) -> str:
    """The file's spelling of a column."""
    matches = [name] if name in names else [n for n in names if n.casefold() == name.casefold()]
    if len(matches) != 1:
        raise InputError(
            f"{parameter}: the file has no column "
            f"{name!r}.{suggest(name, [*names, *_domains(names)])} "
            "`pisalab variables FILE WORD` searches its names and labels."
        )
    return matches[0]


def _domains(names: Sequence[str]) -> list[str]:
    return [domain for domain in pisa.DOMAINS if pisa.plausible_values(names, domain)]


def _measure(name: str, names: list[str], parameter: str) -> list[str]:
    draws = [] if name in names else list(pisa.plausible_values(names, name).values())
    return draws or [find(name, names, parameter)]


def _optional(name: str, default: str | None, names: list[str], parameter: str) -> str | None:
    if name.casefold() == "none" and name not in names:
        return None
    return find(name, names, parameter) if name else default


def _replicates(prefix: str, names: list[str]) -> list[str]:
    if not prefix:
        return list(pisa.replicate_weights(names).values())
    found = [
        name for name in names if re.fullmatch(rf"{re.escape(prefix)}\d+", name, re.IGNORECASE)
    ]
    if not found:
        raise InputError(
            f"replicates: the file has no columns named {prefix}1, {prefix}2 and so on."
        )
    return found


def _check_predictors(
    predictors: list[list[str]], outcome: list[str], design: set[str | None], known: bool
) -> None:
    domain = pisa.domain_of(outcome[0]) if outcome else None
    firsts = [columns[0] for columns in predictors]
    for name in firsts:
        if name in outcome or (domain and pisa.overlap(domain, pisa.domain_of(name))):
            raise InputError(
                f"predictors: {name} is the outcome, or one of its plausible values or subscales, "
                f"so it cannot "
                "predict it. Remove it from predictors."
            )
        if name in design or (known and pisa.is_design(name)):
            raise InputError(
                f"predictors: {name} is a weight or an id, which describes the sampling and not "
                "the student. Remove it from predictors."
            )
        if firsts.count(name) > 1:
            raise InputError(f"predictors: {name} is listed twice.")
