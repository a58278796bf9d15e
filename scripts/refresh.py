"""Copy a full run on the real data into notebooks/ and figures/, and its findings into the README.

Usage: python scripts/refresh.py RUN_FOLDER
"""

import json
import re
import shutil
import sys
import textwrap
from pathlib import Path
from typing import Any

import nbformat

from pisalab.report.chapters import Chapter, item_of, read_chapters
from pisalab.run.declared import analyses_in

ROOT = Path(__file__).parents[1]
LONGEST_TABLE = 30_000  # packed bytes; a longer one would bloat the repository at every refresh
LINE_WIDTH = 100
#: A notebook's title is its question, but notebook 04 also answers one that its title does not ask.
QUESTIONS = {"printed_in_spread": "How well do the published networks predict?"}
ADVICE_HEADING = "What follows for a study of your own:"
FINDINGS = re.compile(r"(?<=<!-- findings -->\n).*?(?=<!-- /findings -->)", re.DOTALL)


def findings(notebooks: Path) -> str:
    """These notebooks' answers, each led by its question, and then their advice, as Markdown."""
    chapters = read_chapters(analyses_in(notebooks))
    lines = []
    for chapter in chapters:
        for answer in chapter.items("answer"):
            question = question_of(answer, chapter)
            lines.append(bullet(f"**{question}** {answer['text']}", chapter.stem))
    lines += ["", ADVICE_HEADING, ""]
    for chapter in chapters:
        for advice in chapter.items("advice"):
            action, _, reason = advice["text"].partition(":")
            lines.append(bullet(f"**{action}:**{reason}", chapter.stem))
    return "\n".join(lines) + "\n"


def question_of(answer: dict[str, Any], chapter: Chapter) -> str:
    """What an answer replies to: its notebook's title without the number, unless it is listed."""
    _, _, title = chapter.title.partition(". ")
    return QUESTIONS.get(answer["see"], title)


def bullet(text: str, stem: str) -> str:
    """One entry of the list, with a link to its notebook."""
    number = stem.partition("_")[0]
    line = f"- {text} ([{number}](notebooks/{stem}.ipynb))"
    return textwrap.fill(line, LINE_WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def is_full_run(run: Path, stems: list[str]) -> bool:
    """Whether a folder holds a run of all these notebooks on the real data, and not a quick one."""
    record = json.loads((run / "run.json").read_bytes())
    on_real_data = set(record["checksums"]) == {"pisa2015-tur", "pisa2018-tur"}
    has_every_notebook = list(record["parameters"]) == stems
    return on_real_data and has_every_notebook and not record["quick"]


def tidy(notebook: Any) -> None:
    """Make a notebook look as after Run All, without its links to the run and its longest tables."""
    notebook.cells = [
        cell
        for cell in notebook.cells
        if "injected-parameters" not in cell.metadata.get("tags", ())
    ]
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for count, cell in enumerate(code, 1):
        cell.execution_count = count
        cell.outputs = [output for output in cell.outputs if item_of(output).get("kind") != "files"]
        for output in cell.outputs:
            item = item_of(output)
            if len(item.get("csv", "")) > LONGEST_TABLE:
                del item["csv"]
            if "execution_count" in output:
                output.execution_count = count


def refresh(run: Path) -> None:
    """Replace the committed outputs, figures and findings by those of the run in this folder."""
    notebooks = ROOT / "notebooks"
    stems = [path.stem for path in analyses_in(notebooks)]
    if not is_full_run(run, stems):
        sys.exit(f"{run} is not a full run of every notebook on pisa2015-tur.")
    for stem in stems:
        notebook = nbformat.read(run / "notebooks" / f"{stem}.ipynb", as_version=4)
        tidy(notebook)
        nbformat.write(notebook, notebooks / f"{stem}.ipynb")

    shutil.rmtree(ROOT / "figures", ignore_errors=True)
    shutil.copytree(run / "figures", ROOT / "figures")

    readme = ROOT / "README.md"
    before, after = FINDINGS.split(readme.read_text("utf-8"))
    readme.write_text(before + findings(notebooks) + after, "utf-8")


if __name__ == "__main__":
    refresh(Path(sys.argv[1]))
