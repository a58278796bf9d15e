"""The parts of a notebook's cell as HTML: its prose, its code and its outputs."""

import re
from base64 import b64encode
from html import escape
from typing import Any

import mistune
from latex2mathml.converter import convert

from pisalab import markup
from pisalab.report.chapters import item_of

LOWEST_HEADING = 6
#: The kinds of item that are shown as a paragraph where they stand.
_SENTENCES = ("finding", "headline", "answer", "advice", "caution", "note", "methods")
#: What a plotting call returns, such as ``<Axes: >``.
_PLOT_OBJECT = re.compile(r"\[?<.*>\]?|Text\(.*\)", re.DOTALL)
#: In a quoted absolute path, all that comes before the file's name.
_FOLDERS = re.compile(r"""(?<=["'])(?:/|~|[A-Za-z]:[/\\]|\\\\)[^"'\n]*[/\\](?=[^"'\n])""")


class _ProseRenderer(mistune.HTMLRenderer):
    """Markdown as a part of the report."""

    def heading(self, text: str, level: int, **attributes: Any) -> str:
        """A heading one level down, since the first level is the report's title."""
        return super().heading(text, min(level + 1, LOWEST_HEADING), **attributes)

    def inline_math(self, text: str) -> str:
        """A formula as MathML, which needs no script."""
        return convert(text)

    def block_math(self, text: str) -> str:
        """A formula on a line by itself, which scrolls on a narrow screen."""
        return f'<div class="scroll">{convert(text, display="block")}</div>'


_markdown = mistune.create_markdown(renderer=_ProseRenderer(escape=True), plugins=["table", "math"])


def prose_html(source: str) -> str:
    """Markdown as HTML. Any HTML in it is shown as text."""
    return str(_markdown(source))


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
        html = f'<div class="table" id="{escape(anchor(item))}">{markup.table(item)}</div>'
        return _fold_if_asked(item, html)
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


def _fold_if_asked(item: dict[str, Any], html: str) -> str:
    """A link to a folded item leads inside the fold, which makes a browser open it."""
    if not item.get("folded"):
        return html
    return f'<details class="fold"><summary>{markup.caption(item)}</summary>{html}</details>'


def _plain_output_html(output: Any) -> str:
    """What a cell shows without `Results`, in the richest form that needs no script."""
    data = output.get("data", {})
    for media_type in ("image/png", "image/jpeg", "image/svg+xml"):
        if media_type in data:
            return _plain_figure_html(media_type, data[media_type])
    prose = data.get("text/markdown") or data.get("text/latex")
    if prose:
        return prose_html(prose)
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
