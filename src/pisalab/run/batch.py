"""The two commands that end in a report: one runs notebooks, the other takes them as they are."""

import os
import shutil
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pisalab.datasets.registry import STAND_IN
from pisalab.errors import InputError, NotApplicable, RunFailed
from pisalab.paths import fingerprint
from pisalab.report import publish, run_record
from pisalab.report.chapters import Chapter, read_chapters
from pisalab.run.declared import Notebook
from pisalab.run.execute import execute
from pisalab.run.folder import sha256, staged
from pisalab.run.plan import Plan, left_out, make_plan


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
    done = []
    for i, step in enumerate(plan.steps, 1):
        stem, start = step.notebook.path.stem, time.monotonic()
        _say(f"[{i}/{len(plan.steps)}] {stem}")
        try:
            execute(step, staging)
            done.append(step.notebook.path.name)
            _say(f"      done in {time.monotonic() - start:.0f} s")
        except NotApplicable as reason:
            plan.skipped[stem] = left_out(stem, reason, named)
            _say(f"Leaving out {stem}. {reason}")
        except (RunFailed, KeyboardInterrupt) as error:
            raise type(error)(f"{stem} {str(error) or 'was interrupted.'}") from None
        for path in (path for path, before in files.items() if fingerprint(path) != before):
            raise RunFailed(f"{path.name} was changed while the notebooks ran. Run them again.")
    return done


def _publish(chapters: list[Chapter], staging: Path, skipped: dict[str, str]) -> dict[str, Any]:
    record = run_record({chapter.stem: chapter.record for chapter in chapters}, skipped)
    for name, content in publish(chapters, record).items():
        (staging / name).parent.mkdir(exist_ok=True)
        (staging / name).write_bytes(content)
    return record


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    shutil.copyfile(source, target)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
