"""The whole paper: its Method, its Results and its references."""

from pathlib import Path

from pisalab.report.chapters import Chapter
from pisalab.report.paper import document
from pisalab.report.paper.manuscript import Manuscript
from pisalab.report.paper.method import add_method
from pisalab.report.paper.references import cited_in
from pisalab.report.paper.results import add_results
from pisalab.report.paper.study import Study


def write(chapters: list[Chapter], folder: Path) -> bytes | None:
    """The document, or None if no chapter is about a study. Figures for print lie in ``folder``."""
    study = Study.among(chapters)
    if study is None:
        return None
    manuscript = Manuscript()
    add_method(manuscript, study)
    add_results(manuscript, study)
    references = cited_in(manuscript.text())
    notation = study.notation
    blocks = [notation.item(block) for block in manuscript.blocks]
    return document.write(blocks, references, study.texts("warning"), folder)
