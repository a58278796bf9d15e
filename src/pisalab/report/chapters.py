"""An executed notebook as a chapter of the report.

Each output of `pisalab.results.Results` carries an *item* as metadata: a dictionary with its
``kind``, such as table, figure or finding, and with all that the report needs to show it.
"""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pisalab.errors import InputError
from pisalab.report.tables import compress, csv_path

#: What a table, a figure or another saved file may be called.
NAME = re.compile(r"\w[\w .-]{0,79}")
SIGNATURE_LENGTH = 12


class Chapter(NamedTuple):
    """A notebook's file name without its ending, its title, and the cells that the report shows."""

    stem: str
    title: str
    cells: list[Any]

    def items(self, *kinds: str) -> list[dict[str, Any]]:
        """The chapter's items of these kinds, in order."""
        return items_in(self.cells, *kinds)

    @property
    def record(self) -> dict[str, Any]:
        """The parameters, data and software that it was run with."""
        return _record_in(self.cells)

    def figures(self) -> list[tuple[dict[str, Any], str]]:
        """Each figure with its picture for the screen, a PNG in base 64."""
        figures = []
        for output in _outputs(self.cells):
            item = item_of(output)
            if item.get("kind") == "figure":
                figures.append((item, output["data"]["image/png"]))
        return figures

    def find(self, name: str) -> dict[str, Any]:
        """The figure or else the table of this name, or an empty item."""
        for item in self.items("figure") + self.items("table"):
            if item["name"] == name:
                return item
        return {}

    def files(self) -> dict[str, str]:
        """What it saved beside its tables, with each file's SHA-256 if that was noted."""
        digests = {}
        for figure in self.items("figure"):
            digests[f"figures/{figure['name']}.png"] = ""
            digests[f"figures/{figure['name']}.svg"] = ""
        for item in self.items("figure", "note"):
            digests.update(item.get("files", {}))
        return {path: digest for path, digest in digests.items() if _is_safe_path(path)}


def item_of(output: Any) -> dict[str, Any]:
    """The item that an output carries, which is empty if `Results` did not make that output."""
    metadata = output.get("metadata") or {}
    return metadata.get("pisalab", {})


def items_in(cells: Iterable[Any], *kinds: str) -> list[dict[str, Any]]:
    """The items of these kinds that the cells have shown, in order."""
    items = [item_of(output) for output in _outputs(cells)]
    return [item for item in items if item.get("kind") in kinds]


def distinct_texts(chapters: Iterable[Chapter], kind: str) -> list[str]:
    """The sentences of one kind, each once."""
    texts = []
    for part in chapters:
        texts += [item["text"] for item in part.items(kind)]
    return list(dict.fromkeys(texts))


def chapter(stem: str, cells: Sequence[Any]) -> Chapter:
    """The cells less the title and any section whose code had nothing to show for these data.

    Prose that is tagged ``paper`` stays only on the paper's data, and ``pisa`` only on PISA's.
    """
    hidden_tags = _hidden_tags(_record_in(cells))
    opening, *others = sections(cell for cell in cells if _is_shown(cell, hidden_tags))
    kept = list(opening)
    for section in others:
        if not _is_silent(section):
            kept += section
    if not kept or not _starts_with(kept[0], "# "):
        return Chapter(stem, stem, kept)
    title, first_cell = split_heading(kept[0])
    return Chapter(stem, title, [first_cell, *kept[1:]])


def sections(cells: Iterable[Any]) -> list[list[Any]]:
    """The opening, and then the cells under each ``##`` heading."""
    parts: list[list[Any]] = [[]]
    for cell in cells:
        if _starts_with(cell, "## "):
            parts.append([])
        parts[-1].append(cell)
    return parts


def split_heading(cell: Any) -> tuple[str, dict[str, Any]]:
    r"""The words of the heading that a Markdown cell starts with, and the cell without it.

    >>> split_heading({"source": "## The data\nThey are real."})
    ('The data', {'source': 'They are real.'})
    """
    heading, _, prose = cell["source"].partition("\n")
    _, _, title = heading.partition(" ")
    return title, {**cell, "source": prose}


def read_chapters(paths: Sequence[Path]) -> list[Chapter]:
    """A chapter for each file. Where one notebook was run twice, later names and numbers differ."""
    stems = _UniqueNames("-")
    table_names = _UniqueNames("_")
    numbers = {"table": _UniqueNames("-"), "figure": _UniqueNames("-")}
    chapters = []
    for path in paths:
        current = chapter(stems.take(path.stem), _read_cells(path))
        for item in current.items("table", "data", "figure"):
            kind = "figure" if item["kind"] == "figure" else "table"
            if not NAME.fullmatch(item["name"]):
                raise InputError(f"{path.name}: {item['name']!r} cannot be the name of a {kind}.")
            if kind == "table":
                _restore_rows(item, run_folder=path.resolve().parent.parent)
                item["name"] = table_names.take(item["name"])
            if "number" in item:
                item["number"] = numbers[kind].take(item["number"])
        chapters.append(current)
    return chapters


