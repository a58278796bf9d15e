"""A run: check the parameters, execute the notebooks, and publish their results in one folder."""

import platform
import sys
import time
from collections.abc import Mapping, Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pisalab.coerce import coerce
from pisalab.datasets.registry import STAND_IN, checksum
from pisalab.errors import RunFailed
from pisalab.report import publish
from pisalab.run.execute import execute
from pisalab.run.folder import staged
from pisalab.run.plan import Plan, make_plan

LIBRARIES = [
    "pisalab",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "statsmodels",
    "matplotlib",
    "papermill",
]


def run(notebooks: Sequence[str], values: Mapping[str, Any]) -> Path:
    """Run these notebooks, or all that apply, and return the path of the report."""
    values = dict(values)
    out = Path(coerce("out", values.pop("out", ""), str) or "runs/default").expanduser()
    record: dict[str, Any] = {}
    with staged(out, record) as staging:
        plan = make_plan(notebooks, values)
        record |= _record(plan)
        if record["synthetic"]:
            _say(
                "The students are synthetic, so nothing about them is a result about PISA. "
                "`pisalab fetch` gets the real file."
            )
        for stem, reason in plan.skipped.items():
            _say(f"Leaving out {stem}. {reason}")
        kept = (
            f" {out / 'report.html'} is still that of the earlier run."
            if (out / "report.html").exists()
            else ""
        )
        for i, step in enumerate(plan.steps, 1):
            _say(f"[{i}/{len(plan.steps)}] {step.path.stem}")
            start = time.monotonic()
            try:
                execute(step, staging)
            except (RunFailed, KeyboardInterrupt) as error:
                raise type(error)(
                    f"{step.path.stem} {str(error) or 'was interrupted.'}{kept}"
                ) from None
            _say(f"      done in {time.monotonic() - start:.0f} s")
        publish(staging, record)
    return out / "report.html"


def _record(plan: Plan) -> dict[str, Any]:
    """What it takes to run this again."""
    parameters = {step.path.stem: step.parameters for step in plan.steps}
    files = {
        values[name]
        for values in parameters.values()
        for name in ("data", "means")
        if values.get(name)
    }
    return {
        "date": date.today().isoformat(),
        "quick": any(values.get("quick") for values in parameters.values()),
        "synthetic": STAND_IN in files,
        "own_data": plan.own_data,
        "parameters": parameters,
        "seeds": {stem: values["seed"] for stem, values in parameters.items() if "seed" in values},
        "skipped": plan.skipped,
        "checksums": {file: checksum(file) for file in sorted(files)},
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
    }


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
