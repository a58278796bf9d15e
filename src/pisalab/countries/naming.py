"""A count of systems that says which they are."""

from collections.abc import Iterable

from pisalab.display import listing

MOST_NAMED = 15  # a longer list cannot be read as a sentence
LEADERS = 3  # that are named of a longer list


def named(systems: Iterable[str]) -> str:
    """The count with the names, or with the first few of many. The largest effect comes first.

    >>> named(["Peru", "Chile"]), named([]), named("ABCDEFGHIJKLMNOP")
    ('2 (Peru and Chile)', 'none', '16 (most of all A, B and C)')
    """
    names = list(systems)
    if not names:
        return "none"
    if len(names) > MOST_NAMED:
        return f"{len(names)} (most of all {listing(names[:LEADERS])})"
    return f"{len(names)} ({listing(names)})"
