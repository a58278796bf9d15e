"""Which columns a workbook shows as percentages. It stores 80% as 0.8, with a format beside it."""

import re
import warnings
from collections import defaultdict
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from pisalab.files.cells import as_text
from pisalab.files.formats.sheet import HEAD_ROWS

#: A percent sign that multiplies by 100. One in quotes or after a backslash is only shown.
_PERCENT_FORMAT = re.compile(r'(?<!\\)%(?!")')
#: In a workbook's styles: one of Excel's two built-in formats of percentages, or a custom one.
_PERCENT_STYLE = re.compile(rb'numFmtId="(9|10)"|formatCode="[^"]*%')


def percent_formatted(path: Path, sheet_name: str, header_row: int) -> list[str]:
    """The columns whose first numbers are mostly shown as percentages. An .xls file gives none."""
    if not _has_percent_style(path):
        return []
    import openpyxl  # slow to import, and needed for the formats alone

    is_percent = defaultdict(list)
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about styles that it could not save again
        sheet = openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet_name]
        sheet.reset_dimensions()  # some programs write a wrong size
        rows = sheet.iter_rows(min_row=header_row, max_row=header_row + HEAD_ROWS)
        names = [" ".join(as_text(cell.value).split()) for cell in next(rows, ())]
        for row in rows:
            for name, cell in zip(names, row):
                if cell.data_type == "n" and cell.value:
                    is_percent[name].append(bool(_PERCENT_FORMAT.search(cell.number_format)))
    return [name for name, cells in is_percent.items() if sum(cells) > len(cells) / 2]


def _has_percent_style(path: Path) -> bool:
    """A quick look, which spares most workbooks a second reading."""
    if path.suffix.lower() == ".xls" or not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        styles = [name for name in archive.namelist() if name.endswith("styles.xml")]
        return any(_PERCENT_STYLE.search(archive.read(name)) for name in styles)
