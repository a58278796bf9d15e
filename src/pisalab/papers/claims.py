"""The published claims, and the one rule by which each gets its verdict.

A claim names a quantity and a threshold. It is ``yes`` if the quantity's interval lies wholly on
the claim's side, ``no`` if wholly on the other, and else ``undecided``. Each claim is judged under
two protocols: the authors' own method (``paper``), and a ``sound`` one.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from pisalab.datasets.published import published
from pisalab.stats.equivalence import MARGIN, is_beyond_margin, is_within_margin
from pisalab.stats.paired import t_interval

YES, NO, PARTLY, UNDECIDED, NOT_TESTED = "yes", "no", "partly", "undecided", "not tested"
PROTOCOLS = ("paper", "sound")
#: The note under a table of verdicts.
MEANINGS = (
    "The sound method is the one that a careful analyst would use today, and the paper's is the "
    "authors' own. Partly means that the claim clearly holds in some of the cases tried, but not in "
    "all. Undecided means that the results are too uncertain to tell. A difference matters if it is "
    "over 0.01 in R², or over one point in the percentage classified correctly."
)

#: An estimate, and the lower and the upper end of its interval.
Estimate = tuple[float, float, float]


class Test(NamedTuple):
    """A claim's quantity at one sample size or on one data set, and the verdict there."""

    at: str
    quantity: str
    estimate: float
    estimate_low: float
    estimate_high: float
    verdict: str


class Ruling(NamedTuple):
    """What a rule finds under one protocol."""

    tests: list[Test]
    sentence: str = ""  # what the tests show, in plain words, or why there are none
    remark: str = ""  # for the note under the table of evidence


class Verdict(NamedTuple):
    """A row of the table of verdicts: one claim under one protocol, with its evidence in words."""

    id: str
    claim: str
    protocol: str
    verdict: str
    evidence: str


class Judgement(NamedTuple):
    """All that is shown of one claim: its rule, a verdict for each protocol, and their tests."""

    id: str
    rule: str  # followed by the rulings' remarks, as the note under the evidence
    verdicts: list[Verdict]
    evidence: pd.DataFrame  # a row for each protocol and test
    decimals: Any  # the format of the estimates; see `pisalab.display.number`


@cache
def claims() -> pd.DataFrame:
    """A row for each claim: its ``source``, the ``claim``, its ``rule`` and its ``notebooks``."""
    return published("claims").set_index("id")


def judge(
    claim: str, rule: Callable[[str], Ruling], obstacle: str = "", decimals: Any = 3
) -> Judgement:
    """The rule's verdict under each protocol, unless an ``obstacle`` says why there is no test."""
    wording = claims().loc[claim]
    verdicts = []
    rows = []
    note = [f"{wording.rule}."]
    for protocol in PROTOCOLS:
        ruling = Ruling([], obstacle) if obstacle else rule(protocol)
        verdict = overall(test.verdict for test in ruling.tests)
        verdicts.append(Verdict(claim, wording.claim, protocol, verdict, ruling.sentence))
        if ruling.remark and ruling.remark not in note:
            note.append(ruling.remark)
        for test in ruling.tests:
            rows.append({"protocol": protocol, **test._asdict()})
    return Judgement(claim, " ".join(note), verdicts, pd.DataFrame(rows), decimals)


def mean_of(values: Any, level: float = 0.95) -> Estimate:
    """The mean over repeats, and the ends of its t interval."""
    low, high = t_interval(values, level)
    return pd.Series(values).mean(), low, high


def above(at: str, quantity: str, estimate: Estimate, threshold: float) -> Test:
    """The test that an estimate, given with the ends of its interval, is above the threshold.

    >>> [above("", "", (1, 0.5, 1.5), threshold).verdict for threshold in (0, 1, 2)]
    ['yes', 'undecided', 'no']
    """
    _, low, high = estimate
    if low > threshold:
        return Test(at, quantity, *estimate, YES)
    if high < threshold:
        return Test(at, quantity, *estimate, NO)
    return Test(at, quantity, *estimate, UNDECIDED)


def inside(at: str, quantity: str, estimate: Estimate, margin: float = MARGIN) -> Test:
    """The test that a difference is within the margin of zero. The claim sets the interval's level.

    >>> [inside("", "", (1, 0.5, 1.5), margin).verdict for margin in (2, 1, 0.1)]
    ['yes', 'undecided', 'no']
    """
    _, low, high = estimate
    if is_within_margin(low, high, margin):
        return Test(at, quantity, *estimate, YES)
    if is_beyond_margin(low, high, margin):
        return Test(at, quantity, *estimate, NO)
    return Test(at, quantity, *estimate, UNDECIDED)


def denied(test: Test) -> Test:
    """The test of the opposite claim."""
    if test.verdict == YES:
        return test._replace(verdict=NO)
    if test.verdict == NO:
        return test._replace(verdict=YES)
    return test


def strength(test: Test) -> int:
    """For sorting: a ``no`` comes first, and a ``yes`` last."""
    return [NO, UNDECIDED, YES].index(test.verdict)


def weakest(tests: Iterable[Test]) -> Test:
    """Of tests that must all hold, the one that decides."""
    return min(tests, key=lambda test: (strength(test), test.estimate))


def overall(verdicts: Iterable[str]) -> str:
    """The verdict on a claim that is judged at several sizes, or on several data sets.

    >>> overall(["yes", "undecided"]), overall(["no", "undecided"]), overall(["yes", "yes"])
    ('partly', 'no', 'yes')
    """
    distinct = set(verdicts)
    if not distinct:
        return NOT_TESTED
    if len(distinct) == 1:
        return distinct.pop()
    if YES in distinct:
        return PARTLY
    return NO


def all_of(verdicts: Iterable[str]) -> str:
    """The verdict on a claim whose parts must all hold.

    >>> all_of(["yes", "undecided"]), all_of(["no", "not tested"]), all_of(["yes", "yes"])
    ('undecided', 'no', 'yes')
    """
    distinct = set(verdicts)
    for verdict in (NO, NOT_TESTED, UNDECIDED, PARTLY):
        if verdict in distinct:
            return verdict
    return YES


def first_obstacle(obstacles: Mapping[str, object]) -> str:
    """The first reason that applies, or nothing."""
    for reason, applies in obstacles.items():
        if applies:
            return reason
    return ""
