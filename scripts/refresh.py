"""Copy a full run on the real data into notebooks/ and figures/, and its findings into the README."""

import json
import re
import shutil
import sys
import textwrap
from pathlib import Path

import nbformat

from pisalab.report.chapters import item_of, read_chapters

ROOT = Path(__file__).parents[1]
LONGEST_TABLE = 30_000  # packed bytes; a longer one would bloat the repository at every refresh
FINDINGS = re.compile(r"(?<=<!-- findings -->\n).*?(?=<!-- /findings -->)", re.DOTALL)


def findings(notebooks: Path) -> str:
    """The answers and the advice that these notebooks' outputs give, as a Markdown list."""
    chapters, lines = read_chapters(sorted(notebooks.glob("*.ipynb"))), []
    for kind in ("answer", "advice"):
        for stem, text in [(c.stem, item["text"]) for c in chapters for item in c.items(kind)]:
            lead, _, reason = text.partition(":")
            text = f"**{lead}:**{reason}" if kind == "advice" else text
            line = f"- {text} ([{stem[:2]}](notebooks/{stem}.ipynb))"
            lines.append(textwrap.fill(line, 100, subsequent_indent="  ", break_on_hyphens=False))
    return "\n".join(lines) + "\n"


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
            cell.outputs = [o for o in cell.outputs if item_of(o).get("kind") != "files"]
            for output in cell.outputs:
                if len(item_of(output).get("csv", "")) > LONGEST_TABLE:
                    del item_of(output)["csv"]
                if "execution_count" in output:
                    output.execution_count = count
        nbformat.write(notebook, ROOT / "notebooks" / f"{stem}.ipynb")
    shutil.rmtree(ROOT / "figures", ignore_errors=True)
    shutil.copytree(run / "figures", ROOT / "figures")
    readme = ROOT / "README.md"
    readme.write_text(
        FINDINGS.sub(lambda _: findings(ROOT / "notebooks"), readme.read_text("utf-8")), "utf-8"
    )


if __name__ == "__main__":
    refresh(Path(sys.argv[1]))
