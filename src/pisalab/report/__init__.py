"""From executed notebooks to the HTML report, the Word tables and the Excel workbook."""

from pathlib import Path
from typing import Any

from pisalab.display import present
from pisalab.report import excel, page, word
from pisalab.report.chapters import read_chapter
from pisalab.report.verdicts import claims_table


def publish(folder: Path, record: dict[str, Any]) -> None:
    """Write ``report.html``, ``tables.docx``, ``tables.xlsx`` and ``tables/claims.csv``."""
    chapters = [
        read_chapter(folder / "notebooks" / f"{stem}.ipynb") for stem in record["parameters"]
    ]
    claims = claims_table(folder / "tables").assign(synthetic=record["synthetic"])
    (folder / "tables").mkdir(exist_ok=True)
    claims.to_csv(folder / "tables" / "claims.csv", index=False)
    tables = [item for chapter in chapters for item in chapter.items("table", "data")]
    if claims.judged.any():
        shown = claims[["id", "claim", "reproduced", "holds"]]
        headings = {
            "reproduced": "By the authors' method",
            "holds": "By the sound method",
        }
        about = {
            "kind": "table",
            "name": "claims",
            "number": "1",
            "caption": "Verdicts on the published claims",
            "note": "",
            "texts": [],
        }
        tables.insert(0, about | present(shown, headings, {}))
    (folder / "report.html").write_text(page.render(chapters, claims, record), encoding="utf-8")
    word.write(
        folder / "tables.docx",
        [table for table in tables if table["kind"] == "table"],
        page.warnings(record),
    )
    excel.write(folder / "tables.xlsx", tables, folder / "tables", page.warnings(record))
