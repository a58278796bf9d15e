"""Taking the data file out of a zip archive, into the cache."""

import os
import re
import struct
import zipfile
import zlib
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

import inflate64
import joblib

from pisalab.errors import InputError
from pisalab.files.formats.source import MOST_EXPANSION, check_limit, most_unpacked
from pisalab.paths import cache_folder, fingerprint
from pisalab.progress import progress

DEFLATE64 = 9
PIECE = 1 << 16  # small, since Deflate64 can expand a piece thousands of times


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
    if size > most_unpacked(path):
        raise InputError(
            f"{path.name} expands to {size:,} bytes, "
            f"past the limit of {MOST_EXPANSION} times its own size. "
            "If you trust it, unzip it and give the data file."
        )
    return found


def unpack(path: Path, suffixes: Container[str]) -> Path:
    """The extracted data file. Only the last part of a member's name is ever used."""
    member = _choose(path, members(path), suffixes)
    if member.flag_bits & 1:
        raise InputError(f"{path.name} has a password. Unzip it and give the data file.")
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(member.filename).name)
    target = cache_folder() / "unzipped" / joblib.hash(fingerprint(path)) / name
    if not target.exists():
        target.parents[1].mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parents[1]) as folder:
            _extract(path, member, whole := Path(folder, name))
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
            f"{', '.join(m.filename for m in list(names.values())[:20])}. "
            "Unzip it and give the file to read."
        )
    return names[chosen[0]]


def _extract(path: Path, member: zipfile.ZipInfo, target: Path) -> None:
    """Write the member, and stop as soon as it differs from what the archive says of it."""
    pieces = _deflate64 if member.compress_type == DEFLATE64 else _ordinary
    checksum = 0
    with target.open("wb") as file, suppress(zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        for piece in pieces(path, member):
            file.write(piece)
            checksum = zlib.crc32(piece, checksum)
            if file.tell() > member.file_size:
                break
    if (checksum, target.stat().st_size) != (member.CRC, member.file_size):
        raise InputError(
            f"{path.name} is damaged: {member.filename} does not match its checksum (CRC). "
            "Download it again."
        )


def _ordinary(path: Path, member: zipfile.ZipInfo) -> Iterator[bytes]:
    with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
        yield from _pieces(stream, member.file_size, path)


def _deflate64(path: Path, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """The OECD's method from 2025 on, which zipfile lacks."""
    with path.open("rb") as file:
        file.seek(member.header_offset + 26)  # the lengths of the name and of the extra field
        file.seek(sum(struct.unpack("<HH", file.read(4))), os.SEEK_CUR)
        yield from map(inflate64.Inflater().inflate, _pieces(file, member.compress_size, path))


def _pieces(stream: IO[bytes], size: int, path: Path) -> Iterator[bytes]:
    starts = range(0, size, PIECE)
    for start in progress(starts, f"Unpacking {path.name}", len(starts)):
        yield stream.read(min(PIECE, size - start))
