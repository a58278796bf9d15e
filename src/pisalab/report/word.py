"""The methods paragraphs, the tables and the figures in one Word document, in APA style."""

import io
import re
from collections.abc import Sequence
from typing import Any

from docx import Document
from docx.enum.section import WD_ORIENT
from docx.shared import Cm, Length, Pt

from pisalab.markup import legal
from pisalab.report import word_xml

# An A4 page.
SHORT_SIDE = Cm(21)
LONG_SIDE = Cm(29.7)
MARGIN = Cm(2.5)
PORTRAIT_WIDTH = SHORT_SIDE - 2 * MARGIN
LANDSCAPE_WIDTH = LONG_SIDE - 2 * MARGIN
TALLEST_FIGURE = Cm(21)

# What a column needs. A character is the mean one at 9 points.
CHARACTER_WIDTH = Pt(4.3)
CELL_PADDING = Cm(0.42)
DIGIT_WIDTH = 0.9  # in characters, since a number's points and spaces are narrow
HEADING_LETTER_WIDTH = 1.3  # in characters, with room for capitals
UNWRAPPED_LENGTH = 22  # characters; longer text wraps
WRAPPED_LINES = 8  # a long text's column widens so that it takes about this many lines at most

FEWEST_COLUMNS_TO_SPLIT = 4
CONTINUED = ", continued"


def write(
    methods: list[str], tables: list[dict], figures: list[tuple[dict, bytes]], warnings: list[str]
) -> bytes:
    """The document. Each figure comes with its PNG, and the warnings stand on top of every page."""
    document = _new_document()
    document.sections[0].header.paragraphs[0].text = legal(" ".join(warnings))
    if methods:
        document.add_paragraph().add_run("Method").bold = True
    for paragraph in methods:
        word_xml.append(document, word_xml.body_paragraph(paragraph))
    for table in tables:
        for part in _split_to_fit(table):
            _add_table(document, part)
    for figure, png in figures:
        _add_figure(document, figure, png)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _new_document() -> Any:
    document = Document()
    document.core_properties.author = "pisalab"
    document.core_properties.comments = ""

    body = document.styles[word_xml.BODY_STYLE]
    body.font.name = "Times New Roman"
    body.font.size = Pt(11)
    body.paragraph_format.space_after = Pt(6)

    cells = document.styles.add_style(word_xml.TABLE_STYLE, body.type)
    cells.base_style = body
    cells.font.size = Pt(9)
    cells.paragraph_format.space_before = Pt(2)
    cells.paragraph_format.space_after = Pt(2)

    _set_page(document.sections[0], landscape=False)
    return document


def _add_table(document: Any, table: dict[str, Any]) -> None:
    """A table as wide as the text, on a page that is turned sideways if it needs that."""
    needed = _column_widths(table)
    landscape = sum(needed) > PORTRAIT_WIDTH
    text_width = LANDSCAPE_WIDTH if landscape else PORTRAIT_WIDTH
    widths = [Length(width * text_width // sum(needed)) for width in needed]
    _turn_page(document, landscape)
    _add_title(document, table)
    word_xml.append(document, word_xml.table(table, widths))
    if table["note"]:
        word_xml.append(document, word_xml.note(table["note"]))


def _add_figure(document: Any, figure: dict[str, Any], png: bytes) -> None:
    _turn_page(document, landscape=False)
    _add_title(document, figure)
    picture = document.add_picture(io.BytesIO(png))
    scale = min(1, PORTRAIT_WIDTH / picture.width, TALLEST_FIGURE / picture.height)
    picture.width = int(picture.width * scale)
    picture.height = int(picture.height * scale)
    picture._inline.docPr.set("descr", legal(figure["alt"]))  # python-docx has no call for this


def _add_title(document: Any, item: dict[str, Any]) -> None:
    """The number in bold, and below it the caption in italics."""
    number = document.add_paragraph()
    number.add_run(f"{item['kind'].capitalize()} {item['number']}").bold = True
    number.paragraph_format.space_before = Pt(22)
    number.paragraph_format.space_after = Pt(0)
    number.paragraph_format.keep_with_next = True

    caption = document.add_paragraph()
    caption.add_run(legal(item["caption"])).italic = True
    caption.paragraph_format.keep_with_next = True


def _turn_page(document: Any, landscape: bool) -> None:
    """Go on upright or sideways. A change starts a new page, unless the document is empty."""
    section = document.sections[-1]
    is_landscape = section.orientation == WD_ORIENT.LANDSCAPE
    if is_landscape == landscape:
        return
    if document.paragraphs:
        section = document.add_section()
    _set_page(section, landscape)


def _set_page(section: Any, landscape: bool) -> None:
    if landscape:
        section.orientation = WD_ORIENT.LANDSCAPE
        section.page_width = LONG_SIDE
        section.page_height = SHORT_SIDE
    else:
        section.orientation = WD_ORIENT.PORTRAIT
        section.page_width = SHORT_SIDE
        section.page_height = LONG_SIDE
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = MARGIN


def _column_widths(table: dict[str, Any]) -> list[int]:
    """What each column needs: a number must not break, whereas text and headings may wrap."""
    widths = []
    for column, heading in enumerate(table["header"]):
        longest_cell = max(len(row[column]) for row in table["rows"])
        if table["numeric"][column]:
            for_cells = DIGIT_WIDTH * longest_cell
        else:
            for_cells = min(longest_cell, UNWRAPPED_LENGTH + longest_cell / WRAPPED_LINES)
        longest_word = max(len(word) for word in re.split("[ –-]", heading))
        for_heading = HEADING_LETTER_WIDTH * longest_word
        characters = max(for_cells, for_heading, 1)
        widths.append(int(characters * CHARACTER_WIDTH + CELL_PADDING))
    return widths


def _split_to_fit(table: dict[str, Any]) -> list[dict[str, Any]]:
    """A table that is too wide even sideways goes on in another, with its first column repeated."""
    column_count = len(table["header"])
    if sum(_column_widths(table)) <= LANDSCAPE_WIDTH or column_count < FEWEST_COLUMNS_TO_SPLIT:
        return [table]
    half = (column_count + 1) // 2
    left = _with_columns(table, range(half))
    left["note"] = ""
    right = _with_columns(table, [0, *range(half, column_count)])
    right["caption"] = table["caption"].removesuffix(CONTINUED) + CONTINUED
    return _split_to_fit(left) + _split_to_fit(right)


def _with_columns(table: dict[str, Any], columns: Sequence[int]) -> dict[str, Any]:
    def select(cells: list) -> list:
        return [cells[column] for column in columns]

    return table | {
        "header": select(table["header"]),
        "numeric": select(table["numeric"]),
        "rows": [select(row) for row in table["rows"]],
    }
