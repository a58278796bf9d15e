"""Tables and paragraphs in Word's XML, since python-docx's calls take a millisecond for each cell.

In that XML a *run* is a stretch of text in one font.
"""

import re
from html import escape
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Length

from pisalab.markup import legal

BODY_STYLE = "Normal"
TABLE_STYLE = "TableText"
MOST_ROWS_ON_ONE_PAGE = 29  # a longer table may break across pages

_SYMBOL = re.compile(
    r"((?<![\w'’“-])(?:n|p|r|t|z|B|D|M|W|R(?! package)|OR|SD|SE)(?![^\W\d²]|['’”-]))"
)
_RULE_ABOVE = '<w:top w:val="single" w:sz="6"/>'
_RULE_BELOW = '<w:bottom w:val="single" w:sz="6"/>'
_FIXED_WIDTHS = '<w:tblPr><w:tblW w:w="0" w:type="auto"/><w:tblLayout w:type="fixed"/></w:tblPr>'


def append(document: Any, xml: str) -> None:
    """Add a table or a paragraph at the end of a python-docx document."""
    # Unless the element declares its namespace itself, lxml takes quadratic time to move it.
    with_namespace = xml.replace(">", f" {nsdecls('w')}>", 1)
    document.element.body.sectPr.addprevious(parse_xml(with_namespace))


def add_page_number(paragraph: Any) -> None:
    """Put the page's number at the right end of an empty python-docx paragraph."""
    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    field = f'<w:fldSimple {nsdecls("w")} w:instr="PAGE">{_run("1")}</w:fldSimple>'
    paragraph._p.append(parse_xml(field))  # python-docx has no call for a field


def body_paragraph(text: str, style: str = BODY_STYLE) -> str:
    """A paragraph of the running text."""
    return _paragraph(_runs_with_italic_symbols(text), style)


def note(text: str) -> str:
    """The note below a table."""
    return _paragraph(_run("Note. ", italic=True) + _runs_with_italic_symbols(text), TABLE_STYLE)


def table(item: dict[str, Any], widths: list[Length]) -> str:
    """A table with APA's three rules: above and below the header, and below the last row."""
    grid = "".join(f'<w:gridCol w:w="{width.twips}"/>' for width in widths)
    rows = "".join(_row(item, position, widths) for position in range(len(item["rows"]) + 1))
    return f"<w:tbl>{_FIXED_WIDTHS}<w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl>"


def _row(item: dict[str, Any], position: int, widths: list[Length]) -> str:
    """The header at position 0, and after it the rows."""
    is_last = position == len(item["rows"])
    properties = "<w:cantSplit/>"
    if position == 0:
        contents = [_runs_with_italic_symbols(text) for text in item["header"]]
        rules = _RULE_ABOVE + _RULE_BELOW
        properties += "<w:tblHeader/>"  # which is repeated on each page
    else:
        contents = [_run(text) for text in item["rows"][position - 1]]
        rules = _RULE_BELOW if is_last else ""
    stays_on_one_page = len(item["rows"]) <= MOST_ROWS_ON_ONE_PAGE
    more_follows = not is_last or bool(item["note"])
    keep_with_next = stays_on_one_page and more_follows
    cells = ""
    for runs, is_numeric, width in zip(contents, item["numeric"], widths):
        cells += _cell(runs, is_numeric, width, rules, keep_with_next)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{cells}</w:tr>"


def _cell(runs: str, is_numeric: bool, width: Length, rules: str, keep_with_next: bool) -> str:
    side = "right" if is_numeric else "left"
    layout = f'<w:jc w:val="{side}"/>'
    if keep_with_next:
        layout = "<w:keepNext/>" + layout
    properties = f'<w:tcW w:w="{width.twips}" w:type="dxa"/><w:tcBorders>{rules}</w:tcBorders>'
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{_paragraph(runs, TABLE_STYLE, layout)}</w:tc>"


def _paragraph(runs: str, style: str, layout: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{layout}</w:pPr>{runs}</w:p>'


def _runs_with_italic_symbols(text: str) -> str:
    """APA sets the symbols of statistics in italics."""
    runs = ""
    for position, part in enumerate(_SYMBOL.split(text)):
        is_symbol = position % 2 == 1  # the parts are words and symbols in turn
        runs += _run(part, italic=is_symbol)
    return runs


def _run(text: str, italic: bool = False) -> str:
    font = "<w:rPr><w:i/></w:rPr>" if italic else ""
    return f'<w:r>{font}<w:t xml:space="preserve">{escape(legal(text))}</w:t></w:r>'
