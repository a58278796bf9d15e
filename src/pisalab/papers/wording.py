"""The tests of a claim as one plain sentence. Their numbers are left to the table of evidence."""

from collections.abc import Callable, Sequence

from pisalab.display import capitalized
from pisalab.papers.claims import NO, UNDECIDED, YES, Test

TOO_LITTLE = "but perhaps by too little to matter"


def clause(test: Test, yes: str, no: str, slight: str = "") -> str:
    """What one test shows. ``yes`` states the claim, and ``no`` what is true if it fails.

    A claim about a margin can be undecided although there clearly is a difference. ``slight`` says
    what is true then.

    >>> clause(Test("", "", 0, -1, 1, UNDECIDED), yes="size matters", no="size does not matter")
    'we cannot tell whether size matters'
    >>> clause(Test("", "", 2, 1, 3, UNDECIDED), "size helps much", "", slight="size helps")
    'size helps, but perhaps by too little to matter'
    """
    if test.verdict == YES:
        return yes
    if test.verdict == NO:
        return no
    if slight and is_slight(test):
        return f"{slight}, {TOO_LITTLE}"
    return f"we cannot tell whether {yes}"


def clause_by_place(
    tests: Sequence[Test], yes: str, no: str, where: Callable[[list[str]], str], slight: str = ""
) -> str:
    """Where a claim holds, where it fails and where it is undecided.

    A place is a test's sample size, data set or model. ``where`` puts some places into words.

    >>> tests = [Test("Iris", "", 1, 1, 1, YES), Test("wine", "", 0, -1, 1, UNDECIDED)]
    >>> clause_by_place(tests, "it helps", "it does not help", lambda places: f"on {places[0]}")
    'it helps on Iris; on wine we cannot tell'
    """
    holds = [test.at for test in tests if test.verdict == YES]
    fails = [test.at for test in tests if test.verdict == NO]
    differs = [test.at for test in tests if slight and is_slight(test)]
    unknown = [test.at for test in tests if test.at not in holds + fails + differs]
    clauses = []
    if holds and fails:
        clauses.append(f"{yes} {where(holds)}, but not {where(fails)}")
    elif holds:
        clauses.append(f"{yes} {where(holds)}")
    elif fails:
        clauses.append(f"{no} {where(fails)}")
    if differs:
        clauses.append(f"{where(differs)} {slight}, {TOO_LITTLE}")
    if unknown and clauses:
        clauses.append(f"{where(unknown)} we cannot tell")
    elif unknown:
        clauses.append(f"we cannot tell whether {yes} {where(unknown)}")
    return "; ".join(clauses)


def is_slight(test: Test) -> bool:
    """Whether a difference is clearly there, though it may be too small to matter."""
    leaves_out_zero = test.estimate_low > 0 or test.estimate_high < 0
    return test.verdict == UNDECIDED and leaves_out_zero


def with_aside(clauses: str, aside: str) -> str:
    """The clauses with a remark on the first.

    >>> with_aside("it helps; it is slow", "by far")
    'it helps (by far); it is slow'
    """
    first, semicolon, others = clauses.partition(";")
    return f"{first} ({aside}){semicolon}{others}"


def sentence(*clauses: str) -> str:
    """The clauses as one sentence.

    >>> sentence("it helps", "it is slow")
    'It helps; it is slow.'
    """
    return capitalized("; ".join(clauses)) + "."
