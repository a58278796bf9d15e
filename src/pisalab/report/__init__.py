"""From executed notebooks to the HTML report, the Word tables and the Excel workbook."""

import base64
import hashlib
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

from pisalab.display import present
from pisalab.report.chapters import Chapter
from pisalab.report.tables import csv_of, pack
from pisalab.report.verdicts import claims_table


def run_record(notebooks: Mapping[str, dict], skipped: Mapping[str, str]) -> dict[str, Any]:
    """What it takes to run this again, from each notebook's own record."""
    parameters = {stem: record.get("parameters", {}) for stem, record in notebooks.items()}
    checksums: dict[str, str] = {}
    for stem, record in notebooks.items():
        for file, digest in record.get("checksums", {}).items():
            is_other = checksums.get(file, digest) != digest
            checksums[f"{file} in {stem}" if is_other else file] = digest
    flags = ("quick", "synthetic", "own_data")
    return {
        "date": date.today().isoformat(),
        **{flag: any(record.get(flag) for record in notebooks.values()) for flag in flags},
        "parameters": parameters,
        "seeds": {stem: values["seed"] for stem, values in parameters.items() if "seed" in values},
        "samples": [*dict.fromkeys(filter(None, (r.get("sample") for r in notebooks.values())))],
        "skipped": dict(skipped),
        "checksums": checksums,
        "reading": {stem: r["reading"] for stem, r in notebooks.items() if r.get("reading")},
        "versions": {k: v for r in notebooks.values() for k, v in r.get("versions", {}).items()},
    }


def publish(chapters: list[Chapter], record: dict[str, Any], folder: Path) -> dict[str, bytes]:
    """``report.html``, ``tables.docx``, ``tables.xlsx`` and the CSV files, by their paths.

    Word takes the figures for print from the ``folder``, if they are there.
    """
    from pisalab.report import excel, page, word  # half a second that only the last cell needs

    tables = [item for chapter in chapters for item in chapter.items("table", "data")]
    claims, warnings = claims_table(tables), page.said(chapters, "warning")
    saved = pack("claims", claims.assign(synthetic=record["synthetic"]))
    judged = claims[claims.judged]
    if len(judged):
        headings = {"reproduced": "By the authors' method", "holds": "By the sound method"}
        about = {"kind": "table", "number": "1", "caption": "Verdicts on the published claims"}
        shown = present(judged[["id", "claim", *headings]], headings, {})
        tables.insert(0, saved | about | {"note": ""} | shown)
    figures = [(item, _image(item, png, folder)) for c in chapters for item, png in c.figures()]
    printed = [table for table in tables if table["kind"] == "table"]
    return {
        "report.html": page.render(chapters, judged, record).encode(),
        "tables.docx": word.write(
            [*record["samples"], *page.said(chapters, "methods")], printed, figures, warnings
        ),
        "tables.xlsx": excel.write(tables, warnings),
    } | {f"tables/{t['name']}.csv": csv_of(t) for t in [*tables, saved] if "csv" in t}


def _image(figure: dict[str, Any], screen: str, folder: Path) -> bytes:
    name = f"figures/{figure['name']}.png"
    content = (folder / name).read_bytes() if (folder / name).is_file() else b""
    own = hashlib.sha256(content).hexdigest() == figure.get("files", {}).get(name)
    return content if own else base64.b64decode(screen)
