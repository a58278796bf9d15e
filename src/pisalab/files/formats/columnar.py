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


def statistical(path: Path, options: Options) -> Source:
    """polars-readstat is the faster, but takes no encoding and cuts older Stata's accented text."""
    if options.encoding:
        return Recoded(path, options)
    source = Statistical(path)
    is_old = path.suffix.lower() == ".dta" and source.header.metadata["version"] < STATA_14
    return Recoded(path, options) if is_old else source


class Parquet:
    def __init__(self, path: Path, options: Options) -> None:
        self.rows = pl.scan_parquet(path, glob=False)
        check_limit(path, "rows", self.rows.select(pl.len()).collect().item())

    def variables(self) -> list[Variable]:
        names = self.rows.collect_schema()
        return [Variable(name, "", {}) for name in names if name != "__index_level_0__"]

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        return _collect(self.rows, columns, only)


class Statistical:
    """Values that the file declares missing arrive as gaps."""

    def __init__(self, path: Path) -> None:
        self.path, self.header = path, ScanReadstat(str(path))
        check_limit(path, "rows", self.header.metadata.get("row_count") or 0)

    def variables(self) -> list[Variable]:
        schema = self.header.schema
        return [
            Variable(
                row["name"],
                row["label"] or "",
                _codes(row, schema[row["name"]].is_numeric()),
                bool(row.get("missing_discrete")) or row.get("missing_range_lo") is not None,
            )
            for row in self.header.metadata_df.iter_rows(named=True)
        ]

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        return _collect(scan_readstat(str(self.path), preserve_order=True), columns, only)


class Recoded:
    """The same files through pyreadstat, which decodes their text as it is told."""

    def __init__(self, path: Path, options: Options) -> None:
        import pyreadstat  # seldom needed

        kind = path.suffix.lower().replace("z", "")[1:]
        self.load = partial(getattr(pyreadstat, f"read_{kind}"), path, encoding=options.encoding)
        self.header = self.load(metadataonly=True, user_missing=True)[1]
        check_limit(path, "rows", self.header.number_rows or 0)

    def variables(self) -> list[Variable]:
        codes, declared = self.header.variable_value_labels, self.header.missing_ranges
        return [
            Variable(name, label or "", codes.get(name, {}), name in declared)
            for name, label in self.header.column_names_to_labels.items()
        ]

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        return select(self.load(usecols=[*columns, *(only or ())[:1]])[0], columns, only)


def _collect(rows: pl.LazyFrame, columns: list[str], only: Filter) -> pd.DataFrame:
    if only:
        key = pl.col(only[0]).cast(pl.String).str.strip_chars().str.to_uppercase()
        rows = rows.filter(key.str.strip_suffix(".0") == only[1])
    rows = rows.select(columns).cast({pl.Boolean: pl.Float64, pl.Decimal: pl.Float64})
    table = rows.collect(engine="streaming")
    return select(pd.DataFrame({x.name: _series(x) for x in table}, copy=False), columns, None)


def _series(column: pl.Series) -> pd.Series:
    is_factor = column.dtype in (pl.Categorical, pl.Enum)
    return pd.Series(column.to_numpy(), dtype="category" if is_factor else None, copy=False)


def _codes(row: dict[str, Any], numeric: bool) -> dict[Any, str]:
    codes = {}
    for code, words in zip(row["value_label_codes"] or [], row["value_label_labels"] or []):
        with suppress(ValueError):  # Stata labels its missing values too, as .a to .z
            codes[float(code) if numeric else code.strip()] = words
    return codes
