"""From a path to a `Source`, with the format's library imported only when it is needed."""

import re
from importlib import import_module
from pathlib import Path

from pisalab.datasets.formats.archive import unpack
from pisalab.datasets.formats.source import Options, Source, check_limit
from pisalab.errors import InputError

READERS = {
    **dict.fromkeys([".sav", ".zsav", ".sas7bdat", ".dta"], "columnar.statistical"),
    ".parquet": "columnar.Parquet",
    **dict.fromkeys([".rda", ".rdata", ".rds"], "r.RData"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], "workbook.Workbook"),
    **dict.fromkeys([".csv", ".tsv", ".txt"], "delimited.Delimited"),
}

#: How a file starts: the extensions that go with that, what the file is, and the way out.
RENAME = "Give it the extension of its kind."
SIGNATURES = {
    rb".{8}ENCRYPTED": ("", "protected by a password", "Save it in SPSS without one."),
    rb"(?i)(\xef\xbb\xbf)?\s*<.*(<table|office:(excel|spreadsheet))": (
        "",
        "a table saved as a web page (HTML or XML)",
        "Open it in Excel and save it as .xlsx.",
    ),
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml)": (
        "",
        "a web page, probably an error that was saved in place of the data",
        "Download the file again in a browser.",
    ),
    rb"\$FL[23]": (".sav .zsav", "an SPSS file, and not what its extension says", RENAME),
    rb"PK\x03\x04": (".zip .xlsx .xlsm .xls", "a zip archive or an .xlsx workbook", RENAME),
    rb"\xd0\xcf\x11\xe0": (".xls .xlsx .xlsm", "an .xls workbook or another Office file", RENAME),
    rb"\x1f\x8b": (".rda .rdata .rds", "compressed with gzip", "Unpack it."),
    rb"(?!RD[AX]\d|A\r?\n)[^\x00-\x08]+\Z": (
        ".csv .tsv .txt .zip",
        "plain text, and not what its extension says",
        "If it holds a table, give it the extension .csv.",
    ),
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
        raise InputError(
            f"{path.name} has an extension that cannot be read. "
            f"Save it as one of {', '.join(READERS)}."
        )
    _check_contents(path)
    if suffix == ".zip":
        return open_source(unpack(path, READERS), options)
    module, name = READERS[suffix].split(".")
    return getattr(import_module(f"{__name__}.{module}"), name)(path, options)


def _check_contents(path: Path) -> None:
    check_limit(path, "bytes", path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(4096)
    if not start:
        raise InputError(f"{path.name} is empty. Save or download it again.")
    for signature, (suffixes, kind, way_out) in SIGNATURES.items():
        if path.suffix.lower() not in suffixes.split() and re.match(signature, start, re.DOTALL):
            raise InputError(f"{path.name} is {kind}. {way_out}")
