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
SPACE_AROUND_EXHIBIT = Pt(16)

# What a column needs. A character is the mean one at 9 points.
CHARACTER_WIDTH = Pt(4.3)
CELL_PADDING = Cm(0.42)
DIGIT_WIDTH = 0.9  # in characters, since a number's points and spaces are narrow
HEADING_LETTER_WIDTH = 1.3  # in characters, with room for capitals
UNWRAPPED_LENGTH = 22  # characters; longer text wraps
WRAPPED_LINES = 8  # a long text's column widens so that it takes about this many lines at most
WIDER_FONT = 1.3  # how much wider the font is on a computer without Times
NARROWEST_TEXT = 0.5  # the share of its width that a column of text keeps

FEWEST_COLUMNS_TO_SPLIT = 4
CONTINUED = ", continued"


def write(
    methods: list[str], tables: list[dict], figures: list[tuple[dict, bytes]], warnings: list[str]
) -> bytes:
    """The document. Each figure comes with its PNG, and the warnings stand on top of every page."""
    document = new_document(warnings)
    if methods:
        document.add_paragraph().add_run("Method").bold = True
    for paragraph in methods:
        word_xml.append(document, word_xml.body_paragraph(paragraph))
    for table in tables:
        add_table(document, table)
    for figure, png in figures:
        add_figure(document, figure, png)
    return content_of(document)


def content_of(document: Any) -> bytes:
    """The document as a file."""
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def new_document(warnings: list[str]) -> Any:
    """An empty document, with the warnings and the page's number on top of every page."""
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
    header = document.sections[0].header
    header.paragraphs[0].text = legal(" ".join(warnings))
    word_xml.add_page_number(header.add_paragraph())
    return document


def add_table(document: Any, table: dict[str, Any]) -> None:
    """A table under its number and caption, in several parts if it is too wide for one."""
    for part in _split_to_fit(table):
        _add_part(document, part)


def _add_part(document: Any, table: dict[str, Any]) -> None:
    """A table as wide as the text, on a page that is turned sideways if it needs that."""
    landscape = sum(_column_widths(table)) > PORTRAIT_WIDTH
    text_width = LANDSCAPE_WIDTH if landscape else PORTRAIT_WIDTH
    widths = _shared_out(text_width, table)
    turn_page(document, landscape)
    _add_title(document, table)
    word_xml.append(document, word_xml.table(table, widths))
    if table["note"]:
        word_xml.append(document, word_xml.note(table["note"]))


def add_figure(document: Any, figure: dict[str, Any], png: bytes) -> None:
    """A figure under its number and caption, and above its note if it has one."""
    turn_page(document, landscape=False)
    _add_title(document, figure)
    picture = document.add_picture(io.BytesIO(png))
    scale = min(1, PORTRAIT_WIDTH / picture.width, TALLEST_FIGURE / picture.height)
    picture.width = int(picture.width * scale)
    picture.height = int(picture.height * scale)
    picture._inline.docPr.set("descr", legal(figure["alt"]))  # python-docx has no call for this
    if figure.get("note"):
        document.paragraphs[-1].paragraph_format.keep_with_next = True
        word_xml.append(document, word_xml.note(figure["note"]))


def _add_title(document: Any, item: dict[str, Any]) -> None:
    """The number in bold, and below it the caption in italics."""
    number = document.add_paragraph()
    number.add_run(f"{item['kind'].capitalize()} {item['number']}").bold = True
    number.paragraph_format.space_before = SPACE_AROUND_EXHIBIT
    number.paragraph_format.space_after = Pt(0)
    number.paragraph_format.keep_with_next = True

    caption = document.add_paragraph()
    caption.add_run(legal(item["caption"])).italic = True
    caption.paragraph_format.keep_with_next = True


def turn_page(document: Any, landscape: bool) -> None:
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


def _shared_out(text_width: int, table: dict[str, Any]) -> list[Length]:
    """The columns' widths. Text gives way, so that numbers stay whole in a wider font too."""
    needed = _column_widths(table)
    for_numbers = 0
    for_text = 0
    least_text_scale = NARROWEST_TEXT
    for column, width in enumerate(needed):
        if table["numeric"][column]:
            for_numbers += width
        else:
            for_text += width
            least_text_scale = max(least_text_scale, _longest_word_width(table, column) / width)

    number_scale = text_width / sum(needed)
    text_scale = number_scale
    if for_numbers and for_text:
        room = (text_width - least_text_scale * for_text) / for_numbers
        number_scale = max(number_scale, min(room, WIDER_FONT))
        text_scale = (text_width - number_scale * for_numbers) / for_text
    widths = []
    for width, is_numeric in zip(needed, table["numeric"]):
        scale = number_scale if is_numeric else text_scale
        widths.append(Length(int(width * scale)))
    return widths


def _longest_word_width(table: dict[str, Any], column: int) -> float:
    words = " ".join(row[column] for row in table["rows"]).split()
    characters = max(map(len, words), default=0)
    return characters * CHARACTER_WIDTH * WIDER_FONT + CELL_PADDING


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
