"""What the columns of an assessment's files mean: one record for each assessment and cycle.

The records are in ``data/assessments.toml``. Names are in capitals, and patterns match whole names.
"""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from operator import or_

from pisalab.datasets.published import published
from pisalab.paths import bundled

DOMAINS = {"SCIE": "science", "MATH": "mathematics", "READ": "reading"}


@dataclass(frozen=True)
class Conventions:
    """One cycle of an assessment, in one layout of its files."""

    layout: str
    assessment: str
    year: int
    code: str  # a pattern for what the column CYC, or the file's name, calls this cycle
    signature: str  # a pattern for the design columns that make a file one of this layout
    markers: list[str]  # other columns that some cycles lack
    question: str  # a pattern for questionnaire items, whose names a later cycle may use anew
    draw: str  # a pattern for a plausible value, with the groups ``number`` and ``scale``
    n_draws: int
    scales: dict[str, str]  # the domains, where the file has other names for them
    subscales: dict[str, str]  # a pattern for each domain
    outcome: str
    predictors: dict[str, str]  # a pattern for each domain's usual predictors
    benchmarks: list[float]  # where all cycles and domains have the same levels
    no_score: list[int]  # a plausible value's missing codes
    weight: str
    replicate: str  # the replicate weights' name without its number
    n_replicates: int  # or 0 for any number
    replication: str
    zones: list[str]  # the zone and the half, from which replicate weights are built
    country: str
    school: str
    student: list[str]  # the columns that tell a country's students apart
    genders: list[str]
    design: str  # a pattern for weights and ids, which say nothing about the student
    categories: str  # a pattern for variables whose numbers are names, even without their labels

    def has(self, pattern: str, column: str) -> bool:
        """Whether the column fits the field of that name, such as ``design``."""
        return bool(re.fullmatch(getattr(self, pattern), column.upper()))

    def scale(self, column: str) -> str | None:
        """The scale of which the column is a plausible value, if it is one."""
        draw = re.fullmatch(self.draw, column.upper())
        return self.scales.get(draw["scale"], draw["scale"]) if draw else None

    def draws(self, columns: Iterable[str], scale: str) -> list[str]:
        """A scale's plausible values, in order.

        >>> CYCLES[0].draws(["PV10SCIE", "PV1MATH", "pv2scie"], "SCIE")
        ['pv2scie', 'PV10SCIE']
        """
        wanted = self.scales.get(scale.upper(), scale.upper())
        found = [name for name in columns if self.scale(name) == wanted]
        return sorted(found, key=lambda name: (len(name), name.upper()))

    def overlap(self, column: str, other: str) -> bool:
        """Whether two columns are of the same scale, or one is of a subscale of the other's.

        >>> CYCLES[0].overlap("PV1SCIE", "PV2SEPS"), CYCLES[0].overlap("PV1SCIE", "PV1MATH")
        (True, False)
        """
        a, b = self.scale(column), self.scale(other)
        pairs = [(a, b), (b, a)] if a and b else []
        return any(re.fullmatch(rf"{x}|{self.subscales.get(x, x)}", y) for x, y in pairs)

    def codes(self, column: str) -> list[str]:
        """A variable's no-answer codes, if the codebook table has it."""
        if self.scale(column):
            return [*map(str, self.no_score)]
        return _codebook(self.assessment).get(column.upper(), {}).get(self.year, ([], 0))[0]

    def rules_out(self, column: str, value: float) -> bool:
        """Whether the value is above this cycle's answers. An index keeps its scale over cycles."""
        books = _codebook(self.assessment).get(column.upper(), {})
        tops = {year: top for year, (_, top) in books.items() if top == top}
        if self.year in tops or self.has("question", column) or value < 95:
            return value > tops.get(self.year, value)
        return value > max(tops.values(), default=value)

    def limits(self, domain: str | None) -> tuple[float, ...]:
        """The benchmarks, or the lower limits of the levels from Level 2 up if the domain had any."""
        return tuple(self.benchmarks or _levels().get((self.year, DOMAINS.get(domain or "")), ()))


_RECORDS = tomllib.loads((bundled("data") / "assessments.toml").read_text("utf-8"))["record"]
CYCLES = tuple(
    Conventions(year=int(year), code=code, **{k: v for k, v in record.items() if k != "years"})
    for record in accumulate(_RECORDS, or_)
    for year, code in record["years"].items()
)
PISA = tuple(cycle for cycle in CYCLES if cycle.layout == "PISA")


def first(columns: Iterable[str], *names: str) -> str | None:
    """The file's spelling of the first of these names that it has, in any letter case."""
    spelled = {column.upper(): column for column in columns}
    return next((spelled[name.upper()] for name in names if name.upper() in spelled), None)


def country(columns: Iterable[str]) -> str | None:
    """The column that names each row's country."""
    return first(columns, *(cycle.country for cycle in CYCLES))


@cache
def _levels() -> dict[tuple, list[float]]:
    levels = published("proficiency_levels").query("level >= '2'")
    return levels.groupby(["year", "subject"]).lower_limit.agg(list).to_dict()


@cache
def _codebook(assessment: str) -> dict[str, dict[int, tuple[list[str], float]]]:
    """Each variable's codes and its highest answer, by year. Only PISA has such a table."""
    book: dict[str, dict] = {}
    for row in published("pisa_missing_codes").itertuples() if assessment == "PISA" else ():
        for year in row.cycles.split():
            book.setdefault(row.variable, {})[int(year)] = row.codes.split(), row.highest
    return book
