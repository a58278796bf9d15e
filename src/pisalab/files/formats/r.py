"""R's .rda and .rds files, with the labels that the haven package leaves on columns.

The rdata package parses a file into a tree of R's objects. Each has a type, a ``value`` and
``attributes``; a data frame is a list of vectors. Its own conversion of a whole data frame is
slow, so the columns are converted here, one by one.
"""

import bz2
import gzip
import lzma
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pisalab.cache import Store
from pisalab.errors import InputError
from pisalab.files.formats.source import (
    HARMLESS_BYTES,
    MAX_EXPANSION,
    Filter,
    Options,
    Variable,
    check_limit,
    codes_in_range,
    factor_levels,
    select,
    unpacked_limit,
)
from pisalab.paths import fingerprint

MAX_UNPACKED_BYTES = 4_000_000_000  # since the file is parsed in memory
INTEGER64_NA = np.iinfo(np.int64).min

#: How to open a compressed file, by its first two bytes.
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}

RObject: TypeAlias = Any  # rdata's class of that name, which is slow to import
Convert: TypeAlias = Callable[[RObject], Any]  # from an R vector to a NumPy array


class RData:
    """An R file with one data frame. It can only be parsed whole, so the result is cached."""

    def __init__(self, path: Path, options: Options) -> None:
        self.frame, self.header = Store("tables").remember(
            lambda: _parse(path, options.encoding), fingerprint(path), options.encoding
        )
        check_limit(path, "rows", len(self.frame))

    def variables(self) -> list[Variable]:
        """The columns in file order, with their labels."""
        return self.header

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        """These columns, for the rows that pass the filter."""
        return select(self.frame, columns, only)


def _parse(path: Path, encoding: str | None) -> tuple[pd.DataFrame, list[Variable]]:
    """The file's table, and the description of its columns."""
    import rdata  # slow to import, and not needed once the table is in the cache

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing constructor|Wrong extension|Unknown file type")
        warnings.filterwarnings("error", "Exception while decoding")
        parsed = rdata.parser.parse_data(_unpacked(path))
        encoding = encoding or _native_encoding(parsed.extra.encoding)
        converter = rdata.conversion.SimpleConverter(default_encoding=encoding)
        try:
            data_frame = _single_data_frame(path, parsed.object)
            return _convert_data_frame(data_frame, converter.convert)
        except UserWarning as warning:
            raise UnicodeError from warning


def _unpacked(path: Path) -> bytes:
    """The file's content without its compression. What expands past the limit is refused."""
    limit = min(unpacked_limit(path), MAX_UNPACKED_BYTES)
    with path.open("rb") as file:
        opener = _OPENERS.get(file.read(2), open)
    with opener(path, "rb") as stream:
        content = stream.read(HARMLESS_BYTES)
        stream.seek(limit)  # which counts any further bytes without holding them in memory
        if stream.read(1):
            raise InputError(
                f"{path.name} expands past the limit for R files, which is "
                f"{MAX_EXPANSION} times their own size and {MAX_UNPACKED_BYTES:,} bytes. "
                "In R, save the countries and variables that you need, or save it as Parquet."
            )
        if len(content) == HARMLESS_BYTES:
            stream.seek(0)
            content = stream.read()
    return content


def _native_encoding(declared: str | None) -> str:
    """The code page that the file declares, as R does from version 3.6 on, or else UTF-8."""
    if declared and declared.upper().startswith(("CP", "ISO")):
        return declared.upper()
    return "utf-8"


def _single_data_frame(path: Path, root: RObject) -> RObject:
    """The one data frame among the file's objects."""
    objects = _pairlist(root)
    if not objects:  # an .rds file holds one object, without a name
        objects = {path.stem: root}
    frames = [item for item in objects.values() if "row.names" in _attributes(item)]
    if len(frames) != 1:
        raise InputError(
            f"{path.name} holds {len(frames)} data frames among {', '.join(objects)}. "
            "In R, save the one to analyse with saveRDS()."
        )
    return frames[0]


def _convert_data_frame(
    data_frame: RObject, convert: Convert
) -> tuple[pd.DataFrame, list[Variable]]:
    """The columns that hold one value for each row, and their descriptions."""
    columns = {}
    variables = []
    for name, vector in zip(_names(data_frame, convert), data_frame.value):
        if _has_one_value_a_row(vector):
            variables.append(_describe(name, vector, convert))
            values = pd.Series(_convert_values(vector, convert))
            columns[name] = _blank_user_missing(values, vector, convert)
    return pd.DataFrame(columns), variables


