"""An executed notebook as a chapter of the report."""

from pathlib import Path
from typing import Any, NamedTuple

import nbformat


class Chapter(NamedTuple):
    stem: str
    title: str
    cells: list[Any]

    def items(self, *kinds: str) -> list[dict[str, Any]]:
        """What `pisalab.results.Results` recorded of these kinds, in order."""
        found = (item_of(output) for cell in self.cells for output in cell.get("outputs", ()))
        return [item for item in found if item.get("kind") in kinds]


def item_of(output: Any) -> dict[str, Any]:
    return output.get("metadata", {}).get("pisalab", {})


def read_chapter(path: Path) -> Chapter:
    """The notebook less its title and any section whose code had nothing to show for these data."""
    sections: list[list[Any]] = [[]]
    for cell in nbformat.read(path, 4).cells:
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            sections.append([])
        if "injected-parameters" not in cell.metadata.get("tags", ()):
            sections[-1].append(cell)
    cells = sections[0] + [
        cell for section in sections[1:] if not _is_silent(section) for cell in section
    ]
    if not (cells and cells[0].cell_type == "markdown" and cells[0].source.startswith("# ")):
        return Chapter(path.stem, path.stem, cells)
    title, _, cells[0].source = cells[0].source.partition("\n")
    return Chapter(path.stem, title.removeprefix("# "), cells)


def _is_silent(section: list[Any]) -> bool:
    code = [cell for cell in section if cell.cell_type == "code"]
    return bool(code) and not any(cell.outputs for cell in code)
