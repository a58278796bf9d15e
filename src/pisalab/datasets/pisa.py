"""PISA's column conventions, recognised from the column names of any cycle."""

import re
from collections.abc import Iterable

import pandas as pd

WEIGHT = "W_FSTUWT"
N_REPLICATES = 80
DOMAINS = {"SCIE": "science", "MATH": "mathematics", "READ": "reading"}
GENDER_COLUMNS = ("ST004D01T", "ST03Q01", "ST04Q01")
IDS = {"CNT", "CNTRYID", "COUNTRY", "CNTSCHID", "CNTSTUID", "SCHOOLID", "STIDSTD"}
_SUBSCALES = {"SCIE": r"S[CKS]\w\w|EPS|ISI|USE", "MATH": r"M[ACP]\w+", "READ": r"R[CET]\w+"}

#: Lower limits of proficiency Levels 2 to 6. A score equal to a limit is in the lower level.
LEVELS = {
    "SCIE": (409.54, 484.14, 558.73, 633.33, 707.93),
    "MATH": (420.07, 482.38, 544.68, 606.99, 669.30),
    "READ": (407.47, 480.18, 552.89, 625.61, 698.32),
}

#: Variables whose numbers are codes, known as such even in a file that has lost its labels.
CATEGORIES = {
    *GENDER_COLUMNS,
    *("IMMIG", "REPEAT", "LANGN", "STRATUM", "PROGN"),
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


def overlap(scale: str, other: str | None) -> bool:
    """Whether two scales are the same, or one is a subscale of the other.

    >>> overlap("SCIE", "SCEP"), overlap("READ", "RCLI"), overlap("SCIE", "MATH")
    (True, True, False)
    """
    pairs = ((scale, other or ""), (other, scale))
    return scale == other or any(
        a in _SUBSCALES and re.fullmatch(_SUBSCALES[a], b) for a, b in pairs
    )


def is_recent(columns: Iterable[str]) -> bool:
    """Whether the file is from 2015 or later."""
    return first(columns, "CNTSCHID", "ST004D01T", "W_FSTURWT1") is not None


def expected_draws(columns: list[str], domain: str) -> int:
    """How many plausible values the file's cycle has: ten from 2015 on, five before."""
    return 10 if is_recent(columns) or max(plausible_values(columns, domain), default=0) > 5 else 5


def country(columns: Iterable[str]) -> str | None:
    return first(columns, "CNT", "COUNTRY")


def school(columns: Iterable[str]) -> str | None:
    """The school's id, which is unique only within a country."""
    return first(columns, "CNTSCHID", "SCHOOLID")


def gender(frame: pd.DataFrame) -> str | None:
    """The column of the student's gender, coded 1 for a girl and 2 for a boy.

    It is ST03Q01 in 2000 and 2003, when ST04Q01 is another question with two answers. From 2006
    to 2012 it is ST04Q01, and ST03Q01 may be the month of birth: only the values can tell.
    """
    found = (first(frame, name) for name in GENDER_COLUMNS)
    return next((name for name in found if name and set(frame[name].dropna()) <= {1, 2}), None)


def cycle(columns: Iterable[str], codes: Iterable[str] = ()) -> int | None:
    """The year of the test: from a code like ``06MS`` in CYC, or by a scale only that cycle had."""
    years = {"06": 2015, "07": 2018, "08": 2022, "09": 2025}
    scales = {"PV1MACC": 2012, "PV1READ4": 2009, "PV1INTR": 2006, "PV1PROB": 2003, "PV1READ3": 2000}
    coded, names = {years.get(str(code)[:2]) for code in codes}, list(columns)
    if len(coded) == 1:
        return coded.pop()
    return next((year for scale, year in scales.items() if first(names, scale)), None)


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
