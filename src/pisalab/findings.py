"""Tells a notebook that was copied from version 0.1 how to upgrade: it imports from here first."""

from typing import Any

from pisalab.errors import InputError

UPGRADE = (
    "This notebook was copied from pisalab 0.1. Rename its folder, run `pisalab init .` for the "
    "new notebooks, and copy your parameters into them."
)
_GONE = "description normality methods sweep classification countries trainers survey comparison"


def __getattr__(name: str) -> Any:
    raise InputError(UPGRADE) if name in _GONE.split() else AttributeError(name)
