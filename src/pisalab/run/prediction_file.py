"""The file that ``pisalab predict`` writes. It replaces its own earlier output, and nothing else.

The cache notes the checksum of each file that is written, so that one which the user has edited is
recognised. A file of which the cache has no note is recognised by its columns.
"""

import hashlib
from collections.abc import Collection, Iterable
from pathlib import Path

import pandas as pd

from pisalab.cache import Store
from pisalab.errors import InputError
from pisalab.paths import sha256
from pisalab.report.tables import csv_of, pack
from pisalab.run import disk

SUFFIXES = (".csv", ".xlsx")
#: The columns that every table of predictions has, and how those of the models start.
_FLAG_COLUMNS = {"gaps", "out_of_range", "unusual"}
_MODEL_PREFIXES = ("predicted", "chance_")
_STORE = "predictions"


def check_destination(out: Path, reads: Iterable[Path]) -> None:
    """Refuse what is sure to fail before any row is predicted. ``reads`` are the command's inputs."""
    if out.suffix.lower() not in SUFFIXES or out.is_dir():
        raise InputError(f"--out must name a .csv or an .xlsx file, and not {out}.")
    if disk.is_among(out, reads):
        raise InputError(f"--out must name a file other than those to be read, and not {out}.")
    if out.exists():
        disk.check_closed(out)


def write_predictions(table: pd.DataFrame, out: Path) -> None:
    """Write the table whole, in the format of the file's ending, or leave the file as it was."""
    if out.exists() and not _is_replaceable(out, table.columns):
        raise InputError(
            f"{out} is not from `pisalab predict`, or was edited since. "
            "Choose another --out, or delete that file."
        )
    content = _content(table, out)
    try:
        disk.write_whole(out.resolve(), content)
    except OSError as error:
        raise InputError(
            f"{out} could not be written ({error.strerror or error}). Nothing was changed."
        ) from None
    Store(_STORE).put(_key(out), hashlib.sha256(content).hexdigest())


def _content(table: pd.DataFrame, out: Path) -> bytes:
    packed = pack("predicted", table)
    if not _is_workbook(out):
        return csv_of(packed)
    from pisalab.report import excel  # slow to import, and not needed for a CSV file

    if len(table) > excel.MOST_ROWS:
        raise InputError(f"An Excel sheet cannot hold {len(table):,} rows. Let --out end in .csv.")
    return excel.write_sheet(packed)


def _is_replaceable(out: Path, new_columns: Collection[str]) -> bool:
    if out.stat().st_size == 0:
        return True
    written_checksum = Store(_STORE).get(_key(out))
    if written_checksum:
        return sha256(out) == written_checksum
    columns = _columns_of(out)
    others = [name for name in columns if name not in new_columns]
    return columns >= _FLAG_COLUMNS and all(name.startswith(_MODEL_PREFIXES) for name in others)


def _columns_of(out: Path) -> set[str]:
    """The file's columns, or none if it is not a single table."""
    try:
        if _is_workbook(out):
            [header] = pd.read_excel(out, sheet_name=None, nrows=0, engine="calamine").values()
        else:
            header = pd.read_csv(out, nrows=0)
    except Exception:  # each reader has its own errors, and any of them means another's file
        return set()
    return {str(name) for name in header.columns}


def _is_workbook(out: Path) -> bool:
    return out.suffix.lower() == ".xlsx"


def _key(out: Path) -> str:
    return hashlib.sha256(bytes(out.resolve())).hexdigest()
