"""Reading the table that ``labels`` names: two columns of text, with or without a header."""

import codecs
import csv
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from locale import getencoding
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import pandas as pd

from pisalab.errors import InputError
from pisalab.files.cells import as_text
from pisalab.files.formats import DATA_SUFFIXES, TEXT_SUFFIXES, WORKBOOK_SUFFIXES
from pisalab.files.formats.archive import checked_members, unpack
from pisalab.files.formats.dialect import SEPARATOR_NAMES
from pisalab.files.reader import FileReader, file_options

#: What Excel's plain "CSV" is in Turkey and Western Europe, in Central Europe, and on the Baltic.
LATIN_SCRIPT = ["cp1254", "cp1250", "cp1257"]
#: And for Cyrillic, Greek, Hebrew, Arabic, Chinese (twice), Japanese and Korean.
OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp936", "cp950", "cp932", "cp949"]
TURKISH_LETTERS = set("çğıöşüÇĞİÖŞÜâ".encode("cp1254"))
REPEATS = 20  # of a few words, since charset_normalizer judges no short text


class LabelTable(NamedTuple):
    """Each name with its words, as they were typed."""

    pairs: list[tuple[str, str]]
    may_have_header: bool = False  # as its first pair
    guessed_encoding: str = ""


def read_label_table(source: Any, encoding: str = "") -> LabelTable:
    """The rows of a file or a DataFrame. ``encoding`` is for text that is not Unicode.

    >>> read_label_table(pd.DataFrame([["ESCS", " Status "], ["sex=1", "Girl"]])).pairs
    [('ESCS', 'Status'), ('sex=1', 'Girl')]
    """
    if isinstance(source, pd.DataFrame):
        return LabelTable(_pairs(source.to_numpy(object)))
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"labels: there is no file {source}.")
    if path.suffix.lower() == ".zip":
        path = unpack(path, DATA_SUFFIXES)
    if path.suffix.lower() in TEXT_SUFFIXES:
        text, guess = _decoded(path, encoding)
        return LabelTable(_pairs(_text_rows(text)), may_have_header=True, guessed_encoding=guess)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return LabelTable(_pairs(_sheet_rows(path)), may_have_header=True)
    file = FileReader(path, file_options(encoding, None))
    return read_label_table(file.read([variable.name for variable in file.variables()], None))


def _pairs(rows: Iterable[Iterable[Any]]) -> list[tuple[str, str]]:
    """The rows of two filled cells. A title, or a name whose words are left empty, says nothing."""
    pairs = []
    has_rows = False
    for row in rows:
        cells = [" ".join(as_text(cell).split()) for cell in row if not pd.isna(cell)]
        cells = [cell for cell in cells if cell]
        has_rows = has_rows or bool(cells)
        if len(cells) > 2:
            raise InputError(
                f"labels: the row of {cells[0]} has {len(cells)} cells. Give two: a name, and the "
                "words for it. In a CSV file, put words that hold a comma in quotation marks."
            )
        if len(cells) == 2:
            pairs.append((cells[0], cells[1]))
    if has_rows and not pairs:
        raise InputError("labels: the table needs two columns: a name, and the words for it.")
    return pairs


def _sheet_rows(path: Path) -> Any:
    """The cells of the first sheet."""
    try:
        if path.suffix.lower() != ".xls":
            checked_members(path)
        sheet = pd.read_excel(path, header=None, dtype=object, na_filter=False, engine="calamine")
    except InputError:
        raise
    except Exception as error:  # each kind of damage has its own class
        raise InputError(f"labels: {path.name} could not be read: {error}") from error
    return sheet.to_numpy()


def _text_rows(text: str) -> list[list[str]]:
    """The cells, by the separator that splits the most rows."""
    text = re.sub(r'\A"?sep=."?\s*\n', "", text)  # a hint for Excel
    tables = []
    for separator in SEPARATOR_NAMES:
        lines = io.StringIO(text, newline="")
        tables.append(list(csv.reader(lines, delimiter=separator, skipinitialspace=True)))
    return max(tables, key=lambda rows: sum(len(row) > 1 for row in rows))


def _decoded(path: Path, encoding: str) -> tuple[str, str]:
    """The file's text, and its encoding if that had to be guessed."""
    content = path.read_bytes()
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf_16", errors="replace"), ""
    with suppress(UnicodeDecodeError):
        return content.decode("utf_8_sig"), ""
    try:
        guess = "" if encoding else _code_page(content)
        return content.decode(encoding or guess), guess
    except (UnicodeDecodeError, LookupError):
        raise InputError(
            f"labels: the encoding of {path.name} is not clear. In Excel, save it as a workbook "
            "or as CSV UTF-8. Or set encoding, for example to cp1251."
        ) from None


def _code_page(content: bytes) -> str:
    """The code page in which the text reads as a language. Raises `LookupError` if none does.

    This computer's own comes first, since its Excel has probably saved the file.
    """
    words = re.findall(rb"[A-Za-z]*[\x80-\xff][\x40-\xff]*", content)
    letters = b"".join(words)
    not_english = [byte for byte in letters if not chr(byte).isascii()]
    this_computer = getencoding()
    if TURKISH_LETTERS.issuperset(not_english) or len(not_english) < len(letters) / 2:
        return this_computer if this_computer in LATIN_SCRIPT else LATIN_SCRIPT[0]
    if this_computer in OTHER_SCRIPTS:
        return this_computer
    guess = charset_normalizer.from_bytes(
        b" ".join(words * REPEATS), cp_isolation=OTHER_SCRIPTS
    ).best()
    if guess is None:
        raise LookupError
    return guess.encoding
