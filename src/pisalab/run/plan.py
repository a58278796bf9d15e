"""Which notebooks run, and with which values. Everything is checked before anything runs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from pisalab.errors import InputError, NotApplicable, suggest
from pisalab.findings import UPGRADE
from pisalab.run.declared import Notebook, shipped


class Step(NamedTuple):
    notebook: Notebook
    given: dict[str, Any]  # what papermill injects


class Plan(NamedTuple):
    steps: list[Step]
    skipped: dict[str, str]


def read_parameters(path: Path) -> dict[str, Any]:
    """A YAML file as text only: YAML's own types would make NO false and 00123 the number 83."""
    try:
        values = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
    except FileNotFoundError:
        raise InputError(f"There is no parameter file {path}.") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" near line {mark.line + 1}" if mark else ""
        raise InputError(
            f"{path} is not valid YAML{place}. Write each parameter as in `country: FIN`."
        ) from None
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold one parameter on each line, as in `country: FIN`.")
    return values


def choose_notebooks(names: Sequence[str], given: Mapping[str, Any]) -> list[Notebook]:
    """The notebooks with these names, or else all, once they are known to take the parameters."""
    folders = [Path("notebooks"), Path()]  # where `pisalab init` wrote them, seen from out or in
    own = [f for f in folders if any((f / f"{stem}.ipynb").exists() for stem in shipped())]
    paths = [notebook.path for notebook in shipped().values()]
    paths = sorted(own[0].absolute().glob("[0-9][0-9]_*.ipynb")) if own else paths
    chosen = dict.fromkeys(_path(name, paths) for name in names) or paths
    notebooks = [Notebook(path) for path in chosen]
    _check(notebooks, given)
    return notebooks


def make_plan(notebooks: Sequence[Notebook], given: Mapping[str, Any], named: bool) -> Plan:
    """Each notebook with its values. Unless ``named``, one that does not apply is left out."""
    # These take seconds to import, which a misspelt parameter should not wait for.
    from pisalab.datasets.papers_data import is_papers_data
    from pisalab.files import registry
    from pisalab.run.parameters import settle, typed

    steps, skipped, own_data = [], {}, False
    settled: dict[str, str] = {}  # `auto` is decided once for the whole run
    students = {name for n in notebooks if "data" in n.parameters for name in n.parameters}
    for notebook in notebooks:
        declared, stem = notebook.parameters, notebook.path.stem
        values = {name: typed(name, given[name], declared) for name in declared if name in given}
        if "data" in declared and notebook.name:
            data = values.get("data", declared["data"].default)
            values["data"] = settled.get(data) or settled.setdefault(
                data, registry.choose_source(data)
            )
        aside = notebook.name in shipped() and "data" not in declared
        try:
            if aside and own_data and not named and values.keys() <= students | {"quick"}:
                raise NotApplicable("It does not use your data. Name it to run it all the same.")
            settings = notebook.name and settle(notebook.name, declared, values, values)
        except NotApplicable as reason:
            skipped[stem] = left_out(stem, reason, named)
            continue
        own_data |= bool(
            settings and "data" in declared and not is_papers_data(settings.all_populations)
        )
        steps.append(Step(notebook, values))
    return Plan(steps, skipped)


def left_out(stem: str, reason: Exception, named: bool) -> str:
    if named:
        raise InputError(f"{stem} does not apply to these data. {reason}") from None
    return str(reason)


def _path(name: str, known: list[Path]) -> Path:
    if name.endswith(".ipynb") and Path(name).is_file():
        return Path(name).absolute()
    found = [
        p for p in known if name in (p.stem, p.name, p.stem[3:]) or name.zfill(2) == p.stem[:2]
    ]
    stems = [path.stem for path in found or known]
    if len(found) > 1:
        raise InputError(f"{name} could be {' or '.join(stems)}. Give the whole name.")
    if not found:
        raise InputError(
            f"There is no notebook {name}.{suggest(name, stems)} There are {', '.join(stems)}."
        )
    return found[0]


def _check(notebooks: list[Notebook], given: Mapping[str, Any]) -> None:
    for notebook in notebooks:
        if any("pisalab.findings" in source for source in notebook.code):
            raise InputError(f"{notebook.path.name}: {UPGRADE}")
        if any(found.default is ... for found in notebook.parameters.values()):
            raise InputError(
                f"{notebook.path.name}: every value in the parameters cell must be a literal, "
                "with text in quotes."
            )
    declared = {"quick", *(name for notebook in notebooks for name in notebook.parameters)}
    for name in given:
        if name not in declared:
            raise InputError(
                f"None of the chosen notebooks has a parameter {name!r}.{suggest(name, declared)} "
                f"They have {', '.join(sorted(declared))}."
            )
    for names in ([n.name for n in notebooks if n.name], [n.path.stem for n in notebooks]):
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(
                f"Two of the notebooks are {twice[0]}, and would save over each other. "
                "Run them with a different --out each."
            )
