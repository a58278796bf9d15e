"""The errors that a user can mend, as opposed to faults in the package."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """A file, column or parameter is wrong. The message names it and the way out.

    >>> from pisalab import load_sample
    >>> load_sample("stand-in", outcom="MATH")
    Traceback (most recent call last):
    pisalab.errors.InputError: There is no parameter 'outcom'. Did you mean outcome?
    """

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows: the message, without frames that the user cannot mend."""
        return [f"{type(self).__name__}: {self}"]


class NotApplicable(InputError):
    """A notebook does not apply to these data: a run skips it, unless it was asked for by name."""


class RunFailed(Exception):
    """A notebook did not get to its end."""


def choose(parameter: str, value: Any, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices."""
    if value not in choices:
        raise InputError(
            f"{parameter} cannot be {value!r}.{suggest(str(value), choices)} "
            f"Choose from {', '.join(choices)}."
        )


def suggest(word: str, names: Iterable[str]) -> str:
    """A sentence offering the names nearest to a misspelt one, after a space, or else "".

    >>> suggest("contry", ["country", "seed"])
    ' Did you mean country?'
    """
    by_lower_case = {name.casefold(): name for name in names}
    matches = get_close_matches(word.casefold(), by_lower_case, n=3)
    if not matches:
        return ""
    nearest = [by_lower_case[match] for match in matches]
    return f" Did you mean {' or '.join(nearest)}?"


def check_jobs(jobs: int | None) -> None:
    """Refuse a number of processes with which nothing would run."""
    if jobs == 0:
        raise InputError("jobs must be the number of processes, or -1 for one on each core.")
