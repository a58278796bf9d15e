"""The two commands that end in a report: one runs notebooks, the other takes them as they are."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from pisalab.display import counted
from pisalab.errors import InputError, NotApplicable, RunFailed
from pisalab.files.registry import STAND_IN
from pisalab.paths import named_files, sha256
from pisalab.progress import BAR_WIDTH, CORES_TAKEN
from pisalab.report import publish, run_record
from pisalab.report.chapters import Chapter, read_chapters
from pisalab.run.declared import START_PAGE, Notebook
from pisalab.run.disk import cached_checksum, is_among, write_files
from pisalab.run.execute import Runner
from pisalab.run.folder import check_replaceable, recorded_files, staged
from pisalab.run.plan import Plan, files_read, make_plan

NOTEBOOKS_AT_ONCE = 2  # one can fit while the other imports or draws
#: These start first, so that the others can fill the time that they take.
SLOWEST = ("04_normalization_sweep", "09_model_comparison")
POLL_SECONDS = 0.2  # waits are short, since Ctrl-C cannot end a long one on Windows


def run(notebooks: Sequence[Notebook], values: Mapping[str, Any], out: Path, named: bool) -> Path:
    """Run the notebooks that apply, and return the path of the report.

    If the user has ``named`` the notebooks, one that does not apply is an error.
    """
    page = out / "report.html"
    record: dict[str, Any] = {}
    reads = files_read(notebooks, values)
    check_replaceable(out, reads)
    with staged(out, record, reads=reads) as staging:
        runner = Runner(staging)
        try:
            for notebook in sorted(notebooks, key=_is_fast)[:NOTEBOOKS_AT_ONCE]:
                runner.start_ahead(notebook)  # on the cores that the planning leaves idle
            plan = make_plan(notebooks, values, named)
            _execute(plan, runner)
        except (RunFailed, KeyboardInterrupt) as error:
            message = str(error) or "Interrupted."
            if page.exists():
                message += f" {page} is still that of the earlier run."
            raise type(error)(message) from None
        finally:
            runner.stop()
        executed = [step.notebook.path for step in plan.steps if step.stem not in plan.skipped]
        if not executed:
            reasons = " ".join(dict.fromkeys(plan.skipped.values()))
            raise InputError(f"No notebook applies to these data. {reasons}")
        chapters = read_chapters([staging / "notebooks" / path.name for path in executed])
        record.update(_write_report(chapters, staging, plan.skipped))
    return page


def report(paths: Sequence[Path], out: Path) -> Path:
    """Write the report of notebooks that were executed elsewhere, and return its path."""
    paths = [path for path in paths if path.stem != START_PAGE] or paths  # it holds no results
    chapters = read_chapters(paths)
    record: dict[str, Any] = {}
    check_replaceable(out, shared=True)
    with staged(out, record, shared=True) as staging:
        _keep_executed_notebooks(out, paths, staging)
        for path, chapter in zip(paths, chapters):
            run_folder = path.resolve().parent.parent
            _copy_saved_files(chapter, [run_folder, out], staging)
        record.update(_write_report(chapters, staging, skipped={}))
    return out / "report.html"


def _keep_executed_notebooks(out: Path, reported: Sequence[Path], staging: Path) -> None:
    """A report runs nothing, so it may replace a run only if it is of all that run's notebooks."""
    executed = [name for name in recorded_files(out) if name.startswith("notebooks/")]
    left_out = [Path(name).stem for name in executed if not is_among(out / name, reported)]
    if left_out:
        raise InputError(
            f"out: {out} holds the results of {', '.join(left_out)}, which this report would "
            "delete. Choose another folder."
        )
    for name in executed:
        _copy(out / name, staging / name)


def _is_fast(notebook: Notebook) -> bool:
    return notebook.name not in SLOWEST


