"""A run's folder: it has one writer at a time, and always holds one run whole.

A run is built in ``.staging/new``. Its record, ``run.json``, is written last and lists every file
with its SHA-256. The files of the old run then move to ``.staging/old``, and the new ones take
their place. If that swap fails it is undone, and the new run is kept in a folder beside this one.
If it is killed, the next writer finishes it.
"""

import json
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pisalab.errors import InputError
from pisalab.paths import sha256
from pisalab.run import disk

RECORD = "run.json"
FORMAT = 2  # 1 had no `sha256`
_STAGING = ".staging"
_LOCK = ".pisalab.lock"
#: Files that the system or an editor leaves in any folder start with one of these.
_CLUTTER = (_STAGING, _LOCK, ".ds_store", "desktop.ini", "thumbs.db", ".ipynb_checkpoints", "~$")


def check_replaceable(out: Path, reads: Collection[Path] = (), shared: bool = False) -> None:
    """Raise `InputError` before any work is done, unless a new run could replace the folder's.

    The arguments are those of `staged`. Beyond what that refuses, no file may be open in Word or
    another program.
    """
    with _locked(out):
        _check_contents(out, reads, shared)
        for name in recorded_files(out):
            disk.check_closed(out / name)


@contextmanager
def staged(
    out: Path, record: dict[str, Any], shared: bool = False, reads: Collection[Path] = ()
) -> Iterator[Path]:
    """A folder to build in. On success its files replace those of the run before.

    The ``record`` is saved at the end, so the caller may fill it in meanwhile. A folder that holds
    files and no run is refused, unless it may be ``shared`` with them. So is one whose run includes
    a file that the new run ``reads``. If the finished run cannot take its place, an `InputError`
    says where it is kept.
    """
    with _locked(out):
        _check_contents(out, reads, shared)
        staging = disk.free_name(out, _STAGING)  # another program may still hold an earlier one
        new = staging / "new"
        try:
            new.mkdir(parents=True)
            yield new
            _write_record(new, record, {name: sha256(new / name) for name in _file_names(new)})
            _publish(out, staging)
        finally:
            if not _is_half_swapped(staging):
                _discard(staging)


def read_record(out: Path) -> dict[str, Any]:
    """The record of the run in a folder, which is empty if there is no run."""
    try:
        record = json.loads((out / RECORD).read_bytes())
        version = int(record["pisalab_format"])
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError, OverflowError):
        raise _not_a_run(out) from None
    if version > FORMAT:
        raise InputError(f"out: {out} was written by a newer pisalab. Choose another folder.")
    if not _is_well_formed(record):
        raise InputError(
            f"out: {out / RECORD} is damaged, so the files of that run cannot be told from yours. "
            "Choose another folder."
        )
    return record


def recorded_files(out: Path) -> list[str]:
    """The files of the folder's run that are still there. No record can name one outside it."""
    names = []
    for name in read_record(out).get("files", []):
        path = out / name
        if path.is_file() and path.resolve().is_relative_to(out.resolve()):
            names.append(name)
    return names


def _is_well_formed(record: dict[str, Any]) -> bool:
    files = record.get("files")
    if not isinstance(files, list) or not all(isinstance(name, str) for name in files):
        return False
    return all(isinstance(record.get(key, {}), dict) for key in ("sha256", "parameters"))


def _check_contents(out: Path, reads: Collection[Path], shared: bool) -> None:
    has_run = bool(read_record(out))
    if _names_in(out) and not has_run and not shared:
        raise _not_a_run(out)
    for name in recorded_files(out):
        if disk.is_among(out / name, reads):
            raise InputError(
                f"out: this run reads {out / name}, and would delete it with the earlier results. "
                "Choose another folder."
            )


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """The folder for this writer alone. If it is made here and stays empty, it is removed."""
    if out.is_file():
        raise InputError(f"out: {out} is a file. Name a folder.")
    with ExitStack() as cleanup:
        for folder in reversed([out, *out.parents]):
            if not folder.exists():
                folder.mkdir(exist_ok=True)
                cleanup.callback(disk.remove_if_empty, folder)
        lock = out / _LOCK
        try:
            cleanup.enter_context(FileLock(lock, timeout=0))
        except Timeout:
            raise InputError(
                f"out: another run is writing to {out}. Wait, or choose another folder."
            ) from None
        cleanup.callback(_remove_lock, lock)
        _recover(out)
        yield


def _remove_lock(lock: Path) -> None:
    with suppress(OSError):  # Windows does not remove a file that is open
        lock.unlink()


def _recover(out: Path) -> None:
    """Publish what a killed writer had finished, and clear away what it had not."""
    for staging in list(out.glob(f"{_STAGING}*")):
        is_ours = staging.is_dir() and _names_in(staging) <= {"new", "old"}
        if not is_ours:
            continue
        if (staging / "new" / RECORD).exists():
            _publish(out, staging)
        _discard(staging)


