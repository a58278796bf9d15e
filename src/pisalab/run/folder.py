"""A run's folder: it has one writer at a time, and always holds one run whole."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pisalab.errors import InputError
from pisalab.paths import sha256

RECORD = "run.json"
FORMAT = 2  # 1 had no `sha256`
_STAGING, _LOCK = ".staging", ".pisalab.lock"
_CLUTTER = (_STAGING, _LOCK, ".ds_store", "desktop.ini", "thumbs.db", ".ipynb_checkpoints")


@contextmanager
def staged(out: Path, record: dict[str, Any], shared: bool = False) -> Iterator[Path]:
    """A folder to build in. On success its files replace those of the run before.

    A folder that holds files and no run is refused, unless it may be ``shared`` with them.
    """
    with _locked(out):
        others = [path for path in out.iterdir() if not path.name.lower().startswith(_CLUTTER)]
        if not read_record(out) and others and not shared:
            raise _not_ours(out)
        (new := out / _STAGING / "new").mkdir(parents=True)
        try:
            yield new
            files = sorted(p.relative_to(new).as_posix() for p in new.rglob("*") if p.is_file())
            _refuse_overwriting(out, files)
            _write_record(new, record, {name: sha256(new / name) for name in files})
            _swap(out, new.parent)
        finally:
            (new / RECORD).unlink(missing_ok=True)  # first, or a kill here would publish half a run
            shutil.rmtree(new.parent, ignore_errors=True)


def add(out: Path, name: str, content: bytes, writer: str) -> None:
    """One more file for the run that a notebook is writing as it goes."""
    with _locked(out):
        record, path = read_record(out), out / name
        if record.get("writer") != writer:
            raise InputError(
                f"out: another run has written to {out} since this one began. Choose Run All."
            )
        if path.exists() and sha256(path) != record["sha256"].get(name):
            path.rename(_beside(path))
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        _write_record(out, record, record["sha256"] | {name: sha256(path)})


def read_record(out: Path) -> dict[str, Any]:
    """The record of the run in a folder, or nothing."""
    try:
        record = json.loads((out / RECORD).read_bytes())
        version, _ = int(record["pisalab_format"]), record["files"]
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        raise _not_ours(out) from None
    if version > FORMAT:
        raise InputError(f"out: {out} was written by a newer pisalab. Choose another folder.")
    return record


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """The folder for this writer alone, with the work of a killed one finished or cleared away."""
    if out.is_file():
        raise InputError(f"out: {out} is a file. Name a folder.")
    with ExitStack() as cleanup:
        for folder in reversed([out, *out.parents]):
            if not folder.exists():
                folder.mkdir(exist_ok=True)
                cleanup.callback(_quietly, folder.rmdir)
        try:
            cleanup.enter_context(FileLock(out / _LOCK, timeout=0))
        except Timeout:
            raise InputError(
                f"out: another run is writing to {out}. Wait, or choose another folder."
            ) from None
        cleanup.callback(_quietly, (out / _LOCK).unlink)
        for work in list(out.glob(f"{_STAGING}*")):
            if (work / "new" / RECORD).exists():
                _swap(out, work)
            shutil.rmtree(work)
        yield


def _write_record(folder: Path, record: dict[str, Any], digests: dict[str, str]) -> None:
    whole = {"pisalab_format": FORMAT, **record, "files": sorted(digests), "sha256": digests}
    part = folder / f"{_LOCK}.json"
    part.write_text(json.dumps(whole, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    part.replace(folder / RECORD)


def _listed(out: Path) -> list[str]:
    names = read_record(out).get("files", [])
    inside = (name for name in names if (out / name).resolve().is_relative_to(out.resolve()))
    return [name for name in inside if (out / name).is_file()]


def _refuse_overwriting(out: Path, files: list[str]) -> None:
    for name in sorted({*files} - {*_listed(out)}):
        if (out / name).exists():
            raise InputError(
                f"{out / name} is not from a pisalab run, and the new run would overwrite it. "
                "Move it, and run again."
            )


def _swap(out: Path, work: Path) -> None:
    """Move the old run out and the new one in, each record last, so that this can be resumed."""
    record, new = read_record(out), work / "new"
    moves = [
        (out / name, _beside(out / name) if _edited(out, name, record) else work / "old" / name)
        for name in _listed(out)
    ]
    moves += [(out / RECORD, work / "old" / RECORD)] if record else []
    arriving = [name for name in [*read_record(new)["files"], RECORD] if (new / name).exists()]
    with ExitStack() as undo:  # for Ctrl-C, or a file that Word holds open
        for source, target in [*moves, *((new / name, out / name) for name in arriving)]:
            target.parent.mkdir(parents=True, exist_ok=True)
            undo.callback(_move_back, target, source)
            source.rename(target)
        undo.pop_all()
    for folder in {source.parent for source, _ in moves}:
        _quietly(folder.rmdir)


def _move_back(target: Path, source: Path) -> None:
    if not source.exists():
        target.rename(source)


def _edited(out: Path, name: str, record: dict[str, Any]) -> bool:
    if "sha256" in record:
        return sha256(out / name) != record["sha256"].get(name)
    return (out / name).stat().st_mtime > (out / RECORD).stat().st_mtime  # which was written last


def _beside(path: Path) -> Path:
    """A free name for a file that the user has changed, and a word to say so."""
    names = (path.with_stem(f"{path.stem}-edited{f'-{i}' if i > 1 else ''}") for i in count(1))
    free = next(name for name in names if not name.exists())
    print(f"{path.name} was edited, so it is kept as {free.name}.", file=sys.stderr)
    return free


def _not_ours(out: Path) -> InputError:
    return InputError(
        f"out: {out} holds files that are not from `pisalab run`. Choose a new or an empty folder."
    )


def _quietly(remove: Any) -> None:
    with suppress(OSError):
        remove()
