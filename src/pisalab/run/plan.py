"""Which notebooks run, and with which values. Everything is checked before anything runs."""

import ast
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import papermill
import yaml

from pisalab.coerce import coerce
from pisalab.datasets.registry import settle
from pisalab.errors import InputError, NotApplicable, suggest
from pisalab.parameters import QUICK, TYPES, Settings, resolve
from pisalab.paths import bundled

_KINDS: dict[str, Any] = {"str": str, "int": int, "float": float, "bool": bool}
_KINDS |= {"list[str]": list[str], "list[int]": list[int], "list[float]": list[float]}
#: Notebooks about other data than the students', with the parameters that ask for them.
_ASIDES = {"06": {"means", "subject", "years", "highlight"}, "07": {"goal", "epochs"}}


class Step(NamedTuple):
    path: Path
    given: dict[str, Any]  # what papermill injects
    parameters: dict[str, Any]  # every value, with those that depend on the data filled in
    takes_out: bool


class Plan(NamedTuple):
    steps: list[Step]
    skipped: dict[str, str]
    own_data: bool


class Notebook:
    """What a notebook declares: its parameters, and the study whose rules apply to them."""

    def __init__(self, path: Path) -> None:
        try:
            cells = nbformat.read(path, 4).cells
        except (ValueError, AttributeError, nbformat.ValidationError):
            raise InputError(f"{path} is not a notebook.") from None
        named = re.search(
            r"\bresolve\(\s*[\"'](\w+)",
            "\n".join(cell.source for cell in cells if cell.cell_type == "code"),
        )
        self.path, self.study = path, named[1] if named else ""
        self.declared = papermill.inspect_notebook(str(path))

    def values(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the values that it declares, in their types, over what ``--quick`` changes."""
        quick = (
            QUICK.get(self.study[:2], {})
            if coerce("quick", given.get("quick", False), bool)
            else {}
        )
        return {
            name: coerce(name, value, self._kind(name))
            for name, value in (quick | dict(given)).items()
            if name in self.declared
        }

    def defaults(self) -> dict[str, Any]:
        try:
            return {
                name: ast.literal_eval(found["default"])
                for name, found in self.declared.items()
                if name in TYPES
            }
        except (ValueError, SyntaxError):
            raise InputError(
                f"{self.path.name}: every value in the parameters cell must be a literal, with "
                f"text in quotes."
            ) from None

    def _kind(self, name: str) -> Any:
        return TYPES.get(name) or _KINDS.get(self.declared[name]["inferred_type_name"], str)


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


def make_plan(names: Sequence[str], given: Mapping[str, Any]) -> Plan:
    notebooks = [Notebook(path) for path in _paths(names)]
    _check_names(notebooks, given)
    steps, skipped, own_data = [], {}, False
    settled: dict[str, str] = {}  # `auto` is decided once for the whole run
    for notebook in notebooks:
        values, stem = notebook.values(given), notebook.path.stem
        full = notebook.defaults() | values
        if "data" in full and notebook.study:
            data = settled.get(full["data"]) or settled.setdefault(
                full["data"], settle(full["data"])
            )
            values["data"] = full["data"] = data
        aside = _ASIDES.get(notebook.study[:2], set())
        try:
            if aside and own_data and not names and not aside & given.keys():
                raise NotApplicable("It does not use your data. Name it to run it all the same.")
            settings = resolve(notebook.study, full) if notebook.study else None
        except NotApplicable as reason:
            if names:
                raise InputError(f"{stem} does not apply to these data. {reason}") from None
            skipped[stem] = str(reason)
            continue
        own_data |= bool(settings and settings.uses_students and not settings.sample.is_papers)
        steps.append(
            Step(notebook.path, values, _filled(full, settings), "out" in notebook.declared)
        )
    if not steps:
        raise InputError(
            f"No notebook applies to these data. {' '.join(dict.fromkeys(skipped.values()))}"
        )
    return Plan(steps, skipped, own_data)


def _filled(values: dict[str, Any], settings: Settings | None) -> dict[str, Any]:
    return {name: getattr(settings, name, value) for name, value in values.items() if name != "out"}


def _paths(names: Sequence[str]) -> list[Path]:
    """The notebooks in ``./notebooks`` if `pisalab init` made it, and else the package's."""
    known = sorted(bundled("notebooks").glob("*.ipynb"))
    if any((Path("notebooks") / path.name).exists() for path in known):
        known = sorted(Path("notebooks").absolute().glob("[0-9][0-9]_*.ipynb"))
    return list(dict.fromkeys(_path(name, known) for name in names)) or known


def _path(name: str, known: list[Path]) -> Path:
    if name.endswith(".ipynb") and Path(name).is_file():
        return Path(name).absolute()
    for path in known:
        if name in (path.stem, path.name, path.stem[3:]) or name.zfill(2) == path.stem[:2]:
            return path
    stems = [path.stem for path in known]
    raise InputError(
        f"There is no notebook {name}.{suggest(name, stems)} There are {', '.join(stems)}."
    )


def _check_names(notebooks: list[Notebook], given: Mapping[str, Any]) -> None:
    declared = {"quick", *(name for notebook in notebooks for name in notebook.declared)}
    for name in given:
        if name not in declared:
            raise InputError(
                f"None of the chosen notebooks has a parameter {name!r}.{suggest(name, declared)} "
                f"They have {', '.join(sorted(declared))}."
            )
    for names in ([n.study for n in notebooks if n.study], [n.path.stem for n in notebooks]):
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(
                f"Two of the notebooks are {twice[0]}, and would save over each other. Run them "
                f"with a different --out each."
            )
