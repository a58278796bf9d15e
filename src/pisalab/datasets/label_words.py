"""An assessment's variable labels, without the marks that only its codebook needs."""

import re

from pisalab.display import capitalized

#: Each pattern and what takes its place, in this order.
_REWORDINGS = [
    (r" \(WLE\)", ""),  # how the index was estimated
    (r"Student \(Standardized\) ", ""),
    (r"(Learning time) (\(minutes per week\)) - <test language>", r"\1 in the test language \2"),
    (r"(Learning time) (\(minutes per week\)) - <[Mm]athematics>", r"\1 in mathematics \2"),
    (r"(Learning time) (\(minutes per week\)) - <[Ss]cience>", r"\1 in science \2"),
    (r"(Learning time) (\(minutes per week\)) - in total", r"\1 in total \2"),
    (r"<([A-Za-z][^<>]*)>", r"\1"),  # words that each country adapts
    (r"Index of (economic, social and cultural status)", r"\1"),
    (r"(?<=^School mean of )Economic", "economic"),
    (r"Is your school a public or a private school\?", "School type"),
    (r"Joy/Like reading", "Enjoyment of reading"),
]


def readable(label: str) -> str:
    """The label as a paper would print it.

    >>> readable("Learning time (minutes per week) - <science>")
    'Learning time in science (minutes per week)'
    >>> readable("Index of economic, social and cultural status (WLE)")
    'Economic, social and cultural status'
    >>> readable("hours a day")
    'hours a day'
    """
    reworded = label
    for pattern, replacement in _REWORDINGS:
        reworded = re.sub(pattern, replacement, reworded)
    if reworded == label:
        return label
    return capitalized(reworded)


def brief(label: str) -> str:
    """A value's label without a long explanation in brackets.

    >>> brief("A public school (Managed by a public education authority)"), brief("Yes (all)")
    ('A public school', 'Yes (all)')
    """
    return re.sub(r"(?<=\S) \(.{30,}\)$", "", label)