def _has_one_value_a_row(vector: RObject) -> bool:
    """False for a list and for a wide matrix. R's scale() leaves a matrix of one column."""
    if _type(vector) == "VEC":
        return False
    attributes = _attributes(vector)
    if "dim" not in attributes:
        return True
    dimensions = attributes["dim"].value
    return np.prod(dimensions[1:]) <= 1


def _describe(name: str, vector: RObject, convert: Convert) -> Variable:
    """A column with the label, value labels and user-missing values that haven took from SPSS."""
    attributes = _attributes(vector)
    label = ""
    if "label" in attributes:
        label = str(convert(attributes["label"])[0])
    value_labels = {}
    if "labels" in attributes:
        labelled_codes = attributes["labels"]  # a vector of codes, whose names are their labels
        codes = pd.Series(convert(_without_attributes(labelled_codes))).tolist()
        value_labels = dict(zip(codes, _names(labelled_codes, convert)))
    declares_missing = "na_range" in attributes or "na_values" in attributes
    user_missing = []
    if "na_values" in attributes:
        user_missing += pd.Series(convert(attributes["na_values"])).tolist()
    if "na_range" in attributes:
        lowest, highest = map(float, convert(attributes["na_range"]))
        user_missing += codes_in_range(lowest, highest, value_labels)
    order = factor_levels(convert(attributes["levels"])) if "levels" in attributes else ()
    return Variable(name, label, value_labels, declares_missing, tuple(user_missing), order)


def _blank_user_missing(values: pd.Series, vector: RObject, convert: Convert) -> pd.Series:
    """The values, with NaN for those that haven marks as SPSS's user-missing."""
    attributes = _attributes(vector)
    if "na_range" in attributes:
        lowest, highest = convert(attributes["na_range"])
        values = values.mask(values.between(lowest, highest))
    if "na_values" in attributes:
        missing_codes = convert(attributes["na_values"])
        values = values.mask(values.isin(missing_codes))
    return values


def _convert_values(vector: RObject, convert: Convert) -> Any:
    """A vector's values, in a form that pandas takes as a column."""
    attributes = _attributes(vector)
    classes = convert(attributes["class"]) if "class" in attributes else []
    if "integer64" in classes:
        return _convert_integer64(vector)
    if "factor" in classes:
        return _convert_factor(vector, convert)
    if _type(vector) == "STR":
        return _convert_texts(vector, convert)
    return convert(_without_attributes(vector))


def _convert_integer64(vector: RObject) -> pd.Series:
    """bit64 keeps integers in the bits of doubles. As digits, they stay exact past 2⁵³."""
    integers = np.asarray(vector.value).view(np.int64)
    digits = pd.Series(integers).astype("str")
    return digits.mask(integers == INTEGER64_NA)


def _convert_factor(vector: RObject, convert: Convert) -> pd.Categorical:
    """Each level is converted once, where rdata would do it for every row."""
    levels = pd.Categorical(convert(_attributes(vector)["levels"]))
    # R counts the levels from 1. pandas counts from 0, and takes -1 for a missing value.
    positions = np.ma.filled(vector.value, 0) - 1
    return levels.take(positions, allow_fill=True)


def _convert_texts(vector: RObject, convert: Convert) -> np.ndarray:
    """Each distinct text is decoded once, where rdata would do it for every row."""
    texts = vector.value
    bytes_and_encodings = pd.Series([(text.value, text.info.gp) for text in texts])
    first_rows = bytes_and_encodings.drop_duplicates().index
    distinct = replace(_without_attributes(vector), value=[texts[row] for row in first_rows])
    positions, _ = bytes_and_encodings.factorize()
    return convert(distinct)[positions]


def _type(item: RObject) -> str:
    """R's name for the object's type: VEC is a list, LIST a pairlist and STR a vector of texts."""
    return item.info.type.name


def _names(item: RObject, convert: Convert) -> list[str]:
    """What R's names() gives."""
    return convert(_attributes(item)["names"]).tolist()


def _attributes(item: RObject) -> dict[str, RObject]:
    """What R's attributes() gives."""
    return _pairlist(item.attributes)


def _without_attributes(vector: RObject) -> RObject:
    """The bare vector, since rdata takes longer to convert the attributes than the values."""
    return replace(vector, attributes=None)


def _pairlist(node: RObject) -> dict[str, RObject]:
    """The items of an R pairlist by name. Each node holds an item and the next node."""
    items = {}
    while node is not None and _type(node) == "LIST":
        symbol = node.tag.referenced_object or node.tag
        name = symbol.value.value.decode(errors="replace")
        item, node = node.value
        items[name] = item
    return items
