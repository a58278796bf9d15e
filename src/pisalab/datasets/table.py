"""From a file or a name to a table of numbers and text, with gaps as NaN."""

import os
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.cache import Store
from pisalab.coerce import coerce
from pisalab.datasets import cells, codes, pisa
from pisalab.datasets.formats import open_source
from pisalab.datasets.formats.memory import InMemory
from pisalab.datasets.formats.source import Source, Variable, check_limit
from pisalab.datasets.registry import STAND_IN, locate, settle
from pisalab.datasets.roles import find
from pisalab.datasets.standin import generate
from pisalab.errors import InputError, suggest
from pisalab.paths import fingerprint


def read_table(
    path_or_name: str | os.PathLike | pd.DataFrame,
    columns: Iterable[str] | None = None,
    country: str | None = None,
    *,
    encoding: str | None = None,
    missing: Any = None,
    text: Iterable[str] = (),
    sheet: str | None = None,
    year: int | None = None,
) -> pd.DataFrame:
    """These columns, in any letter case, for one country's rows, in file order.

    ``missing`` lists values that mean a gap, as ``99`` or ``"age=99"``; ``"none"`` says that
    numbers such as 99 are data. The columns in ``text`` may mix numbers and words. ``attrs``
    holds the ``labels``, the ``value_labels``, and how many ``missing_codes`` became gaps.
    """
    data = _settle(path_or_name)
    header = _header(data, encoding)
    names = [variable.name for variable in header]
    asked = names if columns is None else coerce("columns", columns, list[str])
    wanted = list(dict.fromkeys(find(name, names, "columns") for name in asked))
    for name in wanted:
        if names.count(name) > 1:
            raise InputError(f"The file has two columns named {name}. Rename one of them.")
    described, said = (
        {variable.name: variable for variable in header},
        codes.declared(missing, names),
    )
    raw, text = _rows(data, encoding, wanted, country, described), set(text)
    notes, raw.attrs, known = raw.attrs, {}, pisa.is_pisa(names)
    trusted, recent = any(variable.declares_missing for variable in header), pisa.is_recent(names)
    table, counts = {}, {}
    for name, column in raw.items():
        if column.dtype == object:
            named = name in text or (known and name.upper() in pisa.CATEGORIES | pisa.IDS)
            column = cells.parse(column, said[name], named, **notes)
        guess = not trusted and codes.NONE not in said[name]
        if not is_numeric_dtype(column):
            gaps = column.str.casefold().isin(said[name] - {codes.NONE})
        else:
            gaps = column.isin(codes.numbers(said[name]))
            if guess and known:
                gaps |= column.isin(
                    codes.pisa_codes(column.mask(gaps), described[name].codes, recent)
                )
            elif guess and name not in text:
                codes.refuse_lookalikes(column.mask(gaps))
        table[name], counts[name] = column.mask(gaps), int(gaps.sum())
    frame = pd.DataFrame(table).reset_index(drop=True)
    frame.attrs = {
        "labels": {name: described[name].label for name in wanted if described[name].label},
        "value_labels": {name: described[name].codes for name in wanted if described[name].codes},
        "missing_codes": {name: count for name, count in counts.items() if count},
    }
    return frame


def variables(
    path_or_name: str | os.PathLike | pd.DataFrame,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    year: int | None = None,
) -> pd.DataFrame:
    """Each column's ``name``, ``label`` and ``codes``, from the file's header alone."""
    return pd.DataFrame(_header(_settle(path_or_name), encoding), columns=Variable._fields).iloc[
        :, :3
    ]


def _settle(data: str | os.PathLike | pd.DataFrame) -> str | InMemory:
    if isinstance(data, pd.DataFrame):
        return InMemory(data)
    name = settle(os.fspath(data))
    return InMemory(generate()) if name == STAND_IN else name


def _header(data: str | InMemory, encoding: str | None) -> list[Variable]:
    header = _ask(data, encoding, lambda source: source.variables(), "header")
    if isinstance(data, str):
        check_limit(locate(data), "columns", len(header))
    return header


def _rows(
    data: str | InMemory,
    encoding: str | None,
    columns: list[str],
    country: str | None,
    described: dict[str, Variable],
) -> pd.DataFrame:
    def read(names: list[str], only: tuple[str, str] | None) -> pd.DataFrame:
        return _ask(data, encoding, lambda source: source.read(names, only), names, only)

    if not country:
        if not len(frame := read(columns, None)):
            name = locate(data).name if isinstance(data, str) else "The frame"
            raise InputError(f"{name} has column names and no rows.")
        return frame
    column = pisa.country(described)
    if column is None:
        raise InputError(
            "country: the file has no column CNT or country. Use where to choose rows."
        )
    by_name = {words.upper(): str(code) for code, words in described[column].codes.items()}
    if not len(frame := read(columns, (column, by_name.get(country.upper(), country).upper()))):
        present = sorted(map(str, read([column], None)[column].dropna().unique()))
        raise InputError(
            f"country: the file has no rows of {country}.{suggest(country, present)} It has "
            f"{', '.join(present)}."
        )
    return frame


def _ask(
    data: str | InMemory, encoding: str | None, question: Callable[[Source], Any], *key: Any
) -> Any:
    """The answer of the file's reader, or of the cache while the file is unchanged."""
    if isinstance(data, InMemory):
        return question(data)
    path = locate(data)
    try:
        return Store("tables").remember(
            lambda: question(open_source(path, encoding)), fingerprint(path), encoding, key
        )
    except (InputError, OSError, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:  # each library has its own errors, and Rust's are no Exception
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(
            f"{path.name} is cut off, damaged or not what its extension says ({reason}). "
            "Download or save it again."
        ) from error
