"""A run's folder, in which nothing changes until the run has succeeded."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pisalab.errors import InputError

RECORD = "run.json"
FORMAT = 1
_STAGING = ".staging-"


@contextmanager
def staged(out: Path, record: dict[str, Any]) -> Iterator[Path]:
    """A folder to build in. On success its files replace those that the last record lists."""
    _listed(out)
    with ExitStack() as cleanup:
        for folder in reversed([out, *out.parents]):
            if not folder.exists():
                folder.mkdir(exist_ok=True)
                cleanup.callback(_remove_if_empty, folder)
        work = Path(cleanup.enter_context(TemporaryDirectory(prefix=_STAGING, dir=out)))
        (new := work / "new").mkdir()
        yield new
        files = sorted(
            path.relative_to(new).as_posix() for path in new.rglob("*") if path.is_file()
        )
        text = json.dumps(
            {"pisalab_format": FORMAT, **record, "files": files}, indent=1, ensure_ascii=False
        )
        (new / RECORD).write_text(text + "\n", encoding="utf-8")
        _replace(out, work, [*files, RECORD])


def _listed(out: Path) -> list[str]:
    """The files of the earlier run. A folder that holds anything else, and no run, is refused."""
    if out.is_file():
        raise InputError(f"--out: {out} is a file. Name a folder.")
    if not any(not path.name.startswith((_STAGING, ".DS_Store")) for path in out.glob("*")):
        return []
    try:
        record = json.loads((out / RECORD).read_bytes())
        version, files = record["pisalab_format"], record["files"]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"--out: {out} holds files that are not from `pisalab run`. Choose a new or an empty "
            f"folder."
        ) from None
    if version != FORMAT:
        raise InputError(f"--out: {out} was written by a newer pisalab. Choose another folder.")
    return [
        name
        for name in [*files, RECORD]
        if (out / name).is_file() and (out / name).resolve().is_relative_to(out.resolve())
    ]


def _replace(out: Path, work: Path, files: list[str]) -> None:
    old = _listed(out)
    for name in files:
        if name not in old and (out / name).exists():
            raise InputError(
                f"{out / name} is not from a pisalab run, and the new run would overwrite it. Move "
                f"it, and run again."
            )
    moves = [(out / name, work / "old" / name) for name in old] + [
        (work / "new" / name, out / name) for name in files
    ]
    with ExitStack() as undo:  # for Ctrl-C, or a file that Word holds open
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()
    for folder in {(out / name).parent for name in old}:
        _remove_if_empty(folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
