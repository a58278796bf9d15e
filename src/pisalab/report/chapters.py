"""An executed notebook as a chapter of the report."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pisalab.errors import InputError
from pisalab.report.tables import packed

#: What a table, a figure or another saved file may be called.
NAME = re.compile(r"\w[\w .-]{0,79}")


class Chapter(NamedTuple):
    stem: str
    title: str
    cells: list[Any]

    def items(self, *kinds: str) -> list[dict[str, Any]]:
        """What `pisalab.results.Results` recorded of these kinds, in order."""
        return [item for cell in self.cells for item in _items(cell) if item.get("kind") in kinds]

    @property
    def record(self) -> dict[str, Any]:
        """The parameters, data and software that it was run with."""
        return next((item["record"] for item in self.items("run")), {})

    def figures(self) -> list[tuple[dict[str, Any], str]]:
        """Each figure with its picture for the screen, a PNG in base 64."""
        outputs = (output for cell in self.cells for output in cell.get("outputs", ()))
        drawn = (output for output in outputs if item_of(output).get("kind") == "figure")
        return [(item_of(output), output["data"]["image/png"]) for output in drawn]

    def find(self, name: str) -> dict[str, Any]:
        """The figure or else the table of this name, or nothing."""
        found = (*self.items("figure"), *self.items("table"))
        return next((item for item in found if item["name"] == name), {})

    def files(self) -> dict[str, str]:
        """What it saved beside its tables, with each file's SHA-256 if that was noted."""
        names = [item["name"] for item in self.items("figure")]
        files = {f"figures/{name}.{kind}": "" for name in names for kind in ("png", "svg")}
        for item in self.items("figure", "note"):
            files |= item.get("files", {})
        return {
            name: sha for name, sha in files.items() if all(map(NAME.fullmatch, name.split("/")))
        }


def item_of(output: Any) -> dict[str, Any]:
    return (output.get("metadata") or {}).get("pisalab", {})


def chapter(stem: str, cells: Sequence[Any]) -> Chapter:
    """The cells less the title and any section whose code had nothing to show for these data.

    Prose that is tagged ``paper`` stays only on the paper's data, and ``pisa`` only on PISA's.
    """
    record = Chapter(stem, "", list(cells)).record
    unfit = {"paper": record.get("own_data"), "pisa": not record.get("pisa", True)}
    tags = ["parameters", "injected-parameters", *filter(unfit.get, unfit)]
    told = (c for c in cells if c.get("outputs") or not any(_has_tag(c, tag) for tag in tags))
    opening, *others = sections(c for c in told if c["source"].strip() != "show.report()")
    kept = opening + [cell for part in others if not _is_silent(part) for cell in part]
    if not (kept and kept[0]["cell_type"] == "markdown" and kept[0]["source"].startswith("# ")):
        return Chapter(stem, stem, kept)
    title, _, rest = kept[0]["source"].partition("\n")
    return Chapter(stem, title.removeprefix("# "), [{**kept[0], "source": rest}, *kept[1:]])


def sections(cells: Iterable[Any]) -> list[list[Any]]:
    """The opening, and then the cells under each ``##`` heading."""
    parts: list[list[Any]] = [[]]
    for cell in cells:
        if cell["cell_type"] == "markdown" and cell["source"].startswith("## "):
            parts.append([])
        parts[-1].append(cell)
    return parts


def read_chapters(paths: Sequence[Path]) -> list[Chapter]:
    """A chapter for each file. Where one notebook was run twice, later names and numbers differ."""
    chapters, seen = [], Counter[tuple]()

    def again(*key: str) -> int:
        seen[key] += 1
        return seen[key] if seen[key] > 1 else 0

    for path in paths:
        found = chapter(f"{path.stem}-{n}" if (n := again(path.stem)) else path.stem, _cells(path))
        for item in found.items("table", "data", "figure"):
            kind, name = "figure" if item["kind"] == "figure" else "table", item["name"]
            if not NAME.fullmatch(name):
                raise InputError(f"{path.name}: {name!r} cannot be the name of a {kind}.")
            saved = path.resolve().parent.parent / "tables" / f"{name}.csv"
            if kind == "table" and "csv" not in item and saved.is_file():  # in a run's folder
                item["csv"] = packed(saved.read_bytes())
            if kind == "table" and (n := again(kind, name)):
                item["name"] = f"{name}_{n}"
            if "number" in item and (n := again(kind, "number", item["number"])):
                item["number"] += f"-{n}"
        chapters.append(found)
    return chapters


def _cells(path: Path) -> list[Any]:
    """The cells of a notebook that has run from top to bottom."""
    import nbformat  # over a second, which a running notebook need not spend

    try:
        cells = nbformat.read(path, 4).cells
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.") from None
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise InputError(f"{path} is not a notebook.") from None
    code = [cell for cell in cells if cell.cell_type == "code" and cell.execution_count]
    errors = [o for cell in code for o in cell.outputs if o.output_type == "error"]
    problem = f"stopped at an error ({errors[0].ename})" if errors else _staleness(code)
    if problem or not code:
        raise InputError(
            f"{path.name} {problem or 'has not been run'}. Choose Run All, and save it."
        )
    return cells


def _staleness(code: list[Any]) -> str:
    for i, cell in enumerate(code):
        for run in (item for item in _items(cell) if item.get("kind") == "run"):
            declared = [c for c in code[:i] if _has_tag(c, "parameters")]
            edited = any(run["cell"] not in ("", signature(c.source)) for c in declared)
            if edited or any(
                c.outputs and c.execution_count < cell.execution_count for c in code[i:]
            ):
                return "holds results from before its parameters were last changed or read"
    return ""


def signature(source: str) -> str:
    """Changes with a parameters cell's values, and tells nothing of them."""
    values = re.sub(r"\s+(#[^\n]*)?", "", f"\n{source}")
    return hashlib.sha256(values.encode()).hexdigest()[:12]


def _items(cell: Any) -> list[dict[str, Any]]:
    return [item_of(output) for output in cell.get("outputs", ())]


def _has_tag(cell: Any, tag: str) -> bool:
    return tag in cell["metadata"].get("tags", ())


def _is_silent(section: list[Any]) -> bool:
    code = [cell for cell in section if cell["cell_type"] == "code"]
    kinds = {item.get("kind") for cell in code for item in _items(cell)}
    return bool(code) and kinds <= {"progress", "skip"}
