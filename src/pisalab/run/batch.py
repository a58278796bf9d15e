"""The two commands that end in a report: one runs notebooks, the other takes them as they are."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from pisalab.display import counted
from pisalab.errors import InputError, NotApplicable, RunFailed
from pisalab.files.registry import STAND_IN
from pisalab.paths import fingerprint, sha256
from pisalab.report import publish, run_record
from pisalab.report.chapters import Chapter, read_chapters
from pisalab.run.declared import Notebook
from pisalab.run.execute import Runner
from pisalab.run.folder import staged
from pisalab.run.plan import Plan, left_out, make_plan

LANES = 2  # notebooks at a time: one can fit while the other imports or draws


def run(notebooks: Sequence[Notebook], values: Mapping[str, Any], out: Path, named: bool) -> Path:
    """Run the notebooks that apply, and return the path of the report."""
    record: dict[str, Any] = {}
    with staged(out, record) as staging:
        plan = make_plan(notebooks, values, named)
        try:
            done = _execute(plan, staging, named)
        except (RunFailed, KeyboardInterrupt) as error:
            earlier = f" {out / 'report.html'} is still that of the earlier run."
            raise type(error)(f"{error}{earlier * (out / 'report.html').exists()}") from None
        if not done:
            reasons = " ".join(dict.fromkeys(plan.skipped.values()))
            raise InputError(f"No notebook applies to these data. {reasons}")
        chapters = read_chapters([staging / "notebooks" / name for name in done])
        record |= _publish(chapters, staging, plan.skipped)
    return out / "report.html"


def report(paths: Sequence[Path], out: Path) -> Path:
    """Write the report of notebooks that were executed elsewhere, and return its path."""
    chapters, record = read_chapters(paths), dict[str, Any]()
    with staged(out, record, shared=True) as staging:
        for path, chapter in zip(paths, chapters):
            if path.resolve().parent == out.resolve() / "notebooks":
                _copy(path, staging / "notebooks" / path.name)
            for name, digest in chapter.files().items():  # figures for print, if they are at hand
                for file in filter(Path.is_file, [path.resolve().parents[1] / name, out / name]):
                    if digest in ("", sha256(file)):
                        _copy(file, staging / name)
        record |= _publish(chapters, staging, {})
    return out / "report.html"


def _execute(plan: Plan, staging: Path, named: bool) -> list[str]:
    """The names of the notebooks that ran. One that finds that it does not apply is left out."""
    texts = {
        value for step in plan.steps for value in step.given.values() if isinstance(value, str)
    }
    files = {path: fingerprint(path) for path in map(Path, texts) if os.path.isfile(path)}  # noqa: PTH113
    if STAND_IN in texts:
        _say(
            "The students are synthetic, so nothing about them is a result about PISA. "
            "`pisalab fetch` gets the real file."
        )
    for stem, reason in plan.skipped.items():
        _say(f"Leaving out {stem}. {reason}")
    _say(f"Running {counted(len(plan.steps), 'notebook')}.")
    runner = Runner(staging)
    lanes = 1 if any(step.given.get("jobs") == 1 for step in plan.steps) else LANES
    with ThreadPoolExecutor(lanes) as pool:
        running = {pool.submit(runner.execute, s): s.notebook.path.stem for s in plan.steps}
        try:
            for i, future in enumerate(_as_finished(running), 1):
                stem = running[future]
                try:
                    future.result()
                    _say(f"[{i}/{len(running)}] {stem}")
                except NotApplicable as reason:
                    plan.skipped[stem] = left_out(stem, reason, named)
                    _say(f"Leaving out {stem}. {reason}")
                except RunFailed as error:
                    raise RunFailed(f"{stem} {error}") from None
                for path in (path for path, before in files.items() if fingerprint(path) != before):
                    raise RunFailed(
                        f"{path.name} was changed while the notebooks ran. Run them again."
                    )
        except KeyboardInterrupt:
            raise KeyboardInterrupt(
                f"{next(iter(runner.kernels), 'The run')} was interrupted."
            ) from None
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            runner.stop()
    return [s.notebook.path.name for s in plan.steps if s.notebook.path.stem not in plan.skipped]


def _as_finished(futures: Iterable[Future]) -> Iterator[Future]:
    waiting = set(futures)
    while waiting:  # in short waits, since Ctrl-C cannot end a long one on Windows
        finished, waiting = wait(waiting, 0.2, FIRST_COMPLETED)
        yield from finished


def _publish(chapters: list[Chapter], staging: Path, skipped: dict[str, str]) -> dict[str, Any]:
    record = run_record({chapter.stem: chapter.record for chapter in chapters}, skipped)
    for name, content in publish(chapters, record, staging).items():
        (staging / name).parent.mkdir(exist_ok=True)
        (staging / name).write_bytes(content)
    return record


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    shutil.copyfile(source, target)


def _say(message: str) -> None:
    print(f"\r{message:78}" if sys.stderr.isatty() else message, file=sys.stderr, flush=True)
