"""Every table, unrounded, in one workbook."""

from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

_TEXT_STAYS_TEXT = {
    "strings_to_formulas": False,
    "strings_to_urls": False,
    "nan_inf_to_errors": True,
}
MOST_ROWS = 1_048_575


def write(path: Path, tables: list[dict[str, Any]], folder: Path, warnings: list[str]) -> None:
    with xlsxwriter.Workbook(path, _TEXT_STAYS_TEXT | {"constant_memory": True}) as book:
        bold, contents = book.add_format({"bold": True}), book.add_worksheet("Contents")
        contents.set_column(0, 0, 30)
        contents.write_row(0, 0, ["Sheet", "Table", "Caption"], bold)
        for i, table in enumerate({table["name"][:31]: table for table in tables}.values(), 1):
            name, frame = table["name"][:31], _read(folder / f"{table['name']}.csv", table["texts"])
            caption = table.get("caption", "Every row behind a notebook's summaries")
            if len(frame) > MOST_ROWS:
                contents.write_row(i, 0, [name, "", "Too long for a sheet: see its CSV file"])
                continue
            contents.write_url(i, 0, f"internal:'{name}'!A1", string=name)
            contents.write_row(i, 1, [table.get("number", ""), caption])
            _fill(book.add_worksheet(name), frame, bold)
        contents.write_column(len(tables) + 2, 0, warnings, bold)


def _read(path: Path, texts: list[str]) -> pd.DataFrame:
    """The table, without the apostrophe that keeps text in a CSV from being taken for a formula."""
    frame = pd.read_csv(
        path,
        dtype=dict.fromkeys(texts, "str"),
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
    )
    return frame.assign(
        **{name: frame[name].str.replace(r"^'([=+\-@\t\r])", r"\1", regex=True) for name in texts}
    )


def _fill(sheet: Any, frame: pd.DataFrame, bold: Any) -> None:
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # also "{=...}"
    sheet.set_column(0, frame.shape[1], 16)
    sheet.freeze_panes(1, 0)
    sheet.write_row(0, 0, list(frame), bold)
    for i, row in enumerate(frame.astype(object).where(frame.notna(), None).to_numpy().tolist(), 1):
        sheet.write_row(i, 0, row)
