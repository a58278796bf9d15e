"""SPSS, SAS, Stata and Parquet files, of which only the columns asked for are read."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
from polars_readstat import ScanReadstat, scan_readstat

from pisalab.files.formats.source import Filter, Options, Source, Variable, check_limit, select

STATA_14 = 118  # the first of Stata's formats whose text is UTF-8
PANDAS_INDEX = "__index_level_0__"  # the column in which pandas saves an index without a name


def open_statistical(path: Path, options: Options) -> Source:
    """The reader for an SPSS, SAS or Stata file.

    polars-readstat is the faster, but takes no encoding and cuts older Stata's accented text.
    """
    if options.encoding:
        return EncodedStatistical(path, options)
    source = Statistical(path)
    if path.suffix.lower() == ".dta" and source.header.metadata["version"] < STATA_14:
        return EncodedStatistical(path, options)
    return source


class Parquet:
    """A Parquet file, which has no labels."""

    def __init__(self, path: Path, options: Options) -> None:
        self.scan = pl.scan_parquet(path, glob=False)
        row_count = self.scan.select(pl.len()).collect().item()
        check_limit(path, "rows", row_count)

    def variables(self) -> list[Variable]:
        """The columns in file order."""
        names = self.scan.collect_schema()
        return [Variable(name, "", {}) for name in names if name != PANDAS_INDEX]

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        """These columns, for the rows that pass the filter."""
        return _collect(self.scan, columns, only)


class Statistical:
    """An SPSS, SAS or Stata file, read by polars-readstat. Its user-missing values arrive as NaN."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header = ScanReadstat(str(path))
        check_limit(path, "rows", self.header.metadata.get("row_count") or 0)

    def variables(self) -> list[Variable]:
        """The columns in file order, with their labels."""
        schema = self.header.schema
        variables = []
        for column in self.header.metadata_df.iter_rows(named=True):
            name = column["name"]
            label = column["label"] or ""
            codes = _value_labels(column, schema[name].is_numeric())
            variables.append(Variable(name, label, codes, _declares_missing(column)))
        return variables

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        """These columns, for the rows that pass the filter."""
        scan = scan_readstat(str(self.path), preserve_order=True)
        return _collect(scan, columns, only)


class EncodedStatistical:
    """An SPSS, SAS or Stata file, read by pyreadstat, which can decode text in any encoding."""

    def __init__(self, path: Path, options: Options) -> None:
        import pyreadstat  # slow to import, and seldom needed

        readers: dict[str, Any] = {
            ".sav": pyreadstat.read_sav,
            ".zsav": pyreadstat.read_sav,
            ".sas7bdat": pyreadstat.read_sas7bdat,
            ".dta": pyreadstat.read_dta,
        }
        self.load = partial(readers[path.suffix.lower()], path, encoding=options.encoding)
        _, self.header = self.load(metadataonly=True, user_missing=True)
        check_limit(path, "rows", self.header.number_rows or 0)

    def variables(self) -> list[Variable]:
        """The columns in file order, with their labels."""
        variables = []
        for name, label in self.header.column_names_to_labels.items():
            codes = self.header.variable_value_labels.get(name, {})
            declares_missing = name in self.header.missing_ranges
            variables.append(Variable(name, label or "", codes, declares_missing))
        return variables

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        """These columns, for the rows that pass the filter."""
        needed = list(columns)
        if only:
            filter_name, _ = only
            needed.append(filter_name)
        frame, _ = self.load(usecols=needed)
        return select(frame, columns, only)


def _collect(scan: pl.LazyFrame, columns: list[str], only: Filter) -> pd.DataFrame:
    """`Source.read` for a file that Polars scans, which drops the other rows as it goes."""
    if only:
        filter_name, value = only
        capitals = pl.col(filter_name).cast(pl.String).str.strip_chars().str.to_uppercase()
        scan = scan.filter(capitals.str.strip_suffix(".0") == value)
    scan = scan.select(columns).cast({pl.Boolean: pl.Float64, pl.Decimal: pl.Float64})
    table = scan.collect(engine="streaming")
    frame = pd.DataFrame({column.name: _to_pandas(column) for column in table}, copy=False)
    return select(frame, columns, None)


def _to_pandas(column: pl.Series) -> pd.Series:
    is_factor = column.dtype in (pl.Categorical, pl.Enum)
    dtype = "category" if is_factor else None
    return pd.Series(column.to_numpy(), dtype=dtype, copy=False)


def _value_labels(column: dict[str, Any], is_numeric: bool) -> dict[Any, str]:
    """The label of each code, from a column's entry in the file's header."""
    codes = column["value_label_codes"] or []
    labels = column["value_label_labels"] or []
    if not is_numeric:
        return {code.strip(): label for code, label in zip(codes, labels)}
    label_of = {}
    for code, label in zip(codes, labels):
        with suppress(ValueError):  # Stata labels its missing values too, as .a to .z
            label_of[float(code)] = label
    return label_of


def _declares_missing(column: dict[str, Any]) -> bool:
    """Whether a column's entry in the header has user-missing values, single or as a range."""
    return bool(column.get("missing_discrete")) or column.get("missing_range_lo") is not None
