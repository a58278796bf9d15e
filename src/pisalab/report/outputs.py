"""The parts of a notebook's cell as HTML: its prose, its code and its outputs."""

import re
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from html import escape
from typing import Any

import mistune
from latex2mathml.converter import convert

from pisalab import markup
from pisalab.display import capitalized
from pisalab.notation import Notation
from pisalab.report.chapters import item_of

LOWEST_HEADING = 6
MOST_ROWS_IN_FULL = 30  # a longer table scrolls under its headings
#: The kinds of item that are shown as a paragraph where they stand.
_SENTENCES = ("finding", "headline", "answer", "advice", "caution", "note", "methods")
#: What a plotting call returns, such as ``<Axes: >``.
_PLOT_OBJECT = re.compile(r"\[?<.*>\]?|Text\(.*\)", re.DOTALL)
#: In a quoted absolute path, all that comes before the file's name.
_FOLDERS = re.compile(r"""(?<=["'])(?:/|~|[A-Za-z]:[/\\]|\\\\)[^"'\n]*[/\\](?=[^"'\n])""")
#: As in "notebook 04" and "Notebooks 06 and 11".
_NUMBERED_NOTEBOOKS = re.compile(r"\b[Nn]otebook(s?) (\d\d(?:(?:, | and | or |–)\d\d)*)\b")
_THIS_NOTEBOOK = re.compile(r"\b([Tt]his|of the|, the) notebook\b")


class _ProseRenderer(mistune.HTMLRenderer):
    """Markdown as a part of the report, which has the notebooks with these numbers as chapters."""

    def __init__(self, chapters: frozenset[str], notation: Notation) -> None:
        super().__init__(escape=True)
        self.chapters = chapters
        self.notation = notation

    def text(self, text: str) -> str:
        """Prose that calls the report's own notebooks chapters. Code does not come this way."""
        text = _THIS_NOTEBOOK.sub(r"\1 chapter", self.notation.text(text))
        return super().text(_NUMBERED_NOTEBOOKS.sub(self._as_chapters, text))

    def _as_chapters(self, mention: re.Match[str]) -> str:
        plural, numbers = mention.groups()
        if not self.chapters.issuperset(re.findall(r"\d+", numbers)):
            return mention[0]
        without_zeros = re.sub(r"\b0", "", numbers)
        words = f"chapter{plural} {without_zeros}"
        return capitalized(words) if mention[0].startswith("N") else words

    def heading(self, text: str, level: int, **attributes: Any) -> str:
        """A heading one level down, since the first level is the report's title."""
        return super().heading(text, min(level + 1, LOWEST_HEADING), **attributes)

    def inline_math(self, text: str) -> str:
        """A formula as MathML, which needs no script."""
        return convert(text)

    def block_math(self, text: str) -> str:
        """A formula on a line by itself, which scrolls on a narrow screen."""
        return f'<div class="scroll">{convert(text, display="block")}</div>'


@cache
def prose_renderer(
    chapters: frozenset[str] = frozenset(), notation: Notation | None = None
) -> Callable[[str], Any]:
    """What turns Markdown into HTML, and shows any HTML in it as text.

    >>> prose_renderer(frozenset(["04"]))("Notebook 04 differs from notebook 09.").strip()
    '<p>Chapter 4 differs from notebook 09.</p>'
    """
    renderer = _ProseRenderer(chapters, notation or Notation())
    return mistune.create_markdown(renderer=renderer, plugins=["table", "math"])


def heading_html(title: str) -> str:
    """The Markdown of a heading as HTML, with no element around it.

    >>> heading_html("1. What *is* R²?")
    '1. What <em>is</em> R²?'
    """
    html = prose_renderer()(f"# {title}")
    return html.strip().removeprefix("<h2>").removesuffix("</h2>")


def without_folders(code: str) -> str:
    """Code without the folders of any absolute path that was typed into it.

    >>> without_folders('read_table("/home/ayse/pupils.csv")')
    'read_table("…/pupils.csv")'
    """
    return _FOLDERS.sub("…/", code)


def anchor(item: dict[str, Any]) -> str:
    """The id by which a link finds a table or a figure."""
    return f"{item['kind']}-{item['number']}"


def output_html(output: Any) -> str:
    """One output of a cell. It is "" for what the page's head or foot shows, such as a credit."""
    item = item_of(output)
    kind = item.get("kind")
    if kind is None:
        return _plain_output_html(output)
    if kind == "table":
        return _fold_if_asked(item, _table_html(item))
    if kind == "figure":
        image = _image_html("image/png", output["data"]["image/png"], item["alt"])
        caption = f"<figcaption>{markup.caption(item)}</figcaption>"
        html = f'<figure id="{escape(anchor(item))}">{image}{caption}</figure>'
        return _fold_if_asked(item, html)
    if kind in _SENTENCES:
        return markup.paragraph(item["text"], kind)
    if kind == "run" and item["record"].get("reading"):
        return markup.paragraph(item["text"], "note")
    return ""


def _table_html(item: dict[str, Any]) -> str:
    rows = len(item["rows"])
    look = "table"
    table = markup.table(item, most_rows=rows)
    if rows > MOST_ROWS_IN_FULL:
        look = "table long"
        table += f'<p class="note hint">Scroll inside the table for all of its {rows} rows.</p>'
    return f'<div class="{look}" id="{escape(anchor(item))}">{table}</div>'


def _fold_if_asked(item: dict[str, Any], html: str) -> str:
    """A link to a folded item leads inside the fold, which makes a browser open it."""
    if not item.get("folded"):
        return html
    return f'<details class="fold item"><summary>{markup.caption(item)}</summary>{html}</details>'


def _plain_output_html(output: Any) -> str:
    """What a cell shows without `Results`, in the richest form that needs no script."""
    data = output.get("data", {})
    for media_type in ("image/png", "image/jpeg", "image/svg+xml"):
        if media_type in data:
            return _plain_figure_html(media_type, data[media_type])
    prose = data.get("text/markdown") or data.get("text/latex")
    if prose:
        return prose_renderer()(prose)
    if "text/html" in data and "<script" not in data["text/html"]:
        return f'<div class="scroll table" tabindex="0">{data["text/html"]}</div>'
    text = output.get("text") or data.get("text/plain", "")
    if not text or output.get("name") == "stderr":
        return ""
    if data and _PLOT_OBJECT.fullmatch(text):
        return ""
    return f"<pre>{escape(text)}</pre>"


def _plain_figure_html(media_type: str, content: str) -> str:
    if media_type == "image/svg+xml":  # a notebook holds the other pictures in base 64 already
        content = b64encode(content.encode()).decode()
    image = _image_html(media_type, content, "A figure that the code above it draws")
    return f"<figure>{image}</figure>"


def _image_html(media_type: str, base64_content: str, alt: str) -> str:
    source = f"data:{media_type};base64,{escape(base64_content.strip())}"
    return f'<img src="{source}" alt="{escape(alt)}">'
