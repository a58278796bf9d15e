"""Copy a full run on the real data into notebooks/ and figures/, and its findings into the README."""

import json
import re
import shutil
import sys
import textwrap
from pathlib import Path

import nbformat

from pisalab.report.chapters import read_chapter

ROOT = Path(__file__).parents[1]
FINDINGS = re.compile(r"(?<=<!-- findings -->\n).*?(?=<!-- /findings -->)", re.DOTALL)


def findings(notebooks: Path) -> str:
    """The advice that these notebooks' outputs give, as a Markdown list."""
    lines = []
    for path in sorted(notebooks.glob("*.ipynb")):
        for item in read_chapter(path).items("advice"):
            lead, _, reason = item["text"].partition(":")
            line = f"- **{lead}:**{reason} ([{path.stem[:2]}](notebooks/{path.name}))"
            lines.append(
                textwrap.fill(line, 100, subsequent_indent="  ", break_on_hyphens=False) + "\n"
            )
    return "".join(lines)


def refresh(run: Path) -> None:
    record = json.loads((run / "run.json").read_bytes())
    stems = sorted(path.stem for path in (ROOT / "notebooks").glob("*.ipynb"))
    if (
        record["quick"]
        or list(record["checksums"]) != ["pisa2015-tur"]
        or list(record["parameters"]) != stems
    ):
        sys.exit(f"{run} is not a full run of every notebook on pisa2015-tur.")
    for stem in stems:
        notebook = nbformat.read(run / "notebooks" / f"{stem}.ipynb", 4)
        notebook.cells = [
            c for c in notebook.cells if "injected-parameters" not in c.metadata.get("tags", ())
        ]
        for count, cell in enumerate((c for c in notebook.cells if c.cell_type == "code"), 1):
            cell.execution_count = count
        nbformat.write(notebook, ROOT / "notebooks" / f"{stem}.ipynb")
    shutil.rmtree(ROOT / "figures", ignore_errors=True)
    shutil.copytree(run / "figures", ROOT / "figures")
    readme = ROOT / "README.md"
    readme.write_text(
        FINDINGS.sub(lambda _: findings(ROOT / "notebooks"), readme.read_text("utf-8")), "utf-8"
    )


if __name__ == "__main__":
    refresh(Path(sys.argv[1]))
