"""From executed notebooks to the HTML report, the Word files and the Excel workbook."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from pisalab.display import present
from pisalab.notation import Notation, notation_of
from pisalab.papers.claims import MEANINGS
from pisalab.report.chapters import Chapter, distinct_texts
from pisalab.report.pictures import best_picture, figures_of
from pisalab.report.plain import plain_items
from pisalab.report.tables import csv_of, csv_path, pack
from pisalab.report.verdicts import claims_table


def run_record(notebooks: Mapping[str, dict], skipped: Mapping[str, str]) -> dict[str, Any]:
    """What it takes to repeat a run, from the record of each of its notebooks."""
    records = notebooks.values()
    parameters = {stem: record.get("parameters", {}) for stem, record in notebooks.items()}
    samples = [record["sample"] for record in records if record.get("sample")]
    reading = {}
    versions = {}
    for stem, record in notebooks.items():
        if record.get("reading"):
            reading[stem] = record["reading"]
        versions.update(record.get("versions", {}))
    return {
        "date": date.today().isoformat(),
        "quick": any(record.get("quick") for record in records),
        "synthetic": any(record.get("synthetic") for record in records),
        "own_data": any(record.get("own_data") for record in records),
        "parameters": parameters,
        "seeds": {stem: values["seed"] for stem, values in parameters.items() if "seed" in values},
        "samples": list(dict.fromkeys(samples)),
        "skipped": dict(skipped),
        "checksums": _checksums(notebooks),
        "reading": reading,
        "versions": versions,
    }


def publish(chapters: list[Chapter], record: dict[str, Any], folder: Path) -> dict[str, bytes]:
    """``report.html``, the Word files, ``tables.xlsx`` and the CSV files, by their paths.

    Word takes the figures for print from the ``folder``, if they are there.
    """
    from pisalab.report import excel, page, word  # half a second that only the last cell needs
    from pisalab.report.paper import whole

    tables = []
    figures = []
    for chapter in chapters:
        tables += chapter.items("table", "data")
        figures += figures_of(chapter)
    figures += _displayed_plainly(chapters, "figure")
    pictured = [(figure, best_picture(figure, folder)) for figure in figures]

    claims = claims_table(tables)
    saved_claims = pack("claims", claims.assign(synthetic=record["synthetic"]))
    judged = _in_notation(claims[claims.judged], notation_of(record))
    if len(judged):
        tables.insert(0, saved_claims | _printed_claims(judged))

    warnings = distinct_texts(chapters, "warning")
    methods = [*record["samples"], *distinct_texts(chapters, "methods")]
    printed = [table for table in tables if table["kind"] == "table" and not table.get("lookup")]
    printed += _displayed_plainly(chapters, "table")
    files = {
        "tables.docx": word.write(methods, printed, pictured, warnings),
        "tables.xlsx": excel.write(tables, warnings),
    }
    paper = whole.write(chapters, folder)
    if paper:
        files["paper.docx"] = paper
    files["report.html"] = page.render(chapters, judged, record, files).encode()
    for table in [*tables, saved_claims]:
        if "csv" in table:
            files[csv_path(table)] = csv_of(table)
    return files


def _checksums(notebooks: Mapping[str, dict]) -> dict[str, str]:
    """Each file's checksum. A different file under the same name is listed with its notebook."""
    checksums: dict[str, str] = {}
    for stem, record in notebooks.items():
        for file, digest in record.get("checksums", {}).items():
            if file in checksums and checksums[file] != digest:
                checksums[f"{file} in {stem}"] = digest
            else:
                checksums[file] = digest
    return checksums


def _in_notation(claims: pd.DataFrame, notation: Notation) -> pd.DataFrame:
    """The claims come from saved tables, which have decimal points."""
    sentences = ["claim", "evidence_paper", "evidence_sound"]
    return claims.assign(**{column: claims[column].map(notation.text) for column in sentences})


def _printed_claims(claims: pd.DataFrame) -> dict[str, Any]:
    """Table 1 as Word prints it."""
    headings = {"reproduced": "By the authors' method", "holds": "By the sound method"}
    return {
        "kind": "table",
        "number": "1",
        "caption": "Verdicts on the published claims",
        "note": MEANINGS,
        **present(claims[["id", "claim", *headings]], headings, {}),
    }


def _displayed_plainly(chapters: list[Chapter], kind: str) -> list[dict[str, Any]]:
    """The tables or figures that cells displayed without `Results`, numbered as in an appendix."""
    items = []
    for chapter in chapters:
        items += [item for item in plain_items(chapter) if item["kind"] == kind]
    return [item | {"number": f"A{place}"} for place, item in enumerate(items, 1)]
