"""SPSS, SAS, Stata and Parquet files, of which polars reads only what is asked for."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
from polars_readstat import ScanReadstat, scan_readstat

from pisalab.datasets.formats.source import Filter, Variable, check_limit, plain


class Parquet:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.rows = pl.scan_parquet(path, glob=False)
        check_limit(path, "rows", self.rows.select(pl.len()).collect().item())

    def variables(self) -> list[Variable]:
        names = self.rows.collect_schema()
        return [Variable(name, "", {}) for name in names if name != "__index_level_0__"]

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        return _collect(self.rows, columns, only)


class Statistical:
    """Values that the file declares missing arrive as gaps."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.header = path, ScanReadstat(str(path))
        check_limit(path, "rows", self.header.metadata.get("row_count") or 0)

    def variables(self) -> list[Variable]:
        schema = self.header.schema
        return [
            Variable(
                row["name"],
                row["label"] or "",
                _codes(row, schema[row["name"]].is_numeric()),
                _declares(row),
            )
            for row in self.header.metadata_df.iter_rows(named=True)
        ]

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        return _collect(scan_readstat(str(self.path), preserve_order=True), columns, only)


def _collect(rows: pl.LazyFrame, columns: list[str], only: Filter) -> pd.DataFrame:
    if only:
        rows = rows.filter(
            pl.col(only[0]).cast(pl.String).str.strip_chars().str.to_uppercase() == only[1]
        )
    rows = rows.select(columns).cast({pl.Boolean: pl.Float64, pl.Decimal: pl.Float64})
    return plain(rows.collect(engine="streaming").to_pandas())


def _codes(row: dict[str, Any], numeric: bool) -> dict[Any, str]:
    codes = {}
    for code, words in zip(row["value_label_codes"] or [], row["value_label_labels"] or []):
        with suppress(ValueError):  # Stata labels its missing values too, as .a to .z
            codes[float(code) if numeric else code] = words
    return codes


def _declares(row: dict[str, Any]) -> bool:
    return bool(row.get("missing_discrete")) or row.get("missing_range_lo") is not None
