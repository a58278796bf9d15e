"""SPSS, SAS, Stata and Parquet files, of which only the columns asked for are read."""

import math
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
from polars_readstat import ScanReadstat, scan_readstat

from pisalab.files.cells import LARGEST_EXACT
from pisalab.files.formats.source import (
    Filter,
    Options,
    Source,
    Variable,
    check_limit,
    codes_in_range,
    factor_levels,
    select,
)

STATA_14 = 118  # the first of Stata's formats whose text is UTF-8
PANDAS_INDEX = "__index_level_0__"  # the column in which pandas saves an index without a name
ROW_NUMBER = "__row_number__"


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
        self.path = path
        self.scan = pl.scan_parquet(path, glob=False)
        row_count = self.scan.select(pl.len()).collect().item()
        check_limit(path, "rows", row_count)

    def variables(self) -> list[Variable]:
        """The columns in file order."""
        variables = []
        for name, dtype in self.scan.collect_schema().items():
            if name != PANDAS_INDEX:
                variables.append(Variable(name, "", {}, order=self._order(name, dtype)))
        return variables

    def _order(self, name: str, dtype: pl.DataType) -> tuple[str, ...]:
        """The levels of an ordered category. Polars keeps the order of its own, but not of pandas'."""
        if isinstance(dtype, pl.Enum):
            return factor_levels(dtype.categories)
        if dtype != pl.Categorical:
            return ()
        from pyarrow import parquet  # slow to import, and seldom needed

        with parquet.ParquetFile(self.path) as file:
            if not getattr(file.schema_arrow.field(name).type, "ordered", False):
                return ()
            column = file.read(columns=[name]).column(0).combine_chunks()
        return factor_levels(column.dictionary.to_pylist())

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
            user_missing = _user_missing(column, codes)
            variables.append(Variable(name, label, codes, bool(user_missing), user_missing))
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
            user_missing = []
            for ends in self.header.missing_ranges.get(name, []):
                if ends["lo"] == ends["hi"]:
                    user_missing.append(ends["lo"])
                else:
                    user_missing += codes_in_range(ends["lo"], ends["hi"], codes)
            variables.append(
                Variable(name, label or "", codes, bool(user_missing), tuple(user_missing))
            )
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
        scan = scan.with_row_index(ROW_NUMBER, offset=1)
        scan = scan.filter(capitals.str.strip_suffix(".0") == value)
    needed = [*columns, ROW_NUMBER] if only else columns
    scan = scan.select(needed).cast({pl.Boolean: pl.Float64, pl.Decimal: pl.Float64})
    table = scan.collect(engine="streaming")
    frame = pd.DataFrame({column.name: _to_pandas(column) for column in table}, copy=False)
    rows = select(frame, columns, None)
    if only:
        rows.index = pd.Index(frame[ROW_NUMBER].to_numpy(int))
    return rows


def _to_pandas(column: pl.Series) -> pd.Series:
    if column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= LARGEST_EXACT).any():
        column = column.cast(pl.String)  # ids, of which floats would merge some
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


def _user_missing(column: dict[str, Any], codes: dict[Any, str]) -> tuple[Any, ...]:
    """The user-missing values in a column's entry in the header, single or as a range."""
    user_missing = list(column.get("missing_discrete") or [])
    if column.get("missing_range_lo") is not None:
        lowest = float(column["missing_range_lo"])
        highest = float(column.get("missing_range_hi") or 0)
        if math.isnan(lowest):  # SPSS's LOWEST
            lowest = -math.inf
        user_missing += codes_in_range(lowest, highest, codes) or [lowest]
    return tuple(user_missing)
