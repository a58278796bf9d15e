"""From a path to a table: open the file by its format, cache what was read, and explain failures."""

import codecs
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from pisalab.cache import Store
from pisalab.errors import InputError
from pisalab.files.formats import open_source
from pisalab.files.formats.memory import InMemory
from pisalab.files.formats.source import Filter, Options, Source, TypedSource, Variable, check_limit
from pisalab.paths import fingerprint
from pisalab.progress import waiting

#: How the libraries' messages say that a file ended too soon.
_SIGNS_OF_TRUNCATION = ("fill whole buffer", "expected number of rows", "end of file", "EOF")
#: Errors that explain themselves, or that are no fault of the file.
_PASSED_ON = (InputError, MemoryError, KeyboardInterrupt, SystemExit, ImportError)


class FileReader:
    """Reads a file of any format. While the file is unchanged, the cache answers in its place."""

    def __init__(self, path: Path, options: Options) -> None:
        self.path = path
        self.options = options
        self.name = path.name
        self._source: Source | None = None  # opened only if the cache has no answer

    def variables(self) -> list[Variable]:
        """The columns in file order, with their labels."""
        header = self._cached(lambda source: source.variables(), key=("header",))
        check_limit(self.path, "columns", len(header))
        return header

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        """These columns, for the rows that pass the filter."""
        return self._cached(lambda source: source.read(columns, only), key=(columns, only))

    def as_typed(self, columns: list[str]) -> pd.DataFrame:
        """These columns for all rows. Cells that people typed keep their spelling, as 7.10 does."""

        def read(source: Source) -> pd.DataFrame:
            if isinstance(source, TypedSource):
                return source.as_typed(columns)
            return source.read(columns, None)

        return self._cached(read, key=("as typed", columns))

    def percent_columns(self) -> dict[str, float]:
        """The columns that the file marks as percentages, each with what 100% is read as."""

        def read(source: Source) -> dict[str, float]:
            return source.percent_columns() if isinstance(source, TypedSource) else {}

        return self._cached(read, key=("percent columns",))

    def _cached(self, read: Callable[[Source], Any], key: tuple) -> Any:
        """What ``read`` gets from the open file. ``key`` identifies that request in the cache."""

        def read_from_file() -> Any:
            if self._source is None:
                self._source = open_source(self.path, self.options)
            with waiting(f"Reading {self.name}"):
                return read(self._source)

        try:
            store = Store("tables")
            return store.remember(read_from_file, fingerprint(self.path), self.options, key)
        except _PASSED_ON:
            raise
        # Each library has its own errors, and those from Rust are no Exception.
        except BaseException as error:
            raise InputError(_explain(error, self.name, self.options.encoding)) from error


class FrameReader:
    """Reads a DataFrame as `FileReader` reads a file. A frame is never cached."""

    name = "The frame"

    def __init__(self, frame: pd.DataFrame) -> None:
        self._source = InMemory(frame)

    def variables(self) -> list[Variable]:
        """The columns in order, with the labels that the frame's ``attrs`` give them."""
        header = self._source.variables()
        check_limit(Path(self.name), "columns", len(header))
        return header

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        """These columns, for the rows that pass the filter."""
        return self._source.read(columns, only)

    def as_typed(self, columns: list[str]) -> pd.DataFrame:
        """These columns for all rows."""
        return self._source.read(columns, None)

    def percent_columns(self) -> dict[str, float]:
        """A frame marks no column as one of percentages."""
        return {}


def file_options(encoding: str | None, sheet: str | None) -> Options:
    """The user's encoding and sheet in their standard spelling. An unknown encoding is refused.

    >>> file_options("Windows-1254", "")
    Options(encoding='cp1254', sheet=None)
    """
    sheet_name = str(sheet) if sheet else None
    return Options(_codec(encoding), sheet_name)


def _codec(encoding: str | None) -> str | None:
    """Python's name for the encoding."""
    if not encoding:
        return None
    try:
        return codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"encoding: {encoding!r} is unknown. Try utf-8 or cp1252.") from None


def _explain(error: BaseException, name: str, encoding: str | None) -> str:
    """Why the file of this name could not be read. It claims no more than the error shows."""
    first_line = str(error).partition("\n")[0]
    reason = first_line or type(error).__name__
    if isinstance(error, UnicodeError) or "invalid byte sequence" in reason:
        assumed = encoding or "UTF-8"
        return f"{name} is not {assumed} text. Set encoding, for example to cp1252 or cp1254."
    if isinstance(error, PermissionError):
        return (
            f"{name} could not be opened. "
            "Close it in any other program, and check that you may read it."
        )
    if isinstance(error, EOFError) or any(sign in reason for sign in _SIGNS_OF_TRUNCATION):
        return f"{name} is cut off ({reason}). Download or copy it again."
    return f"{name} could not be read: {reason}"
