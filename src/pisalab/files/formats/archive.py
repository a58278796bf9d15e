"""Taking the data file out of a zip archive, into the cache."""

import os
import re
import struct
import zipfile
import zlib
from collections.abc import Container, Iterator
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZipInfo

import joblib

from pisalab.errors import InputError
from pisalab.files.formats.source import MAX_EXPANSION, check_limit, unpacked_limit
from pisalab.paths import cache_folder, fingerprint
from pisalab.progress import progress

# From the zip format's specification.
DEFLATE64 = 9  # the number of that compression method
ENCRYPTED_FLAG = 1
LENGTHS_OFFSET = 26  # where a member's header has the lengths of its name and of its extra field

CHUNK_BYTES = 64 * 2**10  # small, since Deflate64 can expand a chunk thousands of times
MAX_LISTED_MEMBERS = 20
STUDENT_FILE = re.compile(r"stu_qqq|stu_puf|int_stu")  # as the OECD has named it over the years


def checked_members(path: Path) -> list[ZipInfo]:
    """The archive's directory, unless it is damaged or would expand past the limits."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile:
        raise InputError(
            f"{path.name} is cut off or damaged, as after a download that did not finish. "
            "Download or save it again."
        ) from None
    size = sum(member.file_size for member in members)
    check_limit(path, "bytes", size)
    if size > unpacked_limit(path):
        raise InputError(
            f"{path.name} expands to {size:,} bytes, "
            f"past the limit of {MAX_EXPANSION} times its own size. "
            "If you trust it, unzip it and give the data file."
        )
    return members


def unpack(path: Path, suffixes: Container[str]) -> Path:
    """The path of the archive's data file, which has one of these extensions, once extracted."""
    member = _choose_member(path, suffixes)
    if member.flag_bits & ENCRYPTED_FLAG:
        raise InputError(f"{path.name} has a password. Unzip it and give the data file.")
    # Only the last part of the member's name is used, so nothing is written outside the cache.
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(member.filename).name)
    unzipped = cache_folder() / "unzipped"
    target = unzipped / joblib.hash(fingerprint(path)) / name
    if target.exists():
        return target
    unzipped.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=unzipped) as folder:  # the cache gets the file only if it is whole
        temporary = Path(folder, name)
        _extract(path, member, temporary)
        target.parent.mkdir(exist_ok=True)
        temporary.replace(target)
    return target


def _choose_member(path: Path, suffixes: Container[str]) -> ZipInfo:
    """The OECD's student file, or else the archive's only data file."""
    files = {}
    for member in checked_members(path):
        if not member.is_dir():
            files[PurePosixPath(member.filename.lower())] = member
    data_files = [file for file in files if file.suffix in suffixes and not _is_hidden(file)]
    if any(file.suffix != ".txt" for file in data_files):  # then the .txt files are notes
        data_files = [file for file in data_files if file.suffix != ".txt"]
    student_files = [file for file in data_files if _is_student_file(file)]
    candidates = student_files or data_files
    if len(candidates) == 1:
        return files[candidates[0]]
    problem = "several data files" if candidates else "no data file"
    names = [member.filename for member in files.values()]
    raise InputError(
        f"{path.name} holds {problem}: {', '.join(names[:MAX_LISTED_MEMBERS])}. "
        "Unzip it and give the file to read."
    )


def _is_hidden(file: PurePosixPath) -> bool:
    return file.name.startswith(".")


def _is_student_file(file: PurePosixPath) -> bool:
    """Whether it is the main student file, and not the supplement QQ2."""
    return STUDENT_FILE.search(file.name) is not None and "qq2" not in file.name


def _extract(path: Path, member: ZipInfo, target: Path) -> None:
    """Write the member, and refuse it if its size or checksum is not what the archive says."""
    if member.compress_type == DEFLATE64 and not find_spec("inflate64"):
        raise InputError(
            f"{path.name} is packed with Deflate64, which this Python cannot unpack. Unzip it and "
            "give the file to read, or use Python 3.14."
        )
    if member.compress_type == DEFLATE64:
        chunks = _unpack_deflate64(path, member)
    else:
        chunks = _unpack_with_zipfile(path, member)
    checksum = 0
    # An error in unpacking ends the file early, which the check below reports.
    with target.open("wb") as file, suppress(zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        for chunk in chunks:
            file.write(chunk)
            checksum = zlib.crc32(chunk, checksum)
            if file.tell() > member.file_size:
                break
    if checksum != member.CRC or target.stat().st_size != member.file_size:
        raise InputError(
            f"{path.name} is damaged: {member.filename} does not match its checksum (CRC). "
            "Download it again."
        )


def _unpack_with_zipfile(path: Path, member: ZipInfo) -> Iterator[bytes]:
    with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
        yield from _read_chunks(stream, member.file_size, path)


def _unpack_deflate64(path: Path, member: ZipInfo) -> Iterator[bytes]:
    """The OECD's compression method from 2025 on, which zipfile lacks."""
    inflater = import_module("inflate64").Inflater()  # not installed on Python 3.15
    with path.open("rb") as file:
        file.seek(member.header_offset + LENGTHS_OFFSET)
        name_length, extra_length = struct.unpack("<HH", file.read(4))
        file.seek(name_length + extra_length, os.SEEK_CUR)
        for chunk in _read_chunks(file, member.compress_size, path):
            yield inflater.inflate(chunk)


def _read_chunks(stream: IO[bytes], size: int, path: Path) -> Iterator[bytes]:
    """The stream's next ``size`` bytes, with a progress bar."""
    starts = range(0, size, CHUNK_BYTES)
    for start in progress(starts, f"Unpacking {path.name}", len(starts)):
        yield stream.read(min(CHUNK_BYTES, size - start))
