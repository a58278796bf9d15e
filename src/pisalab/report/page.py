"""The report as one HTML file that asks the network for nothing. ``page.html`` is its template."""

from collections.abc import Collection
from functools import partial
from itertools import groupby
from typing import Any

import jinja2
import pandas as pd

from pisalab.display import listing
from pisalab.notation import notation_of
from pisalab.report import contents, outputs
from pisalab.report.chapters import Chapter, distinct_texts

MOST_UNFOLDED = 6  # chapters; a longer report shows only the sections with a headline or a warning
#: The files that the page links to if they lie beside it, and what it calls them.
DOWNLOADS = {
    "paper.docx": "Method and Results (Word)",
    "tables.docx": "Tables and figures (Word)",
    "tables.xlsx": "Unrounded tables (Excel)",
}
#: Each verdict as the verb of one claim, and of several.
_VERBS = {
    "yes": ("holds", "hold"),
    "partly": ("holds in part", "hold in part"),
    "no": ("does not", "do not"),
    "undecided": ("is undecided", "are undecided"),
    "not tested": ("was not tested", "were not tested"),
}


def render(
    chapters: list[Chapter], claims: pd.DataFrame, record: dict[str, Any], files: Collection[str]
) -> str:
    """The page: the answers, the verdicts on the ``claims``, the chapters and the run's record.

    ``files`` are the names of those that are saved beside it.
    """
    brief = len(chapters) > MOST_UNFOLDED
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pisalab.report", "."), autoescape=True, trim_blocks=True
    )
    environment.filters |= {
        "prose": outputs.prose_renderer(contents.notebook_numbers(chapters), notation_of(record)),
        "heading": outputs.heading_html,
        "output": outputs.output_html,
        "without_folders": outputs.without_folders,
        "anchor": outputs.anchor,
        "sections": partial(contents.sections_of, brief=brief),
        "passages": _passages,
        "tally": _tally,
        "number": notation_of(record).number,
    }
    answers = _items_with_chapter(chapters, "answer")
    return environment.get_template("page.html").render(
        chapters=chapters,
        answers=answers,
        picture=_opening_picture(answers),
        advice=_items_with_chapter(chapters, "advice"),
        claims=claims,
        brief=brief,
        parts=contents.parts(chapters),
        downloads={name: words for name, words in DOWNLOADS.items() if name in files},
        evidence=_tables_by_name(chapters),
        record=record,
        warnings=distinct_texts(chapters, "warning"),
        parameters=_parameter_rows(record),
        credits=sorted(distinct_texts(chapters, "credit")),
    )


def _items_with_chapter(chapters: list[Chapter], kind: str) -> list[tuple[Chapter, dict]]:
    return [(chapter, item) for chapter in chapters for item in chapter.items(kind)]


def _opening_picture(answers: list[tuple[Chapter, dict]]) -> tuple[dict, str] | None:
    """The first figure that an answer points to, with its PNG."""
    for chapter, answer in answers:
        for figure, png in chapter.figures():
            if figure["name"] == answer["see"]:
                return figure, png
    return None


def _tables_by_name(chapters: list[Chapter]) -> dict[str, dict]:
    tables = {}
    for chapter in reversed(chapters):  # of two with one name, the first counts
        for table in chapter.items("table"):
            tables[table["name"]] = table
    return tables


def _tally(claims: pd.DataFrame) -> str:
    """How many of the claims have each verdict, in words.

    >>> _tally(pd.DataFrame({"holds": ["no", "yes", "no"]}))
    '1 holds and 2 do not'
    """
    counts = claims.holds.value_counts()
    phrases = []
    for verdict, (singular, plural) in _VERBS.items():
        count = counts.get(verdict, 0)
        if count == 1:
            phrases.append(f"1 {singular}")
        elif count > 1:
            phrases.append(f"{count} {plural}")
    return listing(phrases)


def _passages(cells: list[Any]) -> list[tuple[bool, list[Any]]]:
    """Prose and code in turn, each after whether it is code. Adjoining code cells share one fold."""
    shown = [cell for cell in cells if cell["cell_type"] != "raw"]
    passages = groupby(shown, key=lambda cell: cell["cell_type"] == "code")
    return [(is_code, list(passage)) for is_code, passage in passages]


def _parameter_rows(record: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Each parameter and value that is not empty, with the numbers of the notebooks that had it."""
    notebooks: dict[tuple[str, str], list[str]] = {}
    for stem, values in record["parameters"].items():
        number = stem.partition("_")[0]
        for name, value in values.items():
            if value in ("", None, []):
                continue
            items = value if isinstance(value, list) else [value]
            text = ", ".join(str(item) for item in items)
            notebooks.setdefault((name, text), []).append(number)
    return sorted((name, text, ", ".join(numbers)) for (name, text), numbers in notebooks.items())
