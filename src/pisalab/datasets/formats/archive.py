"""Taking the data file out of a zip archive, into the cache."""

import re
import zipfile
from collections.abc import Container, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import joblib

from pisalab.datasets.formats.source import check_limit
from pisalab.errors import InputError
from pisalab.paths import cache_folder, fingerprint

DEFLATE64 = 9
MOST_EXPANSION = 200  # survey data shrink to between a third and a thirtieth
PIECE = 1 << 20


def members(path: Path) -> list[zipfile.ZipInfo]:
    """The archive's directory, once it is known to expand to a size that can be handled."""
    try:
        with zipfile.ZipFile(path) as archive:
            found = archive.infolist()
    except zipfile.BadZipFile:
        raise InputError(
            f"{path.name} is cut off or damaged, as after a download that did not finish. "
            "Download or save it again."
        ) from None
    size = sum(member.file_size for member in found)
    check_limit(path, "bytes", size)
    if size > max(100 * PIECE, MOST_EXPANSION * path.stat().st_size):
        raise InputError(
            f"{path.name} expands to {size:,} bytes, past the limit of {MOST_EXPANSION} times its "
            "own size. If you trust it, unzip it and give the data file."
        )
    return found


def unpack(path: Path, suffixes: Container[str]) -> Path:
    """The extracted data file. Only the last part of a member's name is ever used."""
    member = _choose(path, members(path), suffixes)
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(member.filename).name)
    target = cache_folder() / "unzipped" / joblib.hash(fingerprint(path)) / name
    if not target.exists():
        target.parents[1].mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parents[1]) as folder:
            with (whole := Path(folder, name)).open("wb") as file:
                for piece in _pieces(path, member):
                    file.write(piece)
                    if file.tell() > member.file_size:
                        raise zipfile.BadZipFile("a member is longer than the archive says")
            target.parent.mkdir(exist_ok=True)
            whole.replace(target)
    return target


def _choose(path: Path, found: list[zipfile.ZipInfo], suffixes: Container[str]) -> zipfile.ZipInfo:
    names = {PurePosixPath(m.filename.lower()): m for m in found if not m.is_dir()}
    data = [name for name in names if name.suffix in suffixes and not name.name.startswith(".")]
    data = [name for name in data if name.suffix != ".txt"] or data
    students = [name for name in data if re.search(r"stu_qqq|stu_puf|int_stu", name.name)]
    chosen = [name for name in students if "qq2" not in name.name] or data
    if len(chosen) != 1:
        raise InputError(
            f"{path.name} holds {'several data files' if chosen else 'no data file'}: "
            f"{', '.join(m.filename for m in list(names.values())[:20])}. Unzip it and give the "
            f"file to read."
        )
    return names[chosen[0]]


def _pieces(path: Path, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.compress_type == DEFLATE64:  # the OECD's from 2025 on, which zipfile cannot read
        from stream_unzip import stream_unzip

        with path.open("rb") as file:
            file.seek(member.header_offset)
            for _, _, pieces in stream_unzip(iter(partial(file.read, PIECE), b"")):
                yield from pieces
                return
    with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
        yield from iter(partial(stream.read, PIECE), b"")
