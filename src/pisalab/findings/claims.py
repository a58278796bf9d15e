"""The published claims, and the form that a verdict on one takes."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import NamedTuple

import pandas as pd

from pisalab.datasets import published
from pisalab.parameters import Settings
from pisalab.stats.paired import FEWEST_REPEATS

YES, NO, UNDECIDED, NOT_TESTED = "yes", "no", "undecided", "not tested"
PROTOCOLS = ("paper", "sound")
READINGS = {
    "better": "a real gain",
    "worse": "a real loss",
    "equivalent": "too little to matter",
    "undecided": "undecided",
}

Ruling = tuple[str, str]  # a verdict and its evidence


class Verdict(NamedTuple):
    id: str
    claim: str
    protocol: str
    verdict: str
    evidence: str


@cache
def claims() -> pd.DataFrame:
    """A row for each claim: its ``source``, the ``claim``, its ``rule`` and its ``notebooks``."""
    return published.published("claims").set_index("id")


def judge(claim: str, rule: Callable[[str], Ruling], obstacle: str = "") -> list[Verdict]:
    """The rule's verdict under each protocol, unless something rules out a test."""
    rulings = {p: (NOT_TESTED, obstacle) if obstacle else rule(p) for p in PROTOCOLS}
    return [Verdict(claim, claims().claim[claim], p, *ruling) for p, ruling in rulings.items()]


def yes_if(condition: object) -> str:
    return YES if condition else NO


def from_comparison(verdict: str, claimed: str) -> str:
    """A claim that a comparison comes out one way fails when it comes out any other."""
    return UNDECIDED if verdict == UNDECIDED else yes_if(verdict == claimed)


def all_of(verdicts: Iterable[str]) -> str:
    """The verdict on a claim of several parts.

    >>> all_of(["yes", "undecided"]), all_of(["no", "not tested"]), all_of(["yes", "yes"])
    ('undecided', 'no', 'yes')
    """
    found = set(verdicts)
    return next((verdict for verdict in (NO, NOT_TESTED, UNDECIDED) if verdict in found), YES)


def first_obstacle(obstacles: Mapping[str, object]) -> str:
    """The first reason that applies, or nothing."""
    return next((reason for reason, applies in obstacles.items() if applies), "")


def student_obstacle(
    settings: Settings, sizes: Iterable[int] = (), methods: Iterable[str] = ()
) -> str:
    """Why a claim of Aksu et al. cannot be tested with these settings, or nothing."""
    obstacles = {
        "The data are synthetic.": settings.sample.synthetic,
        "The data are not the paper's.": not settings.sample.is_papers,
        "The run was quick.": settings.quick and settings.number != "02",
        f"There are fewer than {FEWEST_REPEATS} repeats.": settings.repeats < FEWEST_REPEATS,
        "The sizes or methods are not the paper's.": not (
            set(sizes) <= set(settings.sizes) and set(methods) <= set(settings.methods)
        ),
        "The cut is not the paper's.": settings.cut not in (None, published.CUT),
        "The file's own weights and schools were replaced.": settings.weight or settings.group,
        "Values were declared missing.": settings.missing,
    }
    return first_obstacle(obstacles)
