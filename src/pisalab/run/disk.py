"""Moving, writing and removing files where Windows, Office and OneDrive get in the way."""

import os
import shutil
import stat
import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from pisalab.cache import Store
from pisalab.errors import InputError
from pisalab.paths import fingerprint, sha256

#: A virus scanner or OneDrive holds a file for a moment after it is written. These waits outlast it.
RETRY_SECONDS = (0.05, 0.15, 0.3, 0.5)


def move(source: Path, target: Path) -> None:
    """Give a file or a folder a new name, and make the folders on the way there."""
    target.parent.mkdir(parents=True, exist_ok=True)
    _with_retries(lambda: source.rename(target))


def write_whole(path: Path, content: bytes) -> None:
    """Write a file. If that fails, as on a full disk, what was there before stays as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".pisalab-{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # a network drive reports only here that it is full
        _with_retries(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)


def check_closed(path: Path) -> None:
    """Refuse a file that cannot be replaced because a program, such as Word, holds it open."""
    try:
        # Renaming a file to itself changes nothing, yet Windows refuses it for one that is held.
        _with_retries(lambda: os.rename(path, path))  # noqa: PTH104
    except PermissionError:
        raise InputError(f"{path} is open in another program. Close it, and run again.") from None


def remove_tree(folder: Path) -> None:
    """Remove a folder with all that is in it, as far as other programs allow."""
    with suppress(OSError):
        for path in [folder, *folder.rglob("*")]:
            _make_writable(path)
    shutil.rmtree(folder, ignore_errors=True)


def remove_if_empty(folder: Path) -> None:
    """Remove a folder that holds nothing, if other programs allow it."""
    with suppress(OSError):
        if not any(folder.iterdir()):
            _make_writable(folder)
            folder.rmdir()


def free_name(folder: Path, stem: str, suffix: str = "") -> Path:
    """A path in the folder that is not taken: ``stem``, or else ``stem-2``, ``stem-3`` and so on."""
    path = folder / f"{stem}{suffix}"
    count = 1
    while path.exists():
        count += 1
        path = folder / f"{stem}-{count}{suffix}"
    return path


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether the file is one of the others, under whatever name or link."""
    return path.exists() and any(other.exists() and other.samefile(path) for other in others)


def _make_writable(path: Path) -> None:
    """OneDrive marks folders read-only, and Windows removes nothing that is marked so."""
    mode = path.lstat().st_mode
    if not mode & stat.S_IWUSR and not path.is_symlink():
        path.chmod(mode | stat.S_IWUSR)


def _with_retries(action: Callable[[], object]) -> None:
    for seconds in RETRY_SECONDS:
        try:
            action()
            return
        except PermissionError:
            time.sleep(seconds)
    action()


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write each content under its name, such as ``tables/sweep.csv``, inside the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def cached_checksum(path: Path) -> str:
    """A file's SHA-256. It may hold gigabytes, so it is read only if its fingerprint is new."""
    return Store("tables").remember(lambda: sha256(path), "checksum", fingerprint(path))
