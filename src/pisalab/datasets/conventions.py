"""What the columns of an assessment's files mean: one record for each assessment and cycle.

The records are in ``data/assessments.toml``. Names are in capitals, and patterns are regular
expressions that match whole names. A *draw* is one of a score's five or ten plausible values.
"""

import math
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from pisalab.datasets.published import published
from pisalab.paths import bundled

DOMAINS = {"SCIE": "science", "MATH": "mathematics", "READ": "reading"}
#: PISA's missing codes of two digits or more start here.
LOWEST_LONG_CODE = 95


@dataclass(frozen=True)
class Conventions:
    """One cycle of an assessment, in one layout of its files."""

    layout: str  # the assessment's name, or that of a package which renames its columns
    assessment: str
    year: int
    code: str  # a pattern for what the column CYC, or the file's name, calls this cycle
    signature: str  # a pattern for the design columns that make a file one of this layout
    markers: list[str]  # other columns that some cycles lack
    question: str  # a pattern for questionnaire items, whose names a later cycle may use anew
    draw: str  # a pattern for a plausible value, with the groups ``number`` and ``scale``
    n_draws: int  # how many plausible values a scale has
    scales: dict[str, str]  # the domains, where the file has other names for them
    subscales: dict[str, str]  # a pattern for each domain
    outcome: str  # the default domain
    predictors: dict[str, str]  # a pattern for each domain's default predictors
    benchmarks: list[float]  # where all cycles and domains have the same levels
    no_score: list[int]  # a plausible value's missing codes
    weight: str
    replicate: str  # the replicate weights' name without its number
    n_replicates: int  # or 0 for any number
    replication: str  # the method by which the replicate weights are made
    zones: list[str]  # the zone and the half, from which replicate weights are built
    country: str
    school: str
    student: list[str]  # the columns that identify a student within a country
    teacher: list[str]  # the columns that link a student to a teacher
    teacher_weights: list[str]  # those that divide a student's weight among such links
    genders: list[str]  # the columns that hold the gender
    design: str  # a pattern for weights and ids, which say nothing about the student
    administration: str  # a pattern for strata, forms and versions, which ``all`` leaves out too
    scores: str  # a pattern for test items, and for other scores than plausible values
    categories: str  # a pattern for variables whose numbers are names, even without their labels

    def matches(self, field: str, column: str) -> bool:
        """Whether the column's name fits the pattern in that field.

        >>> PISA[0].matches("design", "w_fstuwt"), PISA[0].matches("design", "ESCS")
        (True, False)
        """
        pattern = getattr(self, field)
        return bool(re.fullmatch(pattern, column.upper()))

    def scale(self, column: str) -> str | None:
        """The scale of which the column is a plausible value, if it is one."""
        match = re.fullmatch(self.draw, column.upper())
        if not match:
            return None
        return self.scales.get(match["scale"], match["scale"])

    def draws(self, columns: Iterable[str], scale: str) -> list[str]:
        """A scale's plausible values, in order.

        >>> CYCLES[0].draws(["PV10SCIE", "PV1MATH", "pv2scie"], "SCIE")
        ['pv2scie', 'PV10SCIE']
        """
        wanted = self.scales.get(scale.upper(), scale.upper())
        draws = [name for name in columns if self.scale(name) == wanted]
        return sorted(draws, key=lambda name: (len(name), name.upper()))

    def overlap(self, column: str, other: str) -> bool:
        """Whether two columns are of the same scale, or one is of a subscale of the other's.

        >>> CYCLES[0].overlap("PV1SCIE", "PV2SEPS"), CYCLES[0].overlap("PV1SCIE", "PV1MATH")
        (True, False)
        """
        scale = self.scale(column)
        other_scale = self.scale(other)
        if not scale or not other_scale:
            return False
        return self._includes(scale, other_scale) or self._includes(other_scale, scale)

    def missing_codes(self, column: str) -> list[str]:
        """The values that mean "no answer" in this cycle, if the codebook has the variable."""
        if self.scale(column):
            return [str(code) for code in self.no_score]
        entry = self._codebook_entries(column).get(self.year)
        return entry.missing_codes if entry else []

    def rules_out(self, column: str, value: float) -> bool:
        """Whether the value is too high to be a real answer in this cycle."""
        highest_by_year = {
            year: entry.highest_answer
            for year, entry in self._codebook_entries(column).items()
            if not math.isnan(entry.highest_answer)
        }
        if self.year in highest_by_year:
            return value > highest_by_year[self.year]
        # An index keeps its scale over the cycles, so the others can stand in. A question does not.
        if not highest_by_year or self.matches("question", column) or value < LOWEST_LONG_CODE:
            return False
        return value > max(highest_by_year.values())

    def level_limits(self, domain: str | None) -> tuple[float, ...]:
        """The benchmarks, or the lower limits of the levels from Level 2 up if the domain had any."""
        if self.benchmarks:
            return tuple(self.benchmarks)
        subject = DOMAINS.get(domain or "")
        return tuple(_pisa_level_limits().get((self.year, subject), ()))

    def _includes(self, scale: str, other: str) -> bool:
        """Whether the other scale is this one, or one of its subscales."""
        subscales = self.subscales.get(scale)
        return other == scale or bool(subscales and re.fullmatch(subscales, other))

    def _codebook_entries(self, column: str) -> dict[int, "CodebookEntry"]:
        """What each year's codebook says of the column. Only PISA has such a table."""
        if self.assessment != "PISA":
            return {}
        return _pisa_codebook().get(column.upper(), {})


class CodebookEntry(NamedTuple):
    """What one cycle's codebook says of one variable."""

    missing_codes: list[str]
    highest_answer: float  # NaN if the codebook gives none


def _read_cycles() -> tuple[Conventions, ...]:
    """A `Conventions` for each year of each record. A record inherits what it does not set."""
    text = (bundled("data") / "assessments.toml").read_text("utf-8")
    cycles = []
    fields: dict[str, Any] = {}
    for record in tomllib.loads(text)["record"]:
        fields.update(record)
        code_by_year = fields.pop("years")
        for year, code in code_by_year.items():
            cycles.append(Conventions(year=int(year), code=code, **fields))
    return tuple(cycles)


#: Every cycle of every layout. Within a layout, the oldest comes first.
CYCLES = _read_cycles()
#: PISA's cycles, as the OECD lays out its files.
PISA = tuple(cycle for cycle in CYCLES if cycle.layout == "PISA")


@cache
def _pisa_level_limits() -> dict[tuple, list[float]]:
    """The lower limits of the levels from Level 2 up, by year and subject."""
    levels = published("proficiency_levels").query("level >= '2'")
    return levels.groupby(["year", "subject"]).lower_limit.agg(list).to_dict()


@cache
def _pisa_codebook() -> dict[str, dict[int, CodebookEntry]]:
    """The codebooks' entries, by variable and year."""
    codebook: dict[str, dict[int, CodebookEntry]] = {}
    for row in published("pisa_missing_codes").itertuples():
        entry = CodebookEntry(row.codes.split(), row.highest)
        entry_by_year = codebook.setdefault(row.variable, {})
        for year in row.cycles.split():
            entry_by_year[int(year)] = entry
    return codebook
