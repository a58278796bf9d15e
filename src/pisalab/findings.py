"""Tells a notebook that was copied from version 0.1 how to upgrade: it imports from here first."""

from typing import Any

from pisalab.errors import InputError

UPGRADE = (
    "This notebook was copied from pisalab 0.1. Rename its folder, run `pisalab init .` for the "
    "new notebooks, and copy your parameters into them."
)


def __getattr__(name: str) -> Any:
    raise (
        AttributeError(name)
        if name.startswith("_") or name.endswith("plugins")
        else InputError(UPGRADE)
    )