def _execute(plan: Plan, runner: Runner) -> None:
    """Run each step. A notebook that finds that it does not apply joins ``plan.skipped``."""
    import joblib  # slow to import, which the first kernels should not wait for

    staging = runner.staging
    checksums = {path: cached_checksum(path) for path in named_files(_given_values(plan))}
    _announce(plan)
    single_process = any(step.given.get("jobs") == 1 for step in plan.steps)
    at_once = 1 if single_process else NOTEBOOKS_AT_ONCE
    steps = sorted(plan.steps, key=lambda step: _is_fast(step.notebook))
    runner.close_idle(keep=[step.stem for step in steps[:at_once]])
    cores = joblib.cpu_count()
    _tell_kernels(staging, cores_taken=min(at_once, len(steps)) >= cores)
    with ThreadPoolExecutor(at_once) as pool:
        stems = {pool.submit(runner.execute, step): step.stem for step in steps}
        try:
            for count, future in enumerate(_as_finished(stems, runner.watch), 1):
                _tell_kernels(staging, cores_taken=min(at_once, len(steps) - count) >= cores)
                if len(steps) - count < at_once:  # so no notebook waits for a kernel
                    runner.close_idle()
                stem = stems[future]
                try:
                    future.result()
                    _print_status(f"[{count}/{len(stems)}] {stem}")
                except NotApplicable as reason:
                    plan.skip(stem, reason)
                    _print_status(f"Leaving out {stem}. {reason}")
                except RunFailed as error:
                    raise RunFailed(f"{stem} {error}") from None
                _check_unchanged(checksums)
        except KeyboardInterrupt:
            running = next(iter(runner.running), "The run")
            raise KeyboardInterrupt(f"{running} was interrupted.") from None
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            runner.stop()


def _tell_kernels(staging: Path, cores_taken: bool) -> None:
    """Workers take seconds to start, and gain nothing while every core has a notebook."""
    if cores_taken:
        (staging / CORES_TAKEN).touch()
    else:
        (staging / CORES_TAKEN).unlink(missing_ok=True)


def _given_values(plan: Plan) -> list[Any]:
    values: list[Any] = []
    for step in plan.steps:
        values += step.given.values()
    return values


def _check_unchanged(checksums: Mapping[Path, str]) -> None:
    """The notebooks of one report must all have read the same data.

    Only the content counts: OneDrive and backup programs change a file's times and permissions.
    """
    for path, before in checksums.items():
        if not path.is_file() or cached_checksum(path) != before:
            raise RunFailed(f"{path.name} was changed while the notebooks ran. Run them again.")


def _announce(plan: Plan) -> None:
    if STAND_IN in _given_values(plan):
        _print_status(
            "The students are synthetic, so nothing about them is a result about PISA. "
            "`pisalab fetch` gets the real file."
        )
    for stem, reason in plan.skipped.items():
        _print_status(f"Leaving out {stem}. {reason}")
    _print_status(f"Running {counted(len(plan.steps), 'notebook')}.")
    if plan.is_long:
        _print_status("That may take some minutes, unless the fits are in the cache.")


def _as_finished(futures: Iterable[Future], meanwhile: Callable[[], None]) -> Iterator[Future]:
    waiting = set(futures)
    while waiting:
        meanwhile()
        finished, waiting = wait(waiting, POLL_SECONDS, FIRST_COMPLETED)
        yield from finished


def _write_report(
    chapters: list[Chapter], staging: Path, skipped: dict[str, str]
) -> dict[str, Any]:
    """Write the page, the Word file and the tables, and return the run's record."""
    record = run_record({chapter.stem: chapter.record for chapter in chapters}, skipped)
    write_files(staging, publish(chapters, record, staging))
    return record


def _copy_saved_files(chapter: Chapter, folders: list[Path], staging: Path) -> None:
    """Take a notebook's figures for print and its other files along, if a folder has them."""
    for name, digest in chapter.files().items():
        for folder in folders:
            file = folder / name
            if file.is_file() and (not digest or digest == sha256(file)):
                _copy(file, staging / name)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    shutil.copyfile(source, target)


def _print_status(message: str) -> None:
    if sys.stderr.isatty():  # cover the progress bar that may stand on this line
        message = "\r" + message.ljust(BAR_WIDTH)
    print(message, file=sys.stderr, flush=True)
