"""From a path to a `Source`, with the format's library imported only when it is needed."""

import re
from importlib import import_module
from pathlib import Path

from pisalab.errors import InputError
from pisalab.files.formats.archive import unpack
from pisalab.files.formats.source import Options, Source, check_limit
from pisalab.progress import waiting

READERS = {
    **dict.fromkeys([".sav", ".zsav", ".sas7bdat", ".dta"], "columnar.statistical"),
    ".parquet": "columnar.Parquet",
    **dict.fromkeys([".rda", ".rdata", ".rds"], "r.RData"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], "workbook.Workbook"),
    **dict.fromkeys([".csv", ".tsv", ".txt"], "delimited.Delimited"),
}

#: How a file starts: the extensions that go with that, and else what the file is.
_BOM = rb"(?i)(\xef\xbb\xbf)?\s*"
_RENAME = "and not what its extension says. Give it the extension of its kind."
_WEB_TABLE = "a table saved as a web page (HTML or XML). Open it in Excel and save it as .xlsx."
_WEB_PAGE = "a web page, probably an error saved in place of the data. Download it in a browser."
SIGNATURES = {
    rb".{8}ENCRYPTED": ("", "protected by a password. Save it in SPSS without one."),
    _BOM + rb"<.*(<table|office:(excel|spreadsheet))": ("", _WEB_TABLE),
    _BOM + rb"<(!doctype|html|head|body|\?xml)": ("", _WEB_PAGE),
    rb"\$FL[23]": (".sav .zsav", f"an SPSS file, {_RENAME}"),
    rb"PK\x03\x04": (".zip .xlsx .xlsm .xls", f"a zip archive or an .xlsx workbook, {_RENAME}"),
    rb"\xd0\xcf\x11\xe0": (".xls .xlsx .xlsm", f"an .xls or other Office file, {_RENAME}"),
    rb"\x1f\x8b": (".rda .rdata .rds", "compressed with gzip. Unpack it."),
    rb"(?!RD[AX]\d|A\r?\n)[^\x00-\x08]+\Z": (".csv .tsv .txt .zip", f"plain text, {_RENAME}"),
}


def open_source(path: Path, options: Options) -> Source:
    """The reader for the file's extension, once its first bytes agree with that."""
    suffix = path.suffix.lower()
    if suffix in (".sas", ".sps", ".sas7bcat"):
        raise InputError(
            f"{path.name} holds SAS or SPSS commands or formats, and no data. "
            "Bring the .sas7bdat or .sav file that goes with it."
        )
    if suffix not in (*READERS, ".zip"):
        raise InputError(f"{path.name} cannot be read. Save it as one of {', '.join(READERS)}.")
    _check_contents(path)
    if suffix == ".zip":
        return open_source(unpack(path, READERS), options)
    module, name = READERS[suffix].split(".")
    with waiting(f"Opening {path.name}"):
        return getattr(import_module(f"{__name__}.{module}"), name)(path, options)


def _check_contents(path: Path) -> None:
    check_limit(path, "bytes", path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(4096)
    if not start:
        raise InputError(f"{path.name} is empty. Save or download it again.")
    for signature, (suffixes, kind) in SIGNATURES.items():
        if path.suffix.lower() not in suffixes.split() and re.match(signature, start, re.DOTALL):
            raise InputError(f"{path.name} is {kind}")
