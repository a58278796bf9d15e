"""What to say about a variable that a file lacks: the nearest ones, and how to search for it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from unicodedata import combining, normalize

from pisalab.progress import RUNNER, kernel

MOST_SUGGESTIONS = 3


class LabelledNames(list[str]):
    """The names of a file's columns, which carry their ``labels`` along for messages."""

    def __init__(self, names: Iterable[str], labels: Mapping[str, str]) -> None:
        super().__init__(names)
        self.labels = labels


def with_more(names: Sequence[str], more: Iterable[str]) -> LabelledNames:
    """The names and then some more, with the labels that the former carry."""
    return LabelledNames([*names, *more], _labels_of(names))


def suggest_variables(typed: str, names: Sequence[str]) -> str:
    """A sentence offering the nearest names with their labels, after a space, or else "".

    A variable whose label has the typed word is offered too.

    >>> names = LabelledNames(["ESCS", "ST004D01T"], {"ESCS": "Status", "ST004D01T": "Gender"})
    >>> suggest_variables("ECSS", names), suggest_variables("gender", names)
    (' Did you mean ESCS (Status)?', ' Did you mean ST004D01T (Gender)?')
    """
    labels = _labels_of(names)
    by_lower_case = {name.casefold(): name for name in names}
    close = get_close_matches(typed.casefold(), by_lower_case, n=MOST_SUGGESTIONS)
    by_name = [by_lower_case[match] for match in close]
    by_label = [name for name, label in labels.items() if label and mentions(label, typed)]
    candidates = dict.fromkeys([*by_name, *by_label[:MOST_SUGGESTIONS]])
    offers = []
    for name in candidates:
        label = labels.get(name)
        offers.append(f"{name} ({label})" if label else name)
    if not offers:
        return ""
    return f" Did you mean {' or '.join(offers)}?"


def how_to_search() -> str:
    """The way to search a file's variables from where the user is: a cell, or a terminal."""
    if kernel() is not None and RUNNER not in os.environ:
        return '`from pisalab import variables; variables(data, "WORD")`'
    return "`pisalab variables FILE WORD`"


def mentions(text: str, words: str) -> bool:
    """Whether the text has each of the words, whatever their order, letter case and accents.

    >>> mentions("Öğrencinin KAYGI düzeyi", "kaygı ogrenci"), mentions("Home", "home work")
    (True, False)
    """
    searched = _plain_letters(text)
    return all(word in searched for word in _plain_letters(words).split())


def _plain_letters(text: str) -> str:
    # Turkish has a dotless i, whose capital is that of the English i.
    letters = normalize("NFKD", text.casefold().replace("ı", "i"))
    return "".join(letter for letter in letters if not combining(letter))


def _labels_of(names: Sequence[str]) -> Mapping[str, str]:
    return names.labels if isinstance(names, LabelledNames) else {}
