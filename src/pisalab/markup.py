"""HTML for what a notebook shows, with every piece of text escaped."""

from collections.abc import Mapping
from html import escape
from typing import Any

MOST_ROWS = 60


def text(plain: str) -> str:
    """Text that neither a browser nor JupyterLab's formula renderer will interpret."""
    return escape(plain).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def paragraph(plain: str, kind: str) -> str:
    return f'<p class="{kind}">{text(plain)}</p>'


def caption(item: Mapping[str, Any]) -> str:
    return f"<b>{item['kind'].capitalize()} {item['number']}.</b> {text(item['caption'])}"


def table(item: Mapping[str, Any]) -> str:
    sides = ["right" if numeric else "left" for numeric in item["numeric"]]

    def row(cells: list[str], tag: str) -> str:
        parts = (
            f'<{tag} style="text-align:{side}">{text(cell)}</{tag}>'
            for cell, side in zip(cells, sides)
        )
        return f"<tr>{''.join(parts)}</tr>\n"

    body, note = "".join(row(cells, "td") for cells in item["rows"][:MOST_ROWS]), item["note"]
    if len(item["rows"]) > MOST_ROWS:
        note += f" These are the first {MOST_ROWS} of {len(item['rows']):,} rows; the saved tables have all."
    note = f'<p class="note"><i>Note.</i> {text(note)}</p>' if note else ""
    return (
        f'<p class="caption">{caption(item)}</p>\n<div class="scroll" tabindex="0"><table>\n'
        f"<thead>{row(item['header'], 'th')}</thead>\n<tbody>\n{body}</tbody></table></div>{note}"
    )