def signature(source: str) -> str:
    """A digest that changes with a parameters cell's values, and gives none of them away.

    >>> signature("seed = 0  # any number") == signature("seed=0")
    True
    """
    without_spaces_and_comments = re.sub(r"\s+(#[^\n]*)?", "", f"\n{source}")
    return hashlib.sha256(without_spaces_and_comments.encode()).hexdigest()[:SIGNATURE_LENGTH]


class _UniqueNames:
    """Gives a name as it is the first time, and after that with its count, as in ``sweep_2``."""

    def __init__(self, separator: str) -> None:
        self.separator = separator
        self.counts: Counter[str] = Counter()

    def take(self, name: str) -> str:
        """The name, made different from those that were taken before."""
        self.counts[name] += 1
        if self.counts[name] == 1:
            return name
        return f"{name}{self.separator}{self.counts[name]}"


def _restore_rows(table: dict[str, Any], run_folder: Path) -> None:
    """A table whose rows the notebook does not carry takes them from its CSV file, if there is one."""
    file = run_folder / csv_path(table)
    if "csv" not in table and file.is_file():
        table["csv"] = compress(file.read_bytes())


def _read_cells(path: Path) -> list[Any]:
    """The cells of a notebook that has run from top to bottom.

    The file is read as plain JSON, since nbformat takes most of a second to import.
    """
    try:
        cells = json.loads(path.read_bytes())["cells"]
        _join_lines(cells)
        problem = _problem_with_run(cells)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is not a notebook.") from None
    if problem:
        raise InputError(f"{path.name} {problem}. Choose Run All, and save it.")
    return cells


def _join_lines(cells: list[Any]) -> None:
    """A notebook's file may hold any text as a list of its lines."""
    for cell in cells:
        cell["source"] = "".join(cell["source"])
    for output in _outputs(cells):
        if "text" in output:
            output["text"] = "".join(output["text"])
        data = output.get("data", {})
        for media_type, content in data.items():
            if media_type.startswith(("text/", "image/")):
                data[media_type] = "".join(content)


def _problem_with_run(cells: list[Any]) -> str:
    """Why the outputs are not those of one whole run, or "" if they are."""
    code = [cell for cell in cells if cell["cell_type"] == "code" and cell["source"].strip()]
    counts = [cell["execution_count"] for cell in code]
    if not any(counts):
        return "has not been run"
    errors = [output for output in _outputs(code) if output["output_type"] == "error"]
    if errors:
        return f"stopped at an error ({errors[0]['ename']})"
    for run in items_in(code, "run"):  # the item of the cell that read the parameters
        if any(_differs_from_run(cell, run) for cell in code):
            return "holds results from before its parameters were last changed"
    if not all(counts) or counts != sorted(counts):
        return "was not run once from top to bottom"
    return ""


def _differs_from_run(cell: Any, run: dict[str, Any]) -> bool:
    """Whether this is a parameters cell with other values than the run noted, if it noted any."""
    if "parameters" not in _tags(cell) or not run["cell"]:
        return False
    return signature(cell["source"]) != run["cell"]


def _record_in(cells: Iterable[Any]) -> dict[str, Any]:
    runs = items_in(cells, "run")
    return runs[0]["record"] if runs else {}


def _hidden_tags(record: dict[str, Any]) -> set[str]:
    tags = {"parameters", "injected-parameters", "notebook-only"}
    if record.get("own_data"):
        tags.add("paper")
    if not record.get("pisa", True):
        tags.add("pisa")
    return tags


def _is_shown(cell: Any, hidden_tags: set[str]) -> bool:
    if cell["source"].strip() == "show.report()":
        return False
    return bool(cell.get("outputs")) or hidden_tags.isdisjoint(_tags(cell))


def _is_silent(section: list[Any]) -> bool:
    """Whether a section has code, and that code showed no result."""
    code = [cell for cell in section if cell["cell_type"] == "code"]
    kinds = {item_of(output).get("kind") for output in _outputs(code)}
    return bool(code) and kinds <= {"progress", "skip"}


def _is_safe_path(path: str) -> bool:
    """A notebook may come from anyone, and must not name a file outside its run's folder."""
    return all(NAME.fullmatch(part) for part in path.split("/"))


def _starts_with(cell: Any, markdown: str) -> bool:
    return cell["cell_type"] == "markdown" and cell["source"].startswith(markdown)


def _outputs(cells: Iterable[Any]) -> list[Any]:
    return [output for cell in cells for output in cell.get("outputs", ())]


def _tags(cell: Any) -> Sequence[str]:
    return cell["metadata"].get("tags", ())
