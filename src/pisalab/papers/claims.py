"""The published claims, and the one rule by which each gets its verdict.

A claim names a quantity and a threshold. It is ``yes`` if the quantity's interval lies wholly on
the claim's side, ``no`` if wholly on the other, and else ``undecided``.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from pisalab.datasets.published import published
from pisalab.display import interval, listing
from pisalab.stats.equivalence import MARGIN
from pisalab.stats.paired import t_interval

YES, NO, PARTLY, UNDECIDED, NOT_TESTED = "yes", "no", "partly", "undecided", "not tested"
PROTOCOLS = ("paper", "sound")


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
    at: str = "at"  # the word before a test's place: at a size, but for a model


class Verdict(NamedTuple):
    id: str
    claim: str
    protocol: str
    verdict: str
    evidence: str


class Judgement(NamedTuple):
    id: str
    rule: str
    verdicts: list[Verdict]
    evidence: pd.DataFrame  # a row for each protocol and test
    decimals: Any


@cache
def claims() -> pd.DataFrame:
    """A row for each claim: its ``source``, the ``claim``, its ``rule`` and its ``notebooks``."""
    return published("claims").set_index("id")


def judge(
    claim: str, rule: Callable[[str], Ruling], obstacle: str = "", decimals: Any = 3
) -> Judgement:
    """The rule's verdict under each protocol, unless something rules out a test."""
    rulings = {p: Ruling([], obstacle) if obstacle else rule(p) for p in PROTOCOLS}
    words, stated = claims().claim[claim], claims().rule[claim]
    verdicts, rows = [], []
    for protocol, found in rulings.items():
        verdict = overall(test.verdict for test in found.tests)
        verdicts.append(Verdict(claim, words, protocol, verdict, _evidence(found, decimals)))
        rows += [{"protocol": protocol, **test._asdict()} for test in found.tests]
    return Judgement(claim, f"{stated}.", verdicts, pd.DataFrame(rows), decimals)


def mean_of(values: Any, level: float = 0.95) -> tuple[float, float, float]:
    """The mean over repeats, and the ends of its t interval."""
    return pd.Series(values).mean(), *t_interval(values, level)


def above(at: str, quantity: str, found: tuple[float, float, float], threshold: float) -> Test:
    """The test that an estimate, given with the ends of its interval, is above the threshold.

    >>> [above("", "", (1, 0.5, 1.5), threshold).verdict for threshold in (0, 1, 2)]
    ['yes', 'undecided', 'no']
    """
    _, low, high = found
    verdict = YES if low > threshold else NO if high < threshold else UNDECIDED
    return Test(at, quantity, *found, verdict)


def inside(
    at: str, quantity: str, found: tuple[float, float, float], margin: float = MARGIN
) -> Test:
    """The test that a difference is within the margin of zero."""
    _, low, high = found
    beyond = NO if low > margin or high < -margin else UNDECIDED
    return Test(at, quantity, *found, YES if -margin < low and high < margin else beyond)


def denied(test: Test) -> Test:
    """The test of the opposite claim."""
    return test._replace(verdict={YES: NO, NO: YES}.get(test.verdict, test.verdict))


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
    found = set(verdicts) or {NOT_TESTED}
    return found.pop() if len(found) == 1 else PARTLY if YES in found else NO


def all_of(verdicts: Iterable[str]) -> str:
    """The verdict on a claim whose parts must all hold.

    >>> all_of(["yes", "undecided"]), all_of(["no", "not tested"]), all_of(["yes", "yes"])
    ('undecided', 'no', 'yes')
    """
    found = set(verdicts)
    return next((v for v in (NO, NOT_TESTED, UNDECIDED, PARTLY) if v in found), YES)


def first_obstacle(obstacles: Mapping[str, object]) -> str:
    """The first reason that applies, or nothing."""
    return next((reason for reason, applies in obstacles.items() if applies), "")


def _evidence(ruling: Ruling, decimals: Any) -> str:
    """Where each verdict was reached, with the first estimate that bears it out."""
    parts = []
    for verdict in (YES, NO, UNDECIDED):
        if not (tests := [test for test in ruling.tests if test.verdict == verdict]):
            continue
        first, *others = tests
        text = f"{first.quantity} is {interval(first._asdict(), 'estimate', decimals)}"
        if len(ruling.tests) > 1:
            text = f"{ruling.at} {first.at}, {text}"
        if others:
            text += f"; likewise {ruling.at} {listing(t.at for t in others).replace(' n = ', ' ')}"
        text = f"{verdict}: {text}" if len(tests) < len(ruling.tests) else text
        parts.append(f"{text[0].upper()}{text[1:]}.")
    return " ".join(filter(None, [*parts, ruling.remark]))
