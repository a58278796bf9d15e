"""Every table in one Word document, in APA style."""

import io
import re
from typing import Any

from docx import Document
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt

from pisalab.markup import legal

PAGE = (Cm(21), Cm(29.7))
MARGIN = Cm(2.5)
CHARACTER = Pt(4.3)  # the mean width of one at 9 points
_SYMBOLS = re.compile(r"((?<![\w'’-])(?:n|p|r|z|D|W|R|SD|SE)(?![A-Za-z'’-]))")


def write(tables: list[dict[str, Any]], warnings: list[str]) -> bytes:
    document = Document()
    document.core_properties.author, document.core_properties.comments = "pisalab", ""
    style = document.styles["Normal"]
    style.font.name, style.font.size = "Times New Roman", Pt(11)
    style.paragraph_format.space_after = Pt(0)
    cells = document.styles.add_style("Table text", style.type)
    cells.base_style, cells.font.size = style, Pt(9)
    cells.paragraph_format.space_before = cells.paragraph_format.space_after = Pt(2)
    _lay_out(document.sections[0], wide=False)
    document.sections[0].header.paragraphs[0].text = " ".join(warnings)
    for table in tables:
        widths = _widths(table)
        wide = sum(widths) > PAGE[0] - 2 * MARGIN
        if wide != (document.sections[-1].orientation == WD_ORIENT.LANDSCAPE):
            _lay_out(document.add_section() if document.tables else document.sections[0], wide)
        _add(
            document,
            table,
            [int(width * (PAGE[wide] - 2 * MARGIN) / sum(widths)) for width in widths],
        )
    document.save(file := io.BytesIO())
    return file.getvalue()


def _lay_out(section: Any, wide: bool) -> None:
    section.orientation = WD_ORIENT.LANDSCAPE if wide else WD_ORIENT.PORTRAIT
    section.page_width, section.page_height = PAGE[::-1] if wide else PAGE
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = MARGIN


def _widths(table: dict[str, Any]) -> list[int]:
    """What each column needs: a number must not break, whereas text and headings may wrap."""
    widths = []
    for heading, numeric, *cells in zip(table["header"], table["numeric"], *table["rows"]):
        longest = max(map(len, cells))
        length = max(
            0.9 * longest if numeric else min(longest, 22 + longest / 8),
            *(1.3 * len(word) for word in re.split("[ –-]", heading)),
            1,
        )
        widths.append(int(length * CHARACTER + Cm(0.42)))
    return widths


def _add(document: Any, table: dict[str, Any], widths: list[int]) -> None:
    number, title = document.add_paragraph(), document.add_paragraph()
    number.add_run(f"Table {table['number']}").bold = True
    title.add_run(legal(table["caption"])).italic = True
    number.paragraph_format.space_before, title.paragraph_format.space_after = Pt(22), Pt(6)
    number.paragraph_format.keep_with_next = title.paragraph_format.keep_with_next = True
    grid = document.add_table(0, len(widths))
    grid.autofit = False
    for column, width in zip(grid.columns, widths):
        column.width = width
    rows = [table["header"], *table["rows"]]
    for i, texts in enumerate(rows):
        row, rules = (
            grid.add_row(),
            ["top", "bottom"] if i == 0 else ["bottom"] if i == len(rows) - 1 else [],
        )
        for cell, text, numeric in zip(row.cells, texts, table["numeric"]):
            paragraph = cell.paragraphs[0]
            paragraph.style = "Table text"
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if numeric else WD_ALIGN_PARAGRAPH.LEFT
            paragraph.paragraph_format.keep_with_next = len(rows) < 30 and (
                i < len(rows) - 1 or bool(table["note"])
            )
            _write(paragraph, text, symbols=i == 0)
            _rule(cell, rules)
    grid.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # repeated on each page
    if table["note"]:
        note = document.add_paragraph(style="Table text")
        note.add_run("Note. ").italic = True
        _write(note, table["note"], symbols=True)


def _write(paragraph: Any, text: str, symbols: bool) -> None:
    """APA sets the symbols of statistics in italics."""
    for i, part in enumerate(_SYMBOLS.split(legal(text)) if symbols else [legal(text)]):
        paragraph.add_run(part).italic = i % 2 == 1 or None


def _rule(cell: Any, edges: list[str]) -> None:
    if edges:
        borders = OxmlElement("w:tcBorders")
        borders.extend(
            OxmlElement(f"w:{edge}", {qn("w:val"): "single", qn("w:sz"): "6"}) for edge in edges
        )
        cell._tc.get_or_add_tcPr().append(borders)
