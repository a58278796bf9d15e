"""The methods paragraphs, the tables and the figures in one Word document, in APA style."""

import io
import re
from collections.abc import Sequence
from html import escape
from typing import Any

from docx import Document
from docx.enum.section import WD_ORIENT
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Length, Pt

from pisalab.markup import legal

PAGE = (Cm(21), Cm(29.7))
MARGIN = Cm(2.5)
CHARACTER = Pt(4.3)  # the mean width of one at 9 points
CONTINUED = ", continued"
_SYMBOLS = re.compile(r"((?<![\w'’-])(?:n|p|r|t|z|B|D|W|R|SD|SE)(?![A-Za-z'’-]))")


def write(
    methods: list[str], tables: list[dict], figures: list[tuple[dict, bytes]], warnings: list[str]
) -> bytes:
    document = Document()
    document.core_properties.author, document.core_properties.comments = "pisalab", ""
    style = document.styles["Normal"]
    style.font.name, style.font.size = "Times New Roman", Pt(11)
    style.paragraph_format.space_after = Pt(6)
    cells = document.styles.add_style("TableText", style.type)
    cells.base_style, cells.font.size = style, Pt(9)
    cells.paragraph_format.space_before = cells.paragraph_format.space_after = Pt(2)
    _lay_out(document.sections[0], wide=False)
    document.sections[0].header.paragraphs[0].text = " ".join(warnings)
    if methods:
        document.add_paragraph().add_run("Method").bold = True
    for paragraph in methods:
        _append(document, _paragraph(_runs(paragraph), ""))
    for table in (block for whole in tables for block in _blocks(whole)):
        widths = _widths(table)
        room = _turn(document, wide=sum(widths) > PAGE[0] - 2 * MARGIN)
        _title(document, table)
        _append(document, _table(table, [Length(width * room // sum(widths)) for width in widths]))
        if table["note"]:
            _append(document, _paragraph(_run("Note. ", True) + _runs(table["note"])))
    for figure, png in figures:
        room = _turn(document, wide=False)
        _title(document, figure)
        picture = document.add_picture(io.BytesIO(png))
        shrink = min(1, room / picture.width, Cm(21) / picture.height)
        picture.width, picture.height = int(picture.width * shrink), int(picture.height * shrink)
        picture._inline.docPr.set("descr", legal(figure["alt"]))
    document.save(file := io.BytesIO())
    return file.getvalue()


def _turn(document: Any, wide: bool) -> int:
    """Go on upright or sideways, and return the width between the margins."""
    if wide != (document.sections[-1].orientation == WD_ORIENT.LANDSCAPE):
        _lay_out(document.add_section() if document.paragraphs else document.sections[0], wide)
    return PAGE[wide] - 2 * MARGIN


def _lay_out(section: Any, wide: bool) -> None:
    section.orientation = WD_ORIENT.LANDSCAPE if wide else WD_ORIENT.PORTRAIT
    section.page_width, section.page_height = PAGE[::-1] if wide else PAGE
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = MARGIN


def _widths(table: dict[str, Any]) -> list[int]:
    """What each column needs: a number must not break, whereas text and headings may wrap."""
    widths = []
    for heading, numeric, *cells in zip(table["header"], table["numeric"], *table["rows"]):
        longest = max(map(len, cells))
        body = 0.9 * longest if numeric else min(longest, 22 + longest / 8)
        length = max(body, *(1.3 * len(word) for word in re.split("[ –-]", heading)), 1)
        widths.append(int(length * CHARACTER + Cm(0.42)))
    return widths


def _blocks(table: dict[str, Any]) -> list[dict[str, Any]]:
    """A table that is too wide even sideways goes on in another, with its first column repeated."""
    widths, count = _widths(table), len(table["header"])
    if sum(widths) <= PAGE[1] - 2 * MARGIN or count < 4:
        return [table]

    def block(columns: Sequence[int], **changes: str) -> dict[str, Any]:
        lines = [table["header"], table["numeric"], *table["rows"]]
        header, numeric, *rows = ([line[i] for i in columns] for line in lines)
        return table | {"header": header, "numeric": numeric, "rows": rows} | changes

    half, caption = (count + 1) // 2, f"{table['caption'].removesuffix(CONTINUED)}{CONTINUED}"
    left, right = block(range(half), note=""), block([0, *range(half, count)], caption=caption)
    return [*_blocks(left), *_blocks(right)]


def _title(document: Any, item: dict[str, Any]) -> None:
    number, title = document.add_paragraph(), document.add_paragraph()
    number.add_run(f"{item['kind'].capitalize()} {item['number']}").bold = True
    title.add_run(legal(item["caption"])).italic = True
    number.paragraph_format.space_before, number.paragraph_format.space_after = Pt(22), Pt(0)
    number.paragraph_format.keep_with_next = title.paragraph_format.keep_with_next = True


def _append(document: Any, xml: str) -> None:
    """Tables are written as XML, since python-docx's own calls take a millisecond for each cell."""
    # Unless the element declares its own namespace, lxml takes quadratic time to move it.
    element = parse_xml(xml.replace(">", f" {nsdecls('w')}>", 1))
    document.element.body.sectPr.addprevious(element)


def _table(table: dict[str, Any], widths: list[Length]) -> str:
    def row(i: int, texts: list[str]) -> str:
        last = i == len(table["rows"])
        edges = ["top", "bottom"] if i == 0 else ["bottom"] * last
        rules = "".join(f'<w:{edge} w:val="single" w:sz="6"/>' for edge in edges)
        keep = "<w:keepNext/>" * (len(table["rows"]) < 30 and (not last or bool(table["note"])))
        cells = ""
        for text, numeric, width in zip(texts, table["numeric"], widths):
            side = f'<w:jc w:val="{"right" if numeric else "left"}"/>'
            look = f'<w:tcW w:w="{width.twips}" w:type="dxa"/><w:tcBorders>{rules}</w:tcBorders>'
            content = _paragraph(_run(text) if i else _runs(text), layout=keep + side)
            cells += f"<w:tc><w:tcPr>{look}</w:tcPr>{content}</w:tc>"
        return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * (i == 0)}</w:trPr>{cells}</w:tr>"

    grid = "".join(f'<w:gridCol w:w="{width.twips}"/>' for width in widths)
    rows = "".join(row(i, texts) for i, texts in enumerate([table["header"], *table["rows"]]))
    fixed = '<w:tblPr><w:tblW w:w="0" w:type="auto"/><w:tblLayout w:type="fixed"/></w:tblPr>'
    return f"<w:tbl>{fixed}<w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl>"


def _paragraph(runs: str, style: str = "TableText", layout: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style or "Normal"}"/>{layout}</w:pPr>{runs}</w:p>'


def _runs(text: str) -> str:
    """APA sets the symbols of statistics in italics."""
    return "".join(_run(part, i % 2 == 1) for i, part in enumerate(_SYMBOLS.split(text)))


def _run(text: str, italic: bool = False) -> str:
    look = "<w:rPr><w:i/></w:rPr>" * italic
    return f'<w:r>{look}<w:t xml:space="preserve">{escape(legal(text))}</w:t></w:r>'
