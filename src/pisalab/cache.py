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

MOST_BYTES = 2_000_000_000


class Store:
    """A file for each key. An entry that is damaged, or that cannot be written, is computed again."""

    def __init__(self, name: str) -> None:
        self.folder = cache_folder() / name

    def get(self, key: str) -> Any:
        """The stored result, or None."""
        with suppress(Exception):  # unpickling may raise anything
            stored = (self.folder / key).read_bytes()
            if hashlib.sha256(body := memoryview(stored)[32:]).digest() == stored[:32]:
                os.utime(self.folder / key)
                return pickle.loads(body)
        return None

    def put(self, key: str, result: Any) -> Any:
        with suppress(OSError, pickle.PicklingError, AttributeError):
            body = pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
            self.folder.mkdir(parents=True, exist_ok=True)
            with (part := self.folder / f"{uuid.uuid4().hex}.part").open("wb") as file:
                file.writelines([checksum := hashlib.sha256(body).digest(), body])
            part.replace(self.folder / key)
            if int.from_bytes(checksum) % (MOST_BYTES // 50) < len(body):  # every 2%, on average
                self.trim()
        return result

    def remember(self, compute: Callable[[], Any], *inputs: Any) -> Any:
        """What the readers' code makes of these inputs, which are plain values."""
        key = hashlib.sha256(repr((_readers(), inputs)).encode()).hexdigest()
        if (result := self.get(key)) is None:
            result = self.put(key, compute())
        return result

    def trim(self) -> None:
        """Forget what was used longest ago, once the store has outgrown its limit."""
        with suppress(OSError):  # another process may be trimming too
            entries, total = [(e.stat(), e) for e in self.folder.iterdir() if e.is_file()], 0
            for status, entry in sorted(entries, key=lambda pair: -pair[0].st_mtime):
                if (total := total + status.st_size) > MOST_BYTES:
                    entry.unlink()


@cache
def _readers() -> tuple[str, ...]:
    modules = sorted([*PACKAGE.glob("files/**/*.py"), *PACKAGE.glob("datasets/**/*.py")])
    source = b"".join(path.read_bytes() for path in modules)
    return hashlib.sha256(source).hexdigest(), *map(version, ("pandas", "polars-readstat"))
