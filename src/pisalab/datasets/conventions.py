"""What the columns of an assessment's files mean: one record for each assessment and cycle."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from pisalab.datasets.published import published

DOMAINS = {"SCIE": "science", "MATH": "mathematics", "READ": "reading"}


@dataclass(frozen=True)
class Conventions:
    """One cycle of an assessment. Names are in capitals, and patterns match whole names."""

    assessment: str
    year: int
    signature: str  # a pattern for the design columns that make a file this assessment's
    question: str  # a pattern for its questionnaire items
    draw: str  # a pattern for a plausible value, with the groups ``number`` and ``scale``
    n_draws: int
    subscales: Mapping[str, str] = field(hash=False)  # a pattern for each domain
    weight: str
    replicate: str  # the replicate weights' name without its number
    n_replicates: int
    replication: str
    country: str
    school: str
    student: tuple[str, ...]  # the columns that tell a country's students apart
    genders: tuple[str, ...]
    design: str  # a pattern for weights and ids, which say nothing about the student
    categories: frozenset[str]  # variables whose numbers are names, even without their labels
    no_score: tuple[int, ...]  # a plausible value's missing codes
    markers: tuple[str, ...] = ()  # other columns that some cycles lack
    code: str = ""  # how the column CYC starts

    @property
    def own(self) -> set[str]:
        """The columns by which a file can be told from one of another cycle."""
        return {f"{self.replicate}1", self.school, *self.student, *self.markers}

    def codes(self, column: str) -> list[str] | None:
        """A variable's no-answer codes, or None if the codebook table lacks it."""
        if re.fullmatch(self.draw, column.upper()):
            return [*map(str, self.no_score)]
        return _codebook(self.assessment).get((column.upper(), self.year))

    def limits(self, domain: str | None) -> tuple[float, ...]:
        """The lower limits of the proficiency levels from Level 2 up, if the domain had any."""
        levels = published("proficiency_levels")
        rows = levels[(levels.year == self.year) & (levels.subject == DOMAINS.get(domain or ""))]
        return tuple(rows.lower_limit[rows.level >= "2"])


_PISA_2000 = Conventions(
    assessment="PISA",
    year=2000,
    signature=r"PV\d+(SCIE|MATH|READ)|W_FSTUWT|W_FST(R|URWT)1|W_SCHGRNRABWT|W_FSCHWT|CNTS(CH|TU)ID|STIDSTD",
    question=r"(ST|SC|IC|EC|PA|WB|FL)\d{2,3}[QD]\d\d\w*",
    draw=r"PV(?P<number>\d+)(?P<scale>\w+)",
    n_draws=5,
    subscales={"SCIE": r"S[CEKS]\w\w|EPS|ISI|USE", "MATH": r"M[ACP]\w+", "READ": r"R[CET]\w+"},
    weight="W_FSTUWT",
    replicate="W_FSTR",
    n_replicates=80,
    replication="fay",
    country="CNT",
    school="SCHOOLID",
    student=("SCHOOLID", "STIDSTD"),
    genders=("ST03Q01",),
    design=r"(W_FS|W_SCH|SENWT|SENWGT|CNTFAC).*|CNT(RYID|SCHID|STUID)?|COUNTRY|SCHOOLID|STIDSTD|WVARSTRR",
    categories=frozenset(
        {"ST04Q01", "ST004D01T", "MALE", "IMMIG", "REPEAT", "LANGN", "STRATUM", "PROGN", "REGION"}
        | {"ISCEDL", "ISCEDD", "ISCEDO", "ISCEDP", "COBN_S", "COBN_M", "COBN_F", "FAMSTRUC"}
        | {"BOOKID", "SUBNATIO", "LANGTEST_QQQ", "LANGTEST_COG", "OCOD1", "OCOD2", "OCOD3"}
    ),
    no_score=(9997, 9998, 9999),
)
_PISA_2006 = replace(_PISA_2000, genders=("ST04Q01",))  # until then, that was another question
_PISA_2015 = replace(
    _PISA_2000,
    n_draws=10,
    replicate="W_FSTURWT",
    school="CNTSCHID",
    student=("CNTSTUID",),
    genders=("ST004D01T", "MALE"),  # in 2025 the first is blank for some economies
)
_RECENT = ("ST004D01T", "PV10SCIE", "PV10MATH", "PV10READ")

