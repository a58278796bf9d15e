"""One store for parsed tables and finished fits, which never serves what other code computed."""

import pickle
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

import joblib

from pisalab.paths import cache_folder, code_digest

MOST_BYTES = "2G"


class Store:
    """Results under keys made of their inputs, the package's source and its libraries' versions."""

    def __init__(self, name: str) -> None:
        self._memory = joblib.Memory(cache_folder() / name, verbose=0)
        self._stored = self._memory.cache(_stored, ignore=["result"])

    @staticmethod
    def key(*inputs: Any) -> str:
        return joblib.hash((_code(), inputs))

    def get(self, key: str) -> Any:
        """The stored result, or None."""
        stored = self._stored(key) if self._stored.check_call_in_cache(key) else None
        return stored and pickle.loads(stored)

    def put(self, key: str, result: Any) -> Any:
        self._stored.call(key, pickle.dumps(result))  # joblib's own pickler is ten times slower
        return result

    def remember(self, compute: Callable[[], Any], *inputs: Any) -> Any:
        result = self.get(key := self.key(*inputs))
        if result is None:
            self.trim()
            result = self.put(key, compute())
        return result

    def trim(self) -> None:
        """Forget what was used longest ago, once the store has outgrown its limit."""
        self._memory.reduce_size(bytes_limit=MOST_BYTES)


def _stored(key: str, result: Any = None) -> Any:
    return result


@cache
def _code() -> tuple[str, ...]:
    libraries = ("numpy", "scipy", "pandas", "scikit-learn", "polars-readstat")
    return code_digest(), *map(version, libraries)
