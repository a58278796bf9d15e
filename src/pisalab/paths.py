"""Where the package finds its own files and keeps downloads and caches."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import platformdirs

PACKAGE = Path(__file__).resolve().parent


def bundled(folder: str) -> Path:
    """``notebooks`` or ``data``: the copy inside the wheel, or else the checkout's."""
    packaged = PACKAGE / "bundled" / folder
    return packaged if packaged.is_dir() else PACKAGE.parents[1] / folder


def cache_folder() -> Path:
    """Holds parsed tables and finished fits, and may be deleted at any time."""
    return _folder("PISALAB_CACHE", platformdirs.user_cache_dir("pisalab"))


def data_folder() -> Path:
    """Holds verified downloads, and may be read-only."""
    return _folder("PISALAB_DATA", platformdirs.user_data_dir("pisalab"))


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()


def fingerprint(path: Path) -> tuple:
    """What changes whenever a file does, and is quick to get even for one of gigabytes."""
    status = path.stat()
    with path.open("rb") as file:
        start = hashlib.sha256(file.read(1 << 20)).hexdigest()
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns, start


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def shareable(values: Mapping[str, Any]) -> dict[str, Any]:
    """Parameters as others may see them: a file by its name alone, and no table's rows."""
    plain = {name: value for name, value in values.items() if name != "out"}
    for name, value in plain.items():
        if not isinstance(value, str | int | float | list | None):
            plain[name] = f"a {type(value).__name__}"
        elif isinstance(value, str) and (os.path.isabs(value) or os.path.isfile(value)):  # noqa: PTH113, PTH117
            plain[name] = Path(value).name
    return plain
