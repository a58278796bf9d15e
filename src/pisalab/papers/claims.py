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
from pisalab.display import interval, listing
from pisalab.stats.equivalence import MARGIN, is_beyond_margin, is_within_margin
from pisalab.stats.paired import t_interval

YES, NO, PARTLY, UNDECIDED, NOT_TESTED = "yes", "no", "partly", "undecided", "not tested"
PROTOCOLS = ("paper", "sound")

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
    """What a rule finds under one protocol: its tests, and anything else that a reader needs."""

    tests: list[Test]
    remark: str = ""
    at: str = "at"  # the word before a test's place: "at" a size, but "for" a model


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
    rule: str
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
    for protocol in PROTOCOLS:
        ruling = Ruling([], obstacle) if obstacle else rule(protocol)
        verdict = overall(test.verdict for test in ruling.tests)
        evidence = _evidence(ruling, decimals)
        verdicts.append(Verdict(claim, wording.claim, protocol, verdict, evidence))
        for test in ruling.tests:
            rows.append({"protocol": protocol, **test._asdict()})
    return Judgement(claim, f"{wording.rule}.", verdicts, pd.DataFrame(rows), decimals)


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


def _evidence(ruling: Ruling, decimals: Any) -> str:
    """A sentence for each verdict that was reached, and then the ruling's remark."""
    sentences = []
    for verdict in (YES, NO, UNDECIDED):
        tests = [test for test in ruling.tests if test.verdict == verdict]
        if tests:
            sentences.append(_sentence(tests, ruling, decimals))
    if ruling.remark:
        sentences.append(ruling.remark)
    return " ".join(sentences)


def _sentence(tests: list[Test], ruling: Ruling, decimals: Any) -> str:
    """Where these tests reached their common verdict, with the first estimate that bears it out."""
    first, *others = tests
    estimate = interval(first._asdict(), "estimate", decimals)
    text = f"{first.quantity} is {estimate}"
    if len(ruling.tests) > 1:
        text = f"{ruling.at} {first.at}, {text}"
    if others:
        places = listing(test.at for test in others)
        places = places.replace(" n = ", " ")  # as in "n = 500, 1000 and 1500"
        text += f"; likewise {ruling.at} {places}"
    if len(tests) < len(ruling.tests):
        text = f"{first.verdict}: {text}"
    return f"{text[0].upper()}{text[1:]}."
