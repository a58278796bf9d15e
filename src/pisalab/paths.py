"""Where the package finds its own files and keeps downloads and caches."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import platformdirs

PACKAGE = Path(__file__).resolve().parent
FINGERPRINT_BYTES = 2**20  # how much of a file's start enters its fingerprint


def bundled(folder: str) -> Path:
    """``notebooks`` or ``data``: the copy inside the wheel, or else the checkout's."""
    packaged = PACKAGE / "bundled" / folder
    if packaged.is_dir():
        return packaged
    checkout = PACKAGE.parent.parent
    return checkout / folder


def cache_folder() -> Path:
    """The folder for parsed tables and finished fits, which may be deleted at any time."""
    return _folder("PISALAB_CACHE", platformdirs.user_cache_dir("pisalab"))


def data_folder() -> Path:
    """The folder for verified downloads, which may be read-only."""
    return _folder("PISALAB_DATA", platformdirs.user_data_dir("pisalab"))


def _folder(variable: str, default: str) -> Path:
    """The folder that this environment variable names, or else the default."""
    return Path(os.environ.get(variable) or default).expanduser().resolve()


def fingerprint(path: Path) -> tuple:
    """What changes whenever a file does, and is quick to get even for one of gigabytes."""
    status = path.stat()
    with path.open("rb") as file:
        start = hashlib.sha256(file.read(FINGERPRINT_BYTES)).hexdigest()
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns, start


def sha256(path: Path) -> str:
    """The checksum of the whole file, in hexadecimal digits."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def named_files(values: Iterable[Any]) -> list[Path]:
    """The existing files that these parameter values name, alone, in a list or between commas."""
    files = []
    for value in values:
        if isinstance(value, list | tuple):
            files += named_files(value)
        elif isinstance(value, str | Path):
            files += _files_in_text(str(value))
    return list(dict.fromkeys(files))


def _files_in_text(text: str) -> list[Path]:
    # pathlib would raise an error for a text that is too long to be a file's name.
    whole = os.path.expanduser(text.strip())  # noqa: PTH111
    if os.path.isfile(whole):  # noqa: PTH113
        return [Path(whole).absolute()]
    if "," in text:
        return named_files(text.split(","))
    return []


def shareable(values: Mapping[str, Any]) -> dict[str, Any]:
    """Parameters as others may see them: a file by its name alone, and no table's rows."""
    return {name: _shareable_value(value) for name, value in values.items() if name != "out"}


def _shareable_value(value: Any) -> Any:
    if isinstance(value, str) and _is_path(value):
        return Path(value).name
    if isinstance(value, list):
        return [_shareable_value(item) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    return f"a {type(value).__name__}"


def _is_path(text: str) -> bool:
    # pathlib would raise an error for a text that is too long to be a file's name.
    return os.path.isabs(text) or os.path.isfile(text)  # noqa: PTH113, PTH117
