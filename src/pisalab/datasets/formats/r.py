"""R's .rda and .rds files, with the labels that the haven package leaves on columns."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from pisalab.cache import Store
from pisalab.datasets.formats.source import Filter, Variable, check_limit, plain, select
from pisalab.errors import InputError
from pisalab.paths import fingerprint


class RData:
    """The format can only be parsed whole, so that is done once."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.frame, self.described = Store("tables").remember(
            lambda: _parse(path, encoding), fingerprint(path), encoding
        )
        check_limit(path, "rows", len(self.frame))

    def variables(self) -> list[Variable]:
        return self.described

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        return select(self.frame, columns, only)


def _parse(path: Path, encoding: str | None) -> tuple[pd.DataFrame, list[Variable]]:
    import rdata  # slow to import, and not needed once the table is in the cache

    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Missing constructor|Unknown encoding|Wrong extension|Unknown file type"
        )
        parsed = rdata.parser.parse_file(path)
        convert = rdata.conversion.SimpleConverter(default_encoding=encoding or "utf-8").convert
        objects = _pairs(parsed.object) or {path.stem: parsed.object}
        tables = {
            name: item for name, item in objects.items() if "row.names" in _pairs(item.attributes)
        }
        if len(tables) != 1:
            raise InputError(
                f"{path.name} holds {len(tables)} data frames among {', '.join(objects)}. "
                "In R, save the one to analyse with saveRDS()."
            )
        [table] = tables.values()
        names = convert(_pairs(table.attributes)["names"]).tolist()
        described = [
            _variable(name, _pairs(x.attributes), convert) for name, x in zip(names, table.value)
        ]
        frame = pd.DataFrame({name: _column(x, convert) for name, x in zip(names, table.value)})
    return plain(frame), described


def _pairs(node: Any) -> dict[str, Any]:
    """The items of an R pairlist by their tags."""
    items = {}
    while node is not None and node.info.type.name == "LIST":
        symbol = node.tag.referenced_object or node.tag
        items[symbol.value.value.decode()], node = node.value
    return items


def _column(column: Any, convert: Any) -> pd.Series:
    """The values, less those that haven keeps as SPSS's user-missing."""
    values, attributes = pd.Series(convert(column)), _pairs(column.attributes)
    if "na_range" in attributes:
        values = values.mask(values.between(*convert(attributes["na_range"])))
    return (
        values.mask(values.isin(convert(attributes["na_values"])))
        if "na_values" in attributes
        else values
    )


def _variable(name: str, attributes: dict[str, Any], convert: Any) -> Variable:
    label = str(convert(attributes["label"])[0]) if "label" in attributes else ""
    labels, codes = attributes.get("labels"), {}
    if labels is not None:
        words = convert(_pairs(labels.attributes)["names"]).tolist()
        codes = dict(zip(pd.Series(convert(labels)).tolist(), words))
    return Variable(name, label, codes, "na_range" in attributes or "na_values" in attributes)
