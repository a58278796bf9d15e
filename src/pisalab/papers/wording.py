"""The tests of a claim as one plain sentence. Their numbers are left to the table of evidence."""

from collections.abc import Callable, Sequence

from pisalab.display import capitalized
from pisalab.papers.claims import NO, UNDECIDED, YES, Test


def clause(test: Test, yes: str, no: str) -> str:
    """What one test shows. ``yes`` states the claim, and ``no`` what is true if it fails.

    >>> clause(Test("", "", 0, -1, 1, UNDECIDED), yes="size matters", no="size does not matter")
    'we cannot tell whether size matters'
    """
    if test.verdict == YES:
        return yes
    if test.verdict == NO:
        return no
    return f"we cannot tell whether {yes}"


def clause_by_place(
    tests: Sequence[Test], yes: str, no: str, where: Callable[[list[str]], str]
) -> str:
    """Where a claim holds, where it fails and where it is undecided.

    A place is a test's sample size, data set or model. ``where`` puts some places into words.

    >>> tests = [Test("Iris", "", 1, 1, 1, YES), Test("wine", "", 0, -1, 1, UNDECIDED)]
    >>> clause_by_place(tests, "it helps", "it does not help", lambda places: f"on {places[0]}")
    'it helps on Iris; on wine we cannot tell'
    """
    holds = [test.at for test in tests if test.verdict == YES]
    fails = [test.at for test in tests if test.verdict == NO]
    undecided = [test.at for test in tests if test.verdict == UNDECIDED]
    if holds and fails:
        decided = f"{yes} {where(holds)}, but not {where(fails)}"
    elif holds:
        decided = f"{yes} {where(holds)}"
    elif fails:
        decided = f"{no} {where(fails)}"
    else:
        return f"we cannot tell whether {yes} {where(undecided)}"
    if undecided:
        return f"{decided}; {where(undecided)} we cannot tell"
    return decided


def sentence(*clauses: str) -> str:
    """The clauses as one sentence.

    >>> sentence("it helps", "it is slow")
    'It helps; it is slow.'
    """
    return capitalized("; ".join(clauses)) + "."
