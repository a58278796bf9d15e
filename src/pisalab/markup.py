"""HTML for what a notebook shows, with every piece of text escaped."""

import re
from collections.abc import Mapping
from html import escape
from typing import Any

_FORBIDDEN_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
MOST_ROWS = 120  # in a notebook, which is room for every country; the report shows all
VERDICTS = ("Verdict", "Plausible")  # the headings of columns that hold one
# The tints are translucent, so that they suit a dark theme too.
_FINDING = "padding:0.5em 0.9em;border-left:3px solid #0072b2;background-color:rgba(0,114,178,0.09)"
_WARNING = "padding:0.5em 0.9em;border:2px solid #d55e00;background-color:rgba(213,94,0,0.1)"
_LOOKS = {
    "finding": _FINDING,
    "headline": _FINDING,
    "answer": _FINDING,
    "methods": "",
    "advice": _FINDING.replace("#0072b2", "#009e73"),
    "warning": f"{_WARNING};font-weight:600",
    "caution": _WARNING,
    **dict.fromkeys(["note", "run", "data", "skip"], "color:#777;font-size:0.9em"),
}


def legal(plain: str) -> str:
    """Without the characters that XML forbids, and so SVG, Word and Excel."""
    return _FORBIDDEN_IN_XML.sub("", plain)


def text(plain: str) -> str:
    """Text that neither a browser nor JupyterLab's formula renderer will interpret."""
    return escape(legal(plain)).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def paragraph(plain: str, kind: str) -> str:
    """Sentences for the report, whose style sheet knows their kind."""
    return f'<p class="{kind}">{text(plain)}</p>'


def show(bundle: dict[str, str], **item: Any) -> dict[str, Any]:
    """Display an output that carries what it shows as metadata, which is all the report reads."""
    from IPython.display import display  # slow, and not needed for a report

    output = {"data": bundle, "metadata": {"pisalab": item}}
    display(bundle, raw=True, metadata=output["metadata"])
    return output


def box(sentences: str, kind: str) -> str:
    """Sentences in the look of their kind. A notebook has no style sheet to give it."""
    return f'<p style="{_LOOKS[kind]}">{text(sentences)}</p>'


def say(sentences: str, kind: str, **item: Any) -> dict[str, Any]:
    """Display sentences in their `box`."""
    bundle = {"text/html": box(sentences, kind), "text/plain": sentences}
    return show(bundle, kind=kind, text=sentences, **item)


def caption(item: Mapping[str, Any]) -> str:
    """A table's or a figure's caption, after its number if it has one."""
    if "number" not in item:
        return text(item["caption"])
    return f"<b>{item['kind'].capitalize()} {item['number']}.</b> {text(item['caption'])}"


def table(item: Mapping[str, Any], most_rows: int = MOST_ROWS) -> str:
    """A table under its caption and above its note."""
    sides = ["right" if numeric else "left" for numeric in item["numeric"]]
    # The report keeps a verdict in view while the rest of its table scrolls.
    marks = [' class="pinned"' if name in VERDICTS else "" for name in item["header"]]

    def row(cells: list[str], tag: str) -> str:
        parts = (
            f'<{tag}{mark} style="text-align:{side}">{text(cell)}</{tag}>'
            for cell, side, mark in zip(cells, sides, marks)
        )
        return f"<tr>{''.join(parts)}</tr>\n"

    body = "".join(row(cells, "td") for cells in item["rows"][:most_rows])
    note = item["note"]
    if len(item["rows"]) > most_rows:
        note += f" These are the first {most_rows} of {len(item['rows'])} rows; the saved tables have all."
    note = f'<p class="note"><i>Note.</i> {text(note)}</p>' if note else ""
    return (
        f'<p class="caption">{caption(item)}</p>\n<div class="scroll" tabindex="0"><table>\n'
        f"<thead>{row(item['header'], 'th')}</thead>\n<tbody>\n{body}</tbody></table></div>{note}"
    )
