"""Asking a file, a registered name or a DataFrame for its columns, through the cache."""

import codecs
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from pisalab.cache import Store
from pisalab.datasets import conventions, cycles
from pisalab.datasets.published import published
from pisalab.datasets.standin import generate
from pisalab.errors import InputError, suggest
from pisalab.files.cells import as_text
from pisalab.files.formats import open_source
from pisalab.files.formats.memory import InMemory
from pisalab.files.formats.source import Filter, Options, Source, check_limit
from pisalab.files.registry import STAND_IN, choose_source, locate
from pisalab.paths import fingerprint
from pisalab.progress import waiting

Data: TypeAlias = str | os.PathLike | pd.DataFrame
_ENDED = ("fill whole buffer", "expected number of rows", "end of file", "EOF")


class Reader:
    """``variables`` describes the columns by name, and `rows` reads some. A frame is never cached."""

    def __init__(self, data: Data, encoding: str | None = None, sheet: str | None = None) -> None:
        self.options = Options(_codec(encoding), str(sheet) if sheet else None)
        self.origin = "" if isinstance(data, pd.DataFrame) else choose_source(os.fspath(data))
        self.path = None if self.origin in ("", STAND_IN) else locate(self.origin)
        self.name = self.path.name if self.path else "The frame"
        self.source: Source | None = None
        if not self.path:
            self.source = InMemory(generate() if self.origin else data)
        header = self._ask(lambda source: source.variables(), "header")
        check_limit(Path(self.name), "columns", len(header))
        self.names = [variable.name for variable in header]
        self.variables = dict(zip(self.names, header))
        self.known, self.dating = cycles.recognized(self.names), cycles.cycle_columns(self.names)
        self.country = conventions.country(self.names)
        if self.country and self.country.upper() == "IDCNTRY":  # the IEA's, which has no labels
            numbers = dict(published("country_numbers").to_numpy())
            variable = self.variables[self.country]
            self.variables[self.country] = variable._replace(codes=variable.codes | numbers)

    def year(self) -> int:
        """The cycle that the file's name or its choice of columns tells, or 0."""
        named = [cycle for cycle in self.known if cycle.has("code", Path(self.name).stem)]
        found = named or cycles.possible(self.known, self.names)
        return found[0].year if len(found) == 1 else 0

    def rows(self, columns: list[str], country: str | None) -> pd.DataFrame:
        """These columns as the format gives them, for one country or for all."""
        only = self._filter(country) if country else None
        if len(frame := self._read(columns, only)):
            return frame
        if not only:
            raise InputError(f"{self.name} has column names and no rows.")
        present = sorted(map(as_text, self._read([only[0]], None)[only[0]].dropna().unique()))
        raise InputError(
            f"country: {self.name} has no rows of {country}.{suggest(only[1], present)} "
            f"It has {', '.join(present)}."
        )

    def _filter(self, country: str) -> tuple[str, str]:
        """The country's column and its code, which may have been given by its label."""
        if not self.country:
            raise InputError("country: the file has no column CNT or country. Use where instead.")
        codes = {words.upper(): code for code, words in self.variables[self.country].codes.items()}
        return self.country, as_text(codes.get(as_text(country).upper(), country)).upper()

    def _read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        return self._ask(lambda source: source.read(columns, only), columns, only)

    def _ask(self, question: Callable[[Any], Any], *key: Any) -> Any:
        """The answer of the format's reader, or of the cache while the file is unchanged."""
        if (path := self.path) is None:
            return question(self.source)

        def answer() -> Any:
            self.source = self.source or open_source(path, self.options)
            with waiting(f"Reading {path.name}"):
                return question(self.source)

        try:
            return Store("tables").remember(answer, fingerprint(path), self.options, key)
        except (InputError, MemoryError, KeyboardInterrupt, SystemExit, ImportError):
            raise
        # Each library has its own errors, and those from Rust are no Exception.
        except BaseException as error:
            raise InputError(f"{self.name} {_cause(error, self.options.encoding)}") from error


def _codec(encoding: str | None) -> str | None:
    try:
        return codecs.lookup(encoding).name if encoding else None
    except LookupError:
        raise InputError(f"encoding: {encoding!r} is unknown. Try utf-8 or cp1252.") from None


def _cause(error: BaseException, encoding: str | None) -> str:
    """The rest of a sentence about the file. It claims no more than the error shows."""
    reason = str(error).partition("\n")[0] or type(error).__name__
    if isinstance(error, UnicodeError) or "invalid byte sequence" in reason:
        return f"is not {encoding or 'UTF-8'} text. Set encoding, for example to cp1252 or cp1254."
    if isinstance(error, PermissionError):
        return "could not be opened. Close it in any other program, and check that you may read it."
    if isinstance(error, EOFError) or any(word in reason for word in _ENDED):
        return f"is cut off ({reason}). Download or copy it again."
    return f"could not be read: {reason}"
