"""A run's folder: it has one writer at a time, and always holds one run whole.

A run is built in ``.staging/new``. Its record, ``run.json``, is written last and lists every file
with its SHA-256. The files of the old run then move to ``.staging/old``, and the new ones take
their place. If that swap fails it is undone, and if it is killed the next writer finishes it.
"""

import json
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pisalab.errors import InputError
from pisalab.paths import sha256

RECORD = "run.json"
FORMAT = 2  # 1 had no `sha256`
_STAGING = ".staging"
_LOCK = ".pisalab.lock"
#: A folder counts as empty if all its names start with one of these.
_CLUTTER = (_STAGING, _LOCK, ".ds_store", "desktop.ini", "thumbs.db", ".ipynb_checkpoints")


@contextmanager
def staged(out: Path, record: dict[str, Any], shared: bool = False) -> Iterator[Path]:
    """A folder to build in. On success its files replace those of the run before.

    The ``record`` is saved at the end, so the caller may fill it in meanwhile. A folder that holds
    files and no run is refused, unless it may be ``shared`` with them.
    """
    with _locked(out):
        has_files = any(not path.name.lower().startswith(_CLUTTER) for path in out.iterdir())
        has_run = bool(read_record(out))
        if has_files and not has_run and not shared:
            raise _not_a_run(out)
        staging = out / _STAGING
        new = staging / "new"
        new.mkdir(parents=True)
        try:
            yield new
            names = _file_names(new)
            _refuse_overwriting(out, names)
            _write_record(new, record, {name: sha256(new / name) for name in names})
            _swap(out, staging)
        finally:
            (new / RECORD).unlink(missing_ok=True)  # first, or a kill here would publish half a run
            shutil.rmtree(staging, ignore_errors=True)


def add(out: Path, name: str, content: bytes, writer: str) -> None:
    """Save one more file of the run that a notebook, the ``writer``, is writing as it goes."""
    with _locked(out):
        record = read_record(out)
        if record.get("writer") != writer:
            raise InputError(
                f"out: another run has written to {out} since this one began. Choose Run All."
            )
        path = out / name
        if path.exists() and _was_edited(out, name, record):
            path.rename(_place_for_edited(path))
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        _write_record(out, record, record["sha256"] | {name: sha256(path)})


def read_record(out: Path) -> dict[str, Any]:
    """The record of the run in a folder, which is empty if there is no run."""
    try:
        record = json.loads((out / RECORD).read_bytes())
        version = int(record["pisalab_format"])
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        raise _not_a_run(out) from None
    if "files" not in record:
        raise _not_a_run(out)
    if version > FORMAT:
        raise InputError(f"out: {out} was written by a newer pisalab. Choose another folder.")
    return record


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """The folder for this writer alone. If it is made here and stays empty, it is removed."""
    if out.is_file():
        raise InputError(f"out: {out} is a file. Name a folder.")
    with ExitStack() as cleanup:
        for folder in reversed([out, *out.parents]):
            if not folder.exists():
                folder.mkdir(exist_ok=True)
                cleanup.callback(_if_possible, folder.rmdir)
        lock = out / _LOCK
        try:
            cleanup.enter_context(FileLock(lock, timeout=0))
        except Timeout:
            raise InputError(
                f"out: another run is writing to {out}. Wait, or choose another folder."
            ) from None
        cleanup.callback(_if_possible, lock.unlink)
        _recover(out)
        yield


def _recover(out: Path) -> None:
    """Publish what a killed writer had finished, and clear away what it had not."""
    for staging in list(out.glob(f"{_STAGING}*")):
        if (staging / "new" / RECORD).exists():
            _swap(out, staging)
        shutil.rmtree(staging)


def _write_record(folder: Path, record: dict[str, Any], digests: dict[str, str]) -> None:
    """The record is renamed into place, so that nobody reads half of it."""
    content = {"pisalab_format": FORMAT, **record, "files": sorted(digests), "sha256": digests}
    text = json.dumps(content, indent=1, ensure_ascii=False)
    draft = folder / f"{_LOCK}.json"
    draft.write_text(text + "\n", encoding="utf-8")
    draft.replace(folder / RECORD)


def _file_names(folder: Path) -> list[str]:
    """Every file in a folder or below it, as a record names them."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return sorted(path.relative_to(folder).as_posix() for path in files)


def _recorded_files(out: Path) -> list[str]:
    """The files of the folder's run that are still there. No record can name one outside it."""
    names = []
    for name in read_record(out).get("files", []):
        path = out / name
        if path.resolve().is_relative_to(out.resolve()) and path.is_file():
            names.append(name)
    return names


def _refuse_overwriting(out: Path, names: list[str]) -> None:
    replaceable = set(_recorded_files(out))
    for name in names:
        if name not in replaceable and (out / name).exists():
            raise InputError(
                f"{out / name} is not from a pisalab run, and the new run would overwrite it. "
                "Move it, and run again."
            )


def _swap(out: Path, staging: Path) -> None:
    """Move the old run out and the new one in, each record last, so that this can be resumed."""
    leaving = _moves_out(out, staging / "old")
    arriving = _moves_in(staging / "new", out)
    with ExitStack() as undo:  # for Ctrl-C, or a file that Word holds open
        for source, target in leaving + arriving:
            target.parent.mkdir(parents=True, exist_ok=True)
            undo.callback(_move_back, target, source)
            source.rename(target)
        undo.pop_all()
    for folder in {source.parent for source, _ in leaving}:
        _if_possible(folder.rmdir)


def _moves_out(out: Path, old: Path) -> list[tuple[Path, Path]]:
    """Each file of the old run, and where it goes. One that the user has edited stays in sight."""
    record = read_record(out)
    if not record:
        return []
    moves = []
    for name in _recorded_files(out):
        if _was_edited(out, name, record):
            moves.append((out / name, _place_for_edited(out / name)))
        else:
            moves.append((out / name, old / name))
    moves.append((out / RECORD, old / RECORD))
    return moves


def _moves_in(new: Path, out: Path) -> list[tuple[Path, Path]]:
    """Each file of the new run that has not moved yet, and where it goes."""
    names = [*read_record(new)["files"], RECORD]
    return [(new / name, out / name) for name in names if (new / name).exists()]


def _move_back(target: Path, source: Path) -> None:
    if not source.exists():
        target.rename(source)


def _was_edited(out: Path, name: str, record: dict[str, Any]) -> bool:
    if "sha256" in record:
        return sha256(out / name) != record["sha256"].get(name)
    return (out / name).stat().st_mtime > (out / RECORD).stat().st_mtime  # which was written last


def _place_for_edited(path: Path) -> Path:
    """A free name for a file that the user has changed. The user is told of it."""
    place = path.with_stem(f"{path.stem}-edited")
    copies = 1
    while place.exists():
        copies += 1
        place = path.with_stem(f"{path.stem}-edited-{copies}")
    print(f"{path.name} was edited, so it is kept as {place.name}.", file=sys.stderr)
    return place


def _not_a_run(out: Path) -> InputError:
    return InputError(
        f"out: {out} holds files that are not from `pisalab run`. Choose a new or an empty folder."
    )


def _if_possible(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()
