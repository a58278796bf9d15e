"""The report's contents: its parts, their chapters, and each chapter's sections."""

from typing import Any, NamedTuple

from pisalab.report.chapters import Chapter, items_in, sections, split_heading

#: The notebooks of each part, by their files' names.
PARTS = {
    "Your study": (
        "01_data",
        "02_normality",
        "08_survey_estimates",
        "09_model_comparison",
        "10_groups",
        "13_explanations",
        "14_transfer",
    ),
    "How networks behave": (
        "03_normalization_methods",
        "04_normalization_sweep",
        "05_classification",
        "07_training_functions",
    ),
    "Countries and published claims": ("06_countries", "11_trends", "12_audit"),
}
OTHER_PART = "Your own chapters"
#: The kinds of item that state a chapter's main results.
MAIN_RESULTS = ("headline", "answer", "advice")
#: The kinds of item that fill the page wherever they stand, unless they are folded themselves.
_SHOWN = ("table", "figure", "finding", "methods")


class Section(NamedTuple):
    """The cells under a ``##`` heading, without it. A chapter's opening has no ``title``."""

    anchor: str
    title: str
    cells: list[Any]
    folded: bool


def parts(chapters: list[Chapter]) -> dict[str, list[Chapter]]:
    """The chapters of each part that has any. A notebook's copy counts if its name starts alike.

    >>> list(parts([Chapter("mine", "", []), Chapter("11_trends-2", "", [])]))
    ['Countries and published claims', 'Your own chapters']
    """
    by_part: dict[str, list[Chapter]] = {part: [] for part in [*PARTS, OTHER_PART]}
    for chapter in chapters:
        by_part[_part_of(chapter)].append(chapter)
    return {part: members for part, members in by_part.items() if members}


def notebook_numbers(chapters: list[Chapter]) -> frozenset[str]:
    """The numbers, such as ``04``, of the shipped notebooks that are among the chapters."""
    shipped = [chapter for chapter in chapters if _part_of(chapter) != OTHER_PART]
    return frozenset(chapter.stem.partition("_")[0] for chapter in shipped)


def sections_of(chapter: Chapter, brief: bool) -> list[Section]:
    """The opening and the sections. A ``brief`` report folds those that only support the results."""
    may_fold = brief and bool(chapter.items(*MAIN_RESULTS))
    opening, *others = sections(chapter.cells)
    result = [Section(chapter.stem, "", opening, folded=False)]
    for number, cells in enumerate(others, 1):
        title, first_cell = split_heading(cells[0])
        folded = may_fold and not _stays_open(cells)
        anchor = f"{chapter.stem}-section-{number}"
        result.append(Section(anchor, title, [first_cell, *cells[1:]], folded))
    return result


def _part_of(chapter: Chapter) -> str:
    for part, stems in PARTS.items():
        if chapter.stem.startswith(stems):
            return part
    return OTHER_PART


def _stays_open(cells: list[Any]) -> bool:
    """Whether a section has a main result or a warning, or only what is folded already."""
    if items_in(cells, *MAIN_RESULTS, "caution"):
        return True
    shown = items_in(cells, *_SHOWN)
    return bool(shown) and all(item.get("folded") for item in shown)
