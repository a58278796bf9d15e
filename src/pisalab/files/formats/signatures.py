"""Recognizing a file by its first bytes, to name one that is not what its extension says."""

import re
from pathlib import Path
from typing import NamedTuple

from pisalab.errors import InputError

SIGNATURE_BYTES = 4096
_TEXT_START = rb"(?i)(\xef\xbb\xbf)?\s*"  # any letter case, after a byte order mark and spaces
_RENAME = "and not what its extension says. Give it the extension of its kind."


class Signature(NamedTuple):
    """How a kind of file starts, and the extensions under which it can be read.

    The ``description`` completes "The file is ..." for one that has any other extension.
    """

    pattern: bytes
    suffixes: tuple[str, ...]
    description: str


SIGNATURES = [
    Signature(
        pattern=rb".{8}ENCRYPTED",
        suffixes=(),
        description="protected by a password. Save it in SPSS without one.",
    ),
    Signature(
        pattern=_TEXT_START + rb"<.*(<table|office:(excel|spreadsheet))",
        suffixes=(),
        description=(
            "a table saved as a web page (HTML or XML). Open it in Excel and save it as .xlsx."
        ),
    ),
    Signature(
        pattern=_TEXT_START + rb"<(!doctype|html|head|body|\?xml)",
        suffixes=(),
        description=(
            "a web page, probably an error saved in place of the data. Download it in a browser."
        ),
    ),
    Signature(
        pattern=rb"\$FL[23]",
        suffixes=(".sav", ".zsav"),
        description=f"an SPSS file, {_RENAME}",
    ),
    Signature(
        pattern=rb"PK\x03\x04",
        suffixes=(".zip", ".xlsx", ".xlsm", ".xls"),
        description=f"a zip archive or an .xlsx workbook, {_RENAME}",
    ),
    Signature(
        pattern=rb"\xd0\xcf\x11\xe0",
        suffixes=(".xls", ".xlsx", ".xlsm"),
        description=f"an .xls or other Office file, {_RENAME}",
    ),
    Signature(
        pattern=rb"\x1f\x8b",
        suffixes=(".rda", ".rdata", ".rds"),
        description="compressed with gzip. Unpack it.",
    ),
    Signature(
        pattern=rb"(?!RD[AX]\d|A\r?\n)[^\x00-\x08]+\Z",  # no control bytes, and not R's text format
        suffixes=(".csv", ".tsv", ".txt", ".zip"),  # a zip archive has its own check
        description=f"plain text, {_RENAME}",
    ),
]


def check_signature(path: Path) -> None:
    """Refuse a file that is empty, or whose first bytes contradict its extension."""
    with path.open("rb") as file:
        start = file.read(SIGNATURE_BYTES)
    if not start:
        raise InputError(f"{path.name} is empty. Save or download it again.")
    suffix = path.suffix.lower()
    for signature in SIGNATURES:
        if suffix not in signature.suffixes and re.match(signature.pattern, start, re.DOTALL):
            raise InputError(f"{path.name} is {signature.description}")
