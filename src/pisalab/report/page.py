"""The report as one HTML file that asks the network for nothing."""

from html import escape
from pathlib import Path
from typing import Any

import jinja2
import mistune
import pandas as pd
from latex2mathml.converter import convert

from pisalab import markup
from pisalab.datasets.registry import CREDIT, REGISTRY
from pisalab.report.chapters import Chapter, item_of


class _Prose(mistune.HTMLRenderer):
    """Markdown one heading level down, with formulas as MathML."""

    def heading(self, text: str, level: int, **attributes: Any) -> str:
        return super().heading(text, min(level + 1, 6), **attributes)

    def inline_math(self, text: str) -> str:
        return convert(text)

    def block_math(self, text: str) -> str:
        return f'<div class="scroll">{convert(text, display="block")}</div>'


_prose = mistune.create_markdown(renderer=_Prose(escape=True), plugins=["table", "math"])


def warnings(record: dict[str, Any]) -> list[str]:
    """What no reader of these results may miss."""
    texts = {
        "synthetic": "The students in this run are synthetic. Nothing about them is a result about PISA.",
        "quick": "This is a quick run with few repeats: a check that all works, and no basis for a claim.",
    }
    return [text for key, text in texts.items() if record[key]]


def render(chapters: list[Chapter], claims: pd.DataFrame, record: dict[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pisalab.report", "."), autoescape=True, trim_blocks=True
    )
    environment.filters |= {"prose": _prose, "output": _output}
    anchors = {
        item["name"]: _anchor(item) for chapter in chapters for item in chapter.items("table")
    }
    return environment.get_template("page.html").render(
        chapters=chapters,
        claims=claims.to_dict("records") if claims.judged.any() else [],
        anchors=anchors,
        record=record,
        warnings=warnings(record),
        parameters=_parameters(record),
        checksums={Path(file).name: digest for file, digest in record["checksums"].items()},
        credit=CREDIT if REGISTRY.keys() & record["checksums"].keys() else "",
    )


def _anchor(item: dict[str, Any]) -> str:
    return f"{item['kind']}-{item['number']}"


def _output(output: Any) -> str:
    item, data = item_of(output), output.get("data", {})
    if item.get("kind") in ("caption", "warning"):  # the figure and the page's head hold these
        return ""
    if item.get("kind") == "table":
        return f'<div class="table" id="{_anchor(item)}">{data["text/html"]}</div>'
    if item.get("kind") == "data":
        return markup.paragraph(data["text/plain"], "note")
    if "image/png" in data:
        alt = escape(item.get("alt", "A figure"))
        image = f'<img src="data:image/png;base64,{data["image/png"].strip()}" alt="{alt}">'
        if not item:
            return image
        caption = f"<figcaption>{markup.caption(item)}</figcaption>"
        return f'<figure id="{_anchor(item)}">{image}{caption}</figure>'
    return (
        data["text/html"]
        if item
        else f"<pre>{escape(output.get('text') or data.get('text/plain', ''))}</pre>"
    )


def _parameters(record: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Each value that is not empty, with the notebooks that had it. A path shows its last part only."""
    users: dict[tuple[str, str], list[str]] = {}
    for stem, values in record["parameters"].items():
        for name, value in values.items():
            if value not in ("", None, []):
                text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
                users.setdefault(
                    (name, Path(text).name if name in ("data", "means") else text), []
                ).append(stem.partition("_")[0])
    return sorted((name, value, ", ".join(numbers)) for (name, value), numbers in users.items())
