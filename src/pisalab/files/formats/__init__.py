"""From a path to a `Source`: the reader that goes with the file's format."""

from collections.abc import Callable
from pathlib import Path

from pisalab.errors import InputError
from pisalab.files.formats.archive import unpack
from pisalab.files.formats.signatures import check_signature
from pisalab.files.formats.source import Options, Source, check_limit
from pisalab.progress import waiting

STATISTICAL_SUFFIXES = (".sav", ".zsav", ".sas7bdat", ".dta")
R_SUFFIXES = (".rda", ".rdata", ".rds")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
DATA_SUFFIXES = (*STATISTICAL_SUFFIXES, ".parquet", *R_SUFFIXES, *WORKBOOK_SUFFIXES, *TEXT_SUFFIXES)
SYNTAX_SUFFIXES = (".sas", ".sps", ".sas7bcat")


def open_source(path: Path, options: Options) -> Source:
    """The reader for the file's extension, once its first bytes agree with that.

    Of a zip archive, it is the reader for the data file inside.
    """
    suffix = path.suffix.lower()
    if suffix in SYNTAX_SUFFIXES:
        raise InputError(
            f"{path.name} holds SAS or SPSS commands or formats, and no data. "
            "Bring the .sas7bdat or .sav file that goes with it."
        )
    if suffix not in DATA_SUFFIXES and suffix != ".zip":
        raise InputError(
            f"{path.name} cannot be read. Save it as one of {', '.join(DATA_SUFFIXES)}."
        )
    check_limit(path, "bytes", path.stat().st_size)
    check_signature(path)
    if suffix == ".zip":
        return open_source(unpack(path, DATA_SUFFIXES), options)
    with waiting(f"Opening {path.name}"):
        reader = _reader_for(suffix)
        return reader(path, options)


def _reader_for(suffix: str) -> Callable[[Path, Options], Source]:
    """The format's reader. Their libraries are slow to import, so only that one is imported."""
    if suffix in STATISTICAL_SUFFIXES:
        from pisalab.files.formats.columnar import open_statistical

        return open_statistical
    if suffix == ".parquet":
        from pisalab.files.formats.columnar import Parquet

        return Parquet
    if suffix in R_SUFFIXES:
        from pisalab.files.formats.r import RData

        return RData
    if suffix in WORKBOOK_SUFFIXES:
        from pisalab.files.formats.workbook import Workbook

        return Workbook
    from pisalab.files.formats.delimited import Delimited

    return Delimited
