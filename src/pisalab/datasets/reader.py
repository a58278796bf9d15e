"""Asking a file, a registered name or a DataFrame for its columns, through the cache."""

import codecs
import os
from collections.abc import Callable
from typing import Any, TypeAlias

import pandas as pd

from pisalab.cache import Store
from pisalab.datasets import conventions
from pisalab.datasets.cells import as_text
from pisalab.datasets.formats import open_source
from pisalab.datasets.formats.memory import InMemory
from pisalab.datasets.formats.source import Filter, Options, Source, check_limit
from pisalab.datasets.registry import STAND_IN, locate, settle
from pisalab.datasets.standin import generate
from pisalab.errors import InputError, suggest
from pisalab.paths import fingerprint

Data: TypeAlias = str | os.PathLike | pd.DataFrame


class Reader:
    """``variables`` describes the columns, and `rows` reads some. A DataFrame is never cached."""

    def __init__(self, data: Data, encoding: str | None, sheet: str | None) -> None:
        self.options = Options(_codec(encoding), str(sheet) if sheet else None)
        self.source: Source | None = None
        if isinstance(data, pd.DataFrame):
            self.path, self.source = None, InMemory(data)
        elif (name := settle(os.fspath(data))) == STAND_IN:
            self.path, self.source = None, InMemory(generate())
        else:
            self.path = locate(name)
        self.name = self.path.name if self.path else "The frame"
        self.variables = self._ask(lambda source: source.variables(), "header")
        if self.path:
            check_limit(self.path, "columns", len(self.variables))

    def rows(self, columns: list[str], country: str | None) -> pd.DataFrame:
        """These columns as the format gives them, for one country or for all."""
        only = self._filter(country) if country else None
        if len(frame := self._read(columns, only)):
            return frame
        if not only:
            raise InputError(f"{self.name} has column names and no rows.")
        present = sorted(map(as_text, self._read([only[0]], None)[only[0]].dropna().unique()))
        raise InputError(
            f"country: the file has no rows of {country}.{suggest(only[1], present)} "
            f"It has {', '.join(present)}."
        )

    def _filter(self, country: str) -> tuple[str, str]:
        """The country's column and its code, which may have been given by its label."""
        labels = {variable.name: variable.codes for variable in self.variables}
        if (column := conventions.country(labels)) is None:
            raise InputError(
                "country: the file has no column CNT or country. Use where to choose rows."
            )
        codes = {words.upper(): code for code, words in labels[column].items()}
        return column, as_text(codes.get(as_text(country).upper(), country)).upper()

    def _read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        return self._ask(lambda source: source.read(columns, only), columns, only)

    def _ask(self, question: Callable[[Any], Any], *key: Any) -> Any:
        """The answer of the format's reader, or of the cache while the file is unchanged."""
        if (path := self.path) is None:
            return question(self.source)

        def answer() -> Any:
            self.source = self.source or open_source(path, self.options)
            return question(self.source)

        try:
            return Store("tables").remember(answer, fingerprint(path), self.options, key)
        except (InputError, MemoryError, KeyboardInterrupt, ImportError):
            raise
        except (
            BaseException
        ) as error:  # each library has its own errors, and Rust's are no Exception
            raise InputError(f"{self.name} {_cause(error, self.options.encoding)}") from error


def _codec(encoding: str | None) -> str | None:
    try:
        return codecs.lookup(encoding).name if encoding else None
    except LookupError:
        raise InputError(
            f"encoding: {encoding!r} is unknown. Try utf-8, cp1252 or cp1254."
        ) from None


def _cause(error: BaseException, encoding: str | None) -> str:
    """The rest of a sentence about the file. It claims no more than the error shows."""
    reason = str(error).partition("\n")[0] or type(error).__name__
    if isinstance(error, UnicodeError) or "invalid byte sequence" in reason:
        return f"is not {encoding or 'UTF-8'} text. Set encoding, for example to cp1252 or cp1254."
    if isinstance(error, PermissionError):
        return "could not be opened. Close it in any other program, and check that you may read it."
    if isinstance(error, OSError) and error.strerror:
        return f"could not be read: {error.strerror}."
    if isinstance(error, EOFError) or any(word in reason for word in _ENDED):
        return f"is cut off ({reason}). Download or copy it again."
    return f"could not be read. The library for its format says: {reason}"


_ENDED = ("fill whole buffer", "expected number of rows", "end of file", "EOF")
