"""One store for parsed tables and finished fits, which never serves what other code computed."""

import hashlib
import os
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any

from pisalab.paths import PACKAGE, cache_folder

MAX_BYTES = 2_000_000_000  # of each store
BYTES_BETWEEN_TRIMS = MAX_BYTES // 50  # written, on average
CHECKSUM_BYTES = 32  # of a SHA-256


class Store:
    """A folder in the cache, with a file for each key: a checksum, and then the pickled result.

    An entry that is damaged, or that cannot be written, is no error. It is computed anew.
    """

    def __init__(self, name: str) -> None:
        self.folder = cache_folder() / name

    def get(self, key: str) -> Any:
        """The stored result, or None."""
        entry = self.folder / key
        with suppress(Exception):  # unpickling may raise anything
            content = entry.read_bytes()
            checksum = content[:CHECKSUM_BYTES]
            pickled = memoryview(content)[CHECKSUM_BYTES:]  # a plain slice would copy it
            if hashlib.sha256(pickled).digest() == checksum:
                os.utime(entry)  # `trim` keeps what was used last
                return pickle.loads(pickled)
        return None

    def put(self, key: str, result: Any) -> Any:
        """Store the result if that is possible, and return it."""
        with suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
            pickled = pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
            checksum = hashlib.sha256(pickled).digest()
            self.folder.mkdir(parents=True, exist_ok=True)
            # It is renamed once it is whole, so that no other process reads half an entry.
            temporary = self.folder / f"{uuid.uuid4().hex}.part"
            with temporary.open("wb") as file:
                file.write(checksum)
                file.write(pickled)
            temporary.replace(self.folder / key)
            if _is_time_to_trim(checksum, len(pickled)):
                self.trim()
        return result

    def remember(self, compute: Callable[[], Any], *inputs: Any) -> Any:
        """``compute()``, or its stored result if the inputs and the readers' code are the same.

        The inputs are plain values, which count by their ``repr``.
        """
        key = hashlib.sha256(repr((_readers(), inputs)).encode()).hexdigest()
        result = self.get(key)
        if result is None:
            result = compute()
            self.put(key, result)
        return result

    def trim(self) -> None:
        """Forget what was used longest ago, once the store has outgrown its limit."""
        with suppress(OSError):  # another process may be trimming too
            status = {entry: entry.stat() for entry in self.folder.iterdir() if entry.is_file()}
            newest_first = sorted(status, key=lambda entry: status[entry].st_mtime, reverse=True)
            total_bytes = 0
            for entry in newest_first:
                total_bytes += status[entry].st_size
                if total_bytes > MAX_BYTES:
                    entry.unlink()


def _is_time_to_trim(checksum: bytes, size: int) -> bool:
    """True with the probability size / `BYTES_BETWEEN_TRIMS`, since listing the folder is slow.

    The checksum serves as the random number, so that processes need not share a count.
    """
    return int.from_bytes(checksum) % BYTES_BETWEEN_TRIMS < size


@cache
def _readers() -> tuple[str, ...]:
    """The version of the code that reads files: a digest of ours, and the libraries' versions."""
    modules = sorted([*PACKAGE.glob("files/**/*.py"), *PACKAGE.glob("datasets/**/*.py")])
    source = b"".join(path.read_bytes() for path in modules)
    return hashlib.sha256(source).hexdigest(), version("pandas"), version("polars-readstat")
