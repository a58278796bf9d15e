"""The report as one HTML file that asks the network for nothing."""

import re
from base64 import b64encode
from collections.abc import Iterator
from html import escape
from itertools import groupby
from typing import Any

import jinja2
import mistune
import pandas as pd
from latex2mathml.converter import convert

from pisalab import markup
from pisalab.display import listing
from pisalab.report.chapters import Chapter, item_of, sections

MOST_UNFOLDED = 6  # chapters; a longer report shows only the sections with a headline or a warning
_LEFTOVER = re.compile(r"\[?<.*>\]?|Text\(.*\)", re.DOTALL)  # what a plotting call returns
_VERBS = {
    "yes": ("holds", "hold"),
    "partly": ("holds in part", "hold in part"),
    "no": ("does not", "do not"),
    "undecided": ("is undecided", "are undecided"),
    "not tested": ("was not tested", "were not tested"),
}


class _Prose(mistune.HTMLRenderer):
    """Markdown one heading level down, with formulas as MathML."""

    def heading(self, text: str, level: int, **attributes: Any) -> str:
        return super().heading(text, min(level + 1, 6), **attributes)

    def inline_math(self, text: str) -> str:
        return convert(text)

    def block_math(self, text: str) -> str:
        return f'<div class="scroll">{convert(text, display="block")}</div>'


_prose = mistune.create_markdown(renderer=_Prose(escape=True), plugins=["table", "math"])


def render(chapters: list[Chapter], claims: pd.DataFrame, record: dict[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pisalab.report", "."), autoescape=True, trim_blocks=True
    )
    environment.filters |= {"prose": _prose, "output": _output, "code": _code, "anchor": _anchor}
    environment.filters |= {"sections": _sections, "passages": _passages, "tally": _tally}
    answers = [(c, item) for c in chapters for item in c.items("answer")]
    shown = ((f, png) for c, item in answers for f, png in c.figures() if f["name"] == item["see"])
    return environment.get_template("page.html").render(
        chapters=chapters,
        answers=answers,
        picture=next(shown, None),
        advice=[(c, item) for c in chapters for item in c.items("advice")],
        claims=claims,
        brief=len(chapters) > MOST_UNFOLDED,
        evidence={t["name"]: t for c in chapters[::-1] for t in c.items("table")},
        record=record,
        warnings=said(chapters, "warning"),
        parameters=_parameters(record),
        credits=sorted(said(chapters, "credit")),
    )


def said(chapters: list[Chapter], kind: str) -> list[str]:
    """The sentences of one kind, each once."""
    return list(dict.fromkeys(item["text"] for c in chapters for item in c.items(kind)))


def _tally(claims: pd.DataFrame) -> str:
    """
    >>> _tally(pd.DataFrame({"holds": ["no", "yes", "no"]}))
    '1 holds and 2 do not'
    """
    counts = claims.holds.value_counts()
    return listing(
        f"{n} {forms[int(n > 1)]}" for v, forms in _VERBS.items() if (n := counts.get(v))
    )


def _sections(chapter: Chapter, brief: bool) -> Iterator[tuple[str, list[Any]]]:
    """Each section's cells, after its title if it is to be folded under that."""
    leading = ("headline", "answer", "advice")
    opening, *others = sections(chapter.cells)
    yield "", opening
    for first, *rest in others:
        title, _, prose = first["source"].removeprefix("## ").partition("\n")
        supports = chapter.items(*leading) and not Chapter("", "", rest).items(*leading, "caution")
        if brief and supports:
            yield title, [{**first, "source": prose}, *rest]
        else:
            yield "", [first, *rest]


def _passages(cells: list[Any]) -> list[tuple[bool, list[Any]]]:
    """Runs of prose and of code in turn, so that the code between two paragraphs has one fold."""
    shown = (cell for cell in cells if cell["cell_type"] != "raw")
    return [
        (code, [*run]) for code, run in groupby(shown, lambda cell: cell["cell_type"] == "code")
    ]


def _anchor(item: dict[str, Any]) -> str:
    return f"{item['kind']}-{item['number']}"


def _code(source: str) -> str:
    """A cell without the folders of any absolute path that was typed into it."""
    return re.sub(r"""(?<=["'])(?:/|~|[A-Za-z]:[/\\]|\\\\)[^"'\n]*[/\\](?=[^"'\n])""", "…/", source)


def _output(output: Any) -> str:
    item, data = item_of(output), output.get("data", {})
    match item.get("kind"):
        case None:
            return _plain(output)
        case "table":
            html = f'<div class="table" id="{escape(_anchor(item))}">{markup.table(item)}</div>'
            return _folded(item, html)
        case "figure":
            caption = f"<figcaption>{markup.caption(item)}</figcaption>"
            image = _image("image/png", data["image/png"], item["alt"])
            return _folded(item, f'<figure id="{escape(_anchor(item))}">{image}{caption}</figure>')
        case "finding" | "headline" | "answer" | "advice" | "caution" | "note" | "methods" as kind:
            return markup.paragraph(item["text"], kind)
        case "run" if item["record"].get("reading"):
            return markup.paragraph(item["text"], "note")
    return ""  # the page's head and foot and the figures hold the rest


def _folded(item: dict[str, Any], html: str) -> str:
    """A link to a folded item leads inside the fold, which makes a browser open it."""
    fold = f'<details class="fold"><summary>{markup.caption(item)}</summary>{html}</details>'
    return fold if item.get("folded") else html


def _plain(output: Any) -> str:
    """What a cell shows without `Results`, in the richest form that needs no script."""
    data = output.get("data", {})
    text = output.get("text") or data.get("text/plain", "")
    for kind in ("image/png", "image/jpeg", "image/svg+xml"):
        if kind in data:
            coded = b64encode(data[kind].encode()).decode() if "svg" in kind else data[kind]
            return (
                f"<figure>{_image(kind, coded, 'A figure that the code above it draws')}</figure>"
            )
    if prose := data.get("text/markdown") or data.get("text/latex"):
        return str(_prose(prose))
    if "<script" not in data.get("text/html", "<script"):
        return f'<div class="scroll table" tabindex="0">{data["text/html"]}</div>'
    leftover = output.get("name") == "stderr" or (data and _LEFTOVER.fullmatch(text))
    return "" if leftover or not text else f"<pre>{escape(text)}</pre>"


def _image(kind: str, coded: str, alt: str) -> str:
    return f'<img src="data:{kind};base64,{escape(coded.strip())}" alt="{escape(alt)}">'


def _parameters(record: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Each value that is not empty, with the notebooks that had it."""
    users: dict[tuple[str, str], list[str]] = {}
    for stem, values in record["parameters"].items():
        for name, value in values.items():
            if value not in ("", None, []):
                text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
                users.setdefault((name, text), []).append(stem.partition("_")[0])
    return sorted((name, value, ", ".join(numbers)) for (name, value), numbers in users.items())
