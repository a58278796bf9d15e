"""``all`` and patterns such as ``ST16*``: the columns that they match, and those that their names rule out.

What only a column's values can show is left to `screening`.
"""

import re
from collections.abc import Sequence

from pisalab.datasets.conventions import Conventions
from pisalab.datasets.names import is_column
from pisalab.datasets.suggestions import how_to_search
from pisalab.errors import InputError, suggest
from pisalab.files.cells import fold

ALL = "all"

# The reasons for which a name rules a column out.
EXCLUDED = "named in exclude"
DESIGN = "an id, a weight or another detail of the sampling"
SCORE = "a test score, or made from one"

#: Plausible values in any survey, as in PV1MATH, PVLIT1 and math_pv1.
_PLAUSIBLE_VALUE = re.compile(r"(.*[\W_])?PV[A-Z_]*\d.*", re.IGNORECASE)
#: Sampling weights in any table. A birth weight is none.
_WEIGHT = re.compile(
    r".*(WGT|WGHT).*|(\w*_|REP|SPF)?WT_?\d*|W_FS.*|"
    r"((SAMPL|SURVEY|STUDENT|FINAL|CASE|REP|DESIGN)\w* ?)?(WEIGHT|GEWICHT)_?\d*",
    re.IGNORECASE,
)


def is_pattern(item: str, names: Sequence[str]) -> bool:
    """Whether the item stands for several columns. The name of an existing column never does.

    >>> is_pattern("ST16*", ["ST160Q01IA"]), is_pattern("all", ["All", "age"])
    (True, False)
    """
    looks_like_one = item.casefold() == ALL or "*" in item or "?" in item
    return looks_like_one and not is_column(item, names)


def matching(pattern: str, names: Sequence[str], parameter: str) -> list[str]:
    """The names that fit, in any letter case. ``*`` is any text, and ``?`` any one character.

    >>> matching("st16?q*", ["ESCS", "ST160Q01IA", "ST161Q01HA"], "predictors")
    ['ST160Q01IA', 'ST161Q01HA']
    """
    if pattern.casefold() == ALL:
        return list(names)
    expression = re.escape(fold(pattern)).replace(r"\*", ".*").replace(r"\?", ".")
    matches = [name for name in names if re.fullmatch(expression, fold(name), re.DOTALL)]
    if not matches:
        raise InputError(
            f"{parameter}: {pattern!r} matches nothing.{_suggestion(pattern, names)} "
            f"{how_to_search()} searches the names and labels."
        )
    return matches


def reason_in_name(name: str, conventions: Conventions | None) -> str:
    """Why a column of this name is no predictor, or nothing. An ordinary table has no conventions."""
    if _PLAUSIBLE_VALUE.fullmatch(name):
        return SCORE
    if _WEIGHT.fullmatch(name):
        return DESIGN
    if conventions is None:
        return ""
    original = re.sub(r"\.\w+$", "", name)  # R calls a second column of one name NAME.1 or NAME.y
    if conventions.scale(original) or conventions.matches("scores", original):
        return SCORE
    if conventions.matches("design", original) or conventions.matches("administration", original):
        return DESIGN
    return ""


def _suggestion(pattern: str, names: Sequence[str]) -> str:
    """Patterns that would match, if this one is a beginning and a star, or else similar names."""
    beginning = pattern.rstrip("*")
    if beginning == pattern or "*" in beginning:
        return suggest(pattern.replace("*", ""), names)
    return suggest(pattern, sorted({f"{name[: len(beginning)]}*" for name in names}))
