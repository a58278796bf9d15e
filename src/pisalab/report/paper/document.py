"""A manuscript as a Word document, with APA's headings, spacing and page numbers."""

from pathlib import Path
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Inches, Pt, RGBColor

from pisalab.report import word, word_xml
from pisalab.report.pictures import best_picture

TEXT_STYLE = "Body Text"
REFERENCE_STYLE = "Reference"
FONT_SIZE = Pt(11)
LINE_SPACING = 2
INDENT = Inches(0.5)


def write(blocks: list[dict], references: list[str], warnings: list[str], folder: Path) -> bytes:
    """The document of a manuscript's blocks, with the warnings on top of every page."""
    document = word.new_document(warnings)
    _add_styles(document)
    follows_exhibit = False
    for block in blocks:
        if block["kind"] == "table":
            word.add_table(document, block)
        elif block["kind"] == "figure":
            word.add_figure(document, block, best_picture(block, folder))
        else:
            _add_text(document, block, follows_exhibit)
        follows_exhibit = block["kind"] in ("table", "figure")
    if references:
        document.add_heading("References", 1).paragraph_format.page_break_before = True
    for entry in references:
        paragraph = document.add_paragraph(style=REFERENCE_STYLE)
        for position, part in enumerate(entry.split("*")):
            paragraph.add_run(part).italic = position % 2 == 1  # upright and italic in turn
    return word.content_of(document)


def _add_text(document: Any, block: dict[str, Any], follows_exhibit: bool) -> None:
    word.turn_page(document, landscape=False)
    if block["kind"] == "heading":
        document.add_heading(block["text"], block["level"])
    else:
        style = document.styles[TEXT_STYLE].style_id
        word_xml.append(document, word_xml.body_paragraph(block["text"], style))
    if follows_exhibit:
        document.paragraphs[-1].paragraph_format.space_before = word.SPACE_AROUND_EXHIBIT


def _add_styles(document: Any) -> None:
    """Word's own styles in APA's look, so that its navigation pane and contents find the headings."""
    styles = document.styles
    normal = styles[word_xml.BODY_STYLE]
    styles.add_style(REFERENCE_STYLE, normal.type).base_style = normal
    for name in (TEXT_STYLE, REFERENCE_STYLE, "Heading 1", "Heading 2"):
        style = styles[name]
        style.element.get_or_add_rPr().clear()  # of the theme's font, which would win
        style.font.size = FONT_SIZE
        style.font.color.rgb = RGBColor(0, 0, 0)
        style.font.bold = name.startswith("Heading")
        style.paragraph_format.line_spacing = LINE_SPACING
        style.paragraph_format.space_before = Pt(0)
        style.paragraph_format.space_after = Pt(0)
    styles["Heading 1"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    styles[TEXT_STYLE].paragraph_format.first_line_indent = INDENT
    styles[REFERENCE_STYLE].paragraph_format.left_indent = INDENT
    styles[REFERENCE_STYLE].paragraph_format.first_line_indent = -INDENT
