"""R's .rda and .rds files, with the labels that the haven package leaves on columns."""

import bz2
import gzip
import lzma
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pisalab.cache import Store
from pisalab.errors import InputError
from pisalab.files.formats import source
from pisalab.files.formats.source import Filter, Options, Variable, check_limit, select
from pisalab.paths import fingerprint

MOST_BYTES = 4_000_000_000  # unpacked, since the file is parsed in memory
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}


class RData:
    """The format can only be parsed whole, so that is done once."""

    def __init__(self, path: Path, options: Options) -> None:
        self.frame, self.described = Store("tables").remember(
            lambda: _parse(path, options.encoding), fingerprint(path), options.encoding
        )
        check_limit(path, "rows", len(self.frame))

    def variables(self) -> list[Variable]:
        return self.described

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        return select(self.frame, columns, only)


def _parse(path: Path, encoding: str | None) -> tuple[pd.DataFrame, list[Variable]]:
    import rdata  # slow to import, and not needed once the table is in the cache

    _check_size(path)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing constructor|Wrong extension|Unknown file type")
        warnings.filterwarnings("error", "Exception while decoding")
        parsed = rdata.parser.parse_file(path)
        native = (parsed.extra.encoding or "").upper()  # R names it from version 3.6 on
        encoding = encoding or (native if native.startswith(("CP", "ISO")) else "utf-8")
        convert = rdata.conversion.SimpleConverter(default_encoding=encoding).convert
        try:
            return _table(_only_frame(path, parsed.object), convert)
        except UserWarning as warning:
            raise UnicodeError from warning


def _check_size(path: Path) -> None:
    most = min(source.most_unpacked(path), MOST_BYTES)
    with path.open("rb") as file:
        opener = _OPENERS.get(file.read(2), open)
    with opener(path, "rb") as stream:
        stream.seek(most)
        if stream.read(1):
            raise InputError(
                f"{path.name} expands past the limit for R files, which is "
                f"{source.MOST_EXPANSION} times their own size and {MOST_BYTES:,} bytes. "
                "In R, save the countries and variables that you need, or save it as Parquet."
            )


def _only_frame(path: Path, root: Any) -> Any:
    objects = _pairs(root) or {path.stem: root}
    tables = [item for item in objects.values() if "row.names" in _pairs(item.attributes)]
    if len(tables) != 1:
        raise InputError(
            f"{path.name} holds {len(tables)} data frames among {', '.join(objects)}. "
            "In R, save the one to analyse with saveRDS()."
        )
    return tables[0]


def _table(table: Any, convert: Any) -> tuple[pd.DataFrame, list[Variable]]:
    """The columns that hold one value for each row, which lists and wide matrices do not."""
    described, columns = [], {}
    for name, x in zip(convert(_pairs(table.attributes)["names"]).tolist(), table.value):
        attributes = _pairs(x.attributes)
        is_wide = "dim" in attributes and np.prod(attributes["dim"].value[1:]) > 1
        if x.info.type.name != "VEC" and not is_wide:
            described.append(_variable(name, attributes, convert))
            columns[name] = _column(x, attributes, convert)
    return pd.DataFrame(columns), described


def _pairs(node: Any) -> dict[str, Any]:
    """The items of an R pairlist by their tags."""
    items = {}
    while node is not None and node.info.type.name == "LIST":
        symbol = node.tag.referenced_object or node.tag
        items[symbol.value.value.decode(errors="replace")], node = node.value
    return items


def _column(column: Any, attributes: dict[str, Any], convert: Any) -> pd.Series:
    """The values, less those that haven keeps as SPSS's user-missing."""
    values = pd.Series(_values(column, attributes, convert))
    if "na_range" in attributes:
        values = values.mask(values.between(*convert(attributes["na_range"])))
    if "na_values" in attributes:
        values = values.mask(values.isin(convert(attributes["na_values"])))
    return values


def _values(column: Any, attributes: dict[str, Any], convert: Any) -> Any:
    """Each level or text is converted once, where rdata would do it for every row."""
    classes = convert(attributes["class"]) if "class" in attributes else []
    if "integer64" in classes:
        return _integer64(np.asarray(column.value).view(np.int64))
    if "factor" in classes:
        levels = pd.Categorical(convert(attributes["levels"]))
        return levels.take(np.ma.filled(column.value, 0) - 1, allow_fill=True)
    if column.info.type.name != "STR":
        return convert(_bare(column))
    keys = pd.Series([(text.value, text.info.gp) for text in column.value])  # bytes and encoding
    distinct = [column.value[row] for row in keys.drop_duplicates().index]
    return convert(replace(_bare(column), value=distinct))[keys.factorize()[0]]


def _bare(vector: Any) -> Any:
    """Without its attributes, which rdata would take longer to convert than the values."""
    return replace(vector, attributes=None)


def _integer64(values: np.ndarray) -> pd.Series:
    """bit64 keeps integers in the bits of doubles. As digits, they stay exact past 2⁵³."""
    return pd.Series(values).astype("str").mask(values == np.iinfo(np.int64).min)


def _variable(name: str, attributes: dict[str, Any], convert: Any) -> Variable:
    label = str(convert(attributes["label"])[0]) if "label" in attributes else ""
    labels, codes = attributes.get("labels"), {}
    if labels is not None:
        words = convert(_pairs(labels.attributes)["names"]).tolist()
        codes = dict(zip(pd.Series(convert(_bare(labels))).tolist(), words))
    return Variable(name, label, codes, "na_range" in attributes or "na_values" in attributes)
