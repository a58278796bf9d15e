"""PISA's column conventions, recognised from the column names of any cycle."""

import re
from collections.abc import Iterable

COUNTRY = "CNT"
WEIGHT = "W_FSTUWT"
N_REPLICATES = 80
DOMAINS = {"SCIE": "science", "MATH": "mathematics", "READ": "reading"}
GENDERS = {1: "Girls", 2: "Boys"}
IDS = {"CNT", "CNTRYID", "COUNTRY", "CNTSCHID", "CNTSTUID", "SCHOOLID", "STIDSTD"}

#: Lower limits of proficiency Levels 2 to 6. A score equal to a limit is in the lower level.
LEVELS = {
    "SCIE": (409.54, 484.14, 558.73, 633.33, 707.93),
    "MATH": (420.07, 482.38, 544.68, 606.99, 669.30),
    "READ": (407.47, 480.18, 552.89, 625.61, 698.32),
}

#: Variables whose numbers are codes, known as such even in a file that has lost its labels.
CATEGORIES = {
    *("ST004D01T", "ST03Q01", "ST04Q01", "IMMIG", "REPEAT", "LANGN", "STRATUM", "PROGN"),
    *("ISCEDL", "ISCEDD", "ISCEDO", "COBN_S", "COBN_M", "COBN_F", "FAMSTRUC", "REGION"),
    *("BOOKID", "SUBNATIO", "LANGTEST_QQQ", "LANGTEST_COG", "OCOD1", "OCOD2", "OCOD3"),
}


def is_pisa(columns: Iterable[str]) -> bool:
    """Whether the columns include a plausible value or the final student weight."""
    return any(re.fullmatch(rf"PV\d+(SCIE|MATH|READ)|{WEIGHT}", name.upper()) for name in columns)


def plausible_values(columns: Iterable[str], domain: str) -> dict[int, str]:
    """A domain's plausible values by draw.

    >>> plausible_values(["PV10SCIE", "PV1MATH", "pv1scie"], "SCIE")
    {1: 'pv1scie', 10: 'PV10SCIE'}
    """
    return _numbered(columns, rf"PV(\d+){re.escape(domain.upper())}")


def replicate_weights(columns: Iterable[str]) -> dict[int, str]:
    """The replicate weights by number."""
    return _numbered(columns, r"W_FSTU?R(?:WT)?(\d+)")


def domain_of(column: str) -> str | None:
    """The scale of which the column is a plausible value, if it is one."""
    match = re.fullmatch(r"PV\d+(\w+)", column.upper())
    return match[1] if match else None


def expected_draws(columns: Iterable[str], domain: str) -> int:
    """How many plausible values the file's cycle has: ten from 2015 on, five before."""
    names = [name.upper() for name in columns]
    recent = {"CNTSCHID", "ST004D01T", "W_FSTURWT1"}.intersection(names)
    return 10 if recent or max(plausible_values(names, domain), default=0) > 5 else 5


def school(columns: Iterable[str]) -> str | None:
    """The school's id, which is unique only within a country."""
    return first(columns, "CNTSCHID", "SCHOOLID")


def gender(columns: Iterable[str]) -> str | None:
    """The student's gender, coded 1 for a girl and 2 for a boy."""
    names = list(columns)
    # Gender was ST03Q01 in 2000 and 2003, when ST04Q01 was another question. From 2006 to 2012
    # it was ST04Q01, and ST03Q01 the day of birth, which the OECD withholds from its files.
    return first(names, "ST004D01T", "ST03Q01", "ST04Q01")


def first(columns: Iterable[str], *names: str) -> str | None:
    """The file's spelling of the first of these names that it has, in any letter case."""
    spelled = {column.upper(): column for column in columns}
    return next((spelled[name] for name in names if name in spelled), None)


def is_design(column: str) -> bool:
    """Whether the column is a weight or an id, and so says nothing about the student."""
    return column.upper() in IDS or bool(re.match(r"W_FS|SENWT|SENWGT|CNTFAC", column.upper()))


def _numbered(columns: Iterable[str], pattern: str) -> dict[int, str]:
    matches = ((re.fullmatch(pattern, name.upper()), name) for name in columns)
    return dict(sorted((int(match[1]), name) for match, name in matches if match))