CYCLES = (
    replace(_PISA_2000, markers=("PV1READ3", "WLEREAD")),
    replace(_PISA_2000, year=2003, markers=("PV1PROB",)),
    replace(_PISA_2006, year=2006, markers=("PV1INTR",)),
    replace(_PISA_2006, year=2009, markers=("PV1READ3", "PV1READ4")),
    replace(_PISA_2006, year=2012, markers=("PV1MACC",)),
    replace(_PISA_2015, year=2015, code="06", markers=(*_RECENT, "PV1SCEP")),
    replace(_PISA_2015, year=2018, code="07", markers=(*_RECENT, "PV1RCLI")),
    replace(_PISA_2015, year=2022, code="08", markers=(*_RECENT, "PV1MCCR")),
    replace(_PISA_2015, year=2025, code="09", markers=(*_RECENT, "PV1SEPS")),
)
_DRAWS = [*map(re.compile, {cycle.draw for cycle in CYCLES})]


def first(columns: Iterable[str], *names: str) -> str | None:
    """The file's spelling of the first of these names that it has, in any letter case."""
    spelled = {column.upper(): column for column in columns}
    return next((spelled[name] for name in names if name in spelled), None)


def country(columns: Iterable[str]) -> str | None:
    """The column that names each row's country."""
    return first(columns, *(cycle.country for cycle in CYCLES), "COUNTRY")


def plausible_values(columns: Iterable[str], scale: str) -> dict[int, str]:
    """A scale's plausible values by draw.

    >>> plausible_values(["PV10SCIE", "PV1MATH", "pv1scie"], "SCIE")
    {1: 'pv1scie', 10: 'PV10SCIE'}
    """
    draws = ((_draw(name), name) for name in columns)
    found = (
        (int(draw["number"]), name)
        for draw, name in draws
        if draw and draw["scale"] == scale.upper()
    )
    return dict(sorted(found))


def domain_of(column: str) -> str | None:
    """The scale of which the column is a plausible value, if it is one."""
    return draw["scale"] if (draw := _draw(column)) else None


def overlap(scale: str, other: str | None) -> bool:
    """Whether two scales are the same, or one is a subscale of the other.

    >>> overlap("SCIE", "SEPS"), overlap("READ", "RCLI"), overlap("SCIE", "MATH")
    (True, True, False)
    """
    return scale == other or any(
        a in cycle.subscales and re.fullmatch(cycle.subscales[a], b)
        for a, b in ((scale, other or ""), (other or "", scale))
        for cycle in CYCLES
    )


def is_design(column: str, cycles: Iterable[Conventions]) -> bool:
    """Whether the column is a weight or an id in these cycles."""
    return any(re.fullmatch(cycle.design, column.upper()) for cycle in cycles)


def is_category(column: str, cycles: Iterable[Conventions]) -> bool:
    """Whether the column's numbers are names in these cycles."""
    return any(column.upper() in cycle.categories for cycle in cycles)


def _draw(column: str) -> re.Match | None:
    return next(filter(None, (pattern.fullmatch(column.upper()) for pattern in _DRAWS)), None)


@cache
def _codebook(assessment: str) -> dict[tuple[str, int], list[str]]:
    rows = published(f"{assessment.lower()}_missing_codes")[["variable", "cycles", "codes"]]
    return {
        (name, int(year)): codes.split()
        for name, years, codes in rows.to_numpy()
        for year in years.split()
    }
