"""From a path to a `Source`, with the format's library imported only when it is needed."""

import re
from importlib import import_module
from pathlib import Path

from pisalab.datasets.formats.archive import unpack
from pisalab.datasets.formats.source import Source, check_limit
from pisalab.errors import InputError

READERS = {
    **dict.fromkeys([".sav", ".zsav", ".sas7bdat", ".dta"], "columnar.Statistical"),
    ".parquet": "columnar.Parquet",
    **dict.fromkeys([".rda", ".rdata", ".rds"], "r.RData"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], "sheets.Workbook"),
    **dict.fromkeys([".csv", ".tsv", ".txt"], "sheets.Delimited"),
}


def open_source(path: Path, encoding: str | None) -> Source:
    _check_contents(path)
    suffix = path.suffix.lower()
    if suffix == ".zip":
        return open_source(unpack(path, READERS), encoding)
    if suffix in (".sas", ".sps", ".sas7bcat"):
        raise InputError(
            f"{path.name} holds SAS or SPSS commands or formats, and no data. Bring the "
            ".sas7bdat or .sav file that goes with it."
        )
    if suffix not in READERS:
        raise InputError(
            f"{path.name} has an extension that cannot be read. Save it as one of "
            f"{', '.join(READERS)}."
        )
    module, name = READERS[suffix].split(".")
    return getattr(import_module(f"{__name__}.{module}"), name)(path, encoding)


def _check_contents(path: Path) -> None:
    check_limit(path, "bytes", path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(512)
    if not start:
        raise InputError(f"{path.name} is empty. Save or download it again.")
    if re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml)", start, re.IGNORECASE):
        raise InputError(
            f"{path.name} is a web page, probably an error that was saved in place of the data. "
            "Download the file again in a browser."
        )