def _discard(staging: Path) -> None:
    record = staging / "new" / RECORD
    record.unlink(missing_ok=True)  # first, or a kill here would publish half a run
    disk.remove_tree(staging)


def _write_record(folder: Path, record: dict[str, Any], digests: dict[str, str]) -> None:
    """The record is renamed into place, so that nobody reads half of it."""
    content = {"pisalab_format": FORMAT, **record, "files": sorted(digests), "sha256": digests}
    text = json.dumps(content, indent=1, ensure_ascii=False)
    draft = folder / f"{_LOCK}.json"
    draft.write_text(text + "\n", encoding="utf-8")
    draft.replace(folder / RECORD)


def _names_in(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir() if not _is_clutter(path)}


def _is_clutter(path: Path) -> bool:
    return path.name.lower().startswith(_CLUTTER)


def _file_names(folder: Path) -> list[str]:
    """Every file in a folder or below it, as a record names them."""
    files = [path for path in folder.rglob("*") if path.is_file() and not _is_clutter(path)]
    return sorted(path.relative_to(folder).as_posix() for path in files)


def _publish(out: Path, staging: Path) -> None:
    """Put a finished run in the place of the old one, or else keep it in another folder."""
    try:
        _refuse_overwriting(out, staging / "new")
        _swap(out, staging)
    except (InputError, OSError) as error:
        obstacle = _describe_obstacle(error)
        if _is_half_swapped(staging):
            raise InputError(
                f"{obstacle} The results are half replaced, and the rest is in {staging}. "
                "The next run in this folder puts that right."
            ) from None
        place = _keep_elsewhere(out, staging / "new")
        raise InputError(
            f"{obstacle} The new results are in {place}, and {out} is as it was."
        ) from None


def _describe_obstacle(error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    name = Path(error.filename).name if error.filename else "A file"
    if isinstance(error, PermissionError):
        return f"{name} could not be replaced. Close it in Word, Excel or any other program."
    return f"{name} could not be replaced ({error.strerror or error})."


def _keep_elsewhere(out: Path, new: Path) -> Path:
    """Move a finished run to a folder beside ``out``, or else inside it, and return that folder."""
    absolute = out.resolve()
    try:
        place = disk.free_name(absolute.parent, f"{absolute.name}-new")
        disk.move(new, place)
    except OSError:  # the user may not write there, or it is on another drive
        place = disk.free_name(absolute, "new")
        shutil.copytree(new, place)  # which a file that is held open does not hinder
    return place


def _refuse_overwriting(out: Path, new: Path) -> None:
    replaceable = {out / name for name in [*recorded_files(out), RECORD]}
    for _, target in _moves_in(new, out):
        if target not in replaceable and target.exists():
            raise InputError(
                f"{target} is not from a pisalab run, and the new run would overwrite it."
            )


def _swap(out: Path, staging: Path) -> None:
    """Move the old run out and the new one in, each record last, so that this can be resumed."""
    leaving = _moves_out(out, staging / "old")
    arriving = _moves_in(staging / "new", out)
    begun = []
    try:
        for source, target in leaving + arriving:
            begun.append((source, target))
            disk.move(source, target)
    except BaseException:  # Ctrl-C, or a file that Word holds open
        # A failure here stops the undoing, which leaves a state that the next writer can resume.
        for source, target in reversed(begun):
            if not source.exists():
                disk.move(target, source)
            disk.remove_if_empty(target.parent)
        raise
    for source, target in leaving:
        disk.remove_if_empty(source.parent)
        if target.parent == source.parent:
            _announce_edited(source, target)


def _is_half_swapped(staging: Path) -> bool:
    """Whether a swap has begun and is neither finished nor undone. Then ``staging`` must stay."""
    new = staging / "new"
    record = read_record(new)
    if not record:
        return False
    some_have_left = bool(_file_names(staging / "old"))
    some_have_arrived = not all((new / name).exists() for name in record["files"])
    return some_have_left or some_have_arrived


def _moves_out(out: Path, old: Path) -> list[tuple[Path, Path]]:
    """Each file of the old run, and where it goes. One that the user has edited stays in sight."""
    record = read_record(out)
    if not record:
        return []
    moves = []
    for name in recorded_files(out):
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


def _was_edited(out: Path, name: str, record: dict[str, Any]) -> bool:
    if "sha256" in record:
        return sha256(out / name) != record["sha256"].get(name)
    return (out / name).stat().st_mtime > (out / RECORD).stat().st_mtime  # which was written last


def _place_for_edited(path: Path) -> Path:
    """A free name for a file that the user has changed."""
    return disk.free_name(path.parent, f"{path.stem}-edited", path.suffix)


def _announce_edited(path: Path, place: Path) -> None:
    print(f"{path.name} was edited, so it is kept as {place.name}.", file=sys.stderr)


def _not_a_run(out: Path) -> InputError:
    return InputError(
        f"out: {out} holds files that are not from `pisalab run`. Choose a new or an empty folder."
    )
