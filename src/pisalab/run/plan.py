"""Which notebooks run, and with which values. Everything is checked before anything runs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin

import yaml

from pisalab.coerce import ONE_OR_SEVERAL, coerce
from pisalab.errors import InputError, NotApplicable, suggest
from pisalab.paths import bundled, named_files
from pisalab.run.declared import START_PAGE, Notebook, analyses_in, known, shipped

MANY_REPEATS = 100  # of a sweep
MANY_CELLS = 500_000  # rows × predictors × assignments, which take about a minute on two cores


class Step(NamedTuple):
    """One notebook to run, with the values that papermill injects."""

    notebook: Notebook
    given: dict[str, Any]

    @property
    def stem(self) -> str:
        """The notebook's file name without its ending."""
        return self.notebook.path.stem


@dataclass
class Plan:
    """The notebooks to run, and the reason for each that is left out."""

    named: bool  # whether the user asked for these notebooks by name
    steps: list[Step] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    is_long: bool = False  # whether it may take minutes

    def skip(self, stem: str, reason: NotApplicable) -> None:
        """Leave out a notebook that does not apply. That is an error if the user named it."""
        if self.named:
            raise InputError(f"{stem} does not apply to these data. {reason}") from None
        self.skipped[stem] = str(reason)


def read_parameters(path: Path) -> dict[str, Any]:
    """A YAML file as text only: YAML's types would make NO false and 00123 the number 83."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no parameter file {path}.") from None
    return parse_parameters(content, str(path))


def parse_parameters(content: bytes, source: str) -> dict[str, Any]:
    """The parameters in the content of such a file, which messages call ``source``."""
    try:
        values = yaml.load(content, yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" near line {mark.line + 1}" if mark else ""
        raise InputError(
            f"{source} is not valid YAML{place}. Write each parameter as in `country: FIN`."
        ) from None
    if not isinstance(values, dict):
        raise InputError(f"{source} must hold one parameter on each line, as in `country: FIN`.")
    if values:
        _refuse_repeated_keys(yaml.compose(content, yaml.BaseLoader), source)
    return values


def join_repeated(pairs: Sequence[Sequence[str]], notebooks: Sequence[Notebook]) -> dict[str, Any]:
    """The value for each name after ``-p``. Only a list may be given more than once.

    >>> join_repeated([("missing", "98"), ("missing", "99,G")], choose_notebooks(["01"], {}))
    {'missing': ['98', '99', 'G']}
    """
    values: dict[str, Any] = {}
    for name, value in pairs:
        if name not in values:
            values[name] = value
        elif name in ONE_OR_SEVERAL:
            earlier = values[name] if isinstance(values[name], list) else [values[name]]
            values[name] = [*earlier, value]
        elif _takes_list(name, notebooks):
            values[name] = coerce(name, values[name], list[str]) + coerce(name, value, list[str])
        else:
            raise InputError(
                f"{name} takes one value, and is given twice: {values[name].strip()} and "
                f"{value.strip()}. Leave one out."
            )
    return values


def files_read(notebooks: Sequence[Notebook], given: Mapping[str, Any]) -> list[Path]:
    """The notebooks' own files, and any that a parameter names, as given or in its cell."""
    files = []
    for notebook in notebooks:
        declared = notebook.parameters
        values = [given.get(name, parameter.default) for name, parameter in declared.items()]
        files += [notebook.path, *named_files(values)]
    return files


def choose_notebooks(names: Sequence[str], given: Collection[str]) -> list[Notebook]:
    """The notebooks with these names, or else all. Refuses a parameter that none of them has."""
    available = available_notebooks(Path())
    analyses = [name for name in names if not _is_start_page(name)]
    if names and not analyses:
        raise InputError(f"{START_PAGE} is a form, and holds no analysis. `pisalab lab` opens it.")
    named = [_find_notebook(name, available) for name in analyses]
    paths = list(dict.fromkeys(named)) or available
    notebooks = [Notebook(path) for path in paths]
    _check_defaults(notebooks)
    _check_parameter_names(notebooks, given)
    _refuse_duplicates([notebook.name for notebook in notebooks if notebook.name])
    _refuse_duplicates([notebook.path.stem for notebook in notebooks])
    return notebooks


def notebook_folder(folder: Path) -> Path | None:
    """Where this folder keeps copies of the package's notebooks: in ``notebooks``, or in itself."""
    for place in (folder / "notebooks", folder):
        if any((place / f"{stem}.ipynb").exists() for stem in shipped()):
            return place.absolute()
    return None


def available_notebooks(folder: Path) -> list[Path]:
    """The notebooks that a command finds from this folder: its copies, or else the package's."""
    return analyses_in(notebook_folder(folder) or bundled("notebooks"))


def make_plan(notebooks: Sequence[Notebook], given: Mapping[str, Any], named: bool) -> Plan:
    """Each notebook with its values. Unless ``named``, one that does not apply is left out."""
    # These take seconds to import, which a misspelt parameter should not wait for.
    from pisalab.datasets.papers_data import is_papers_data
    from pisalab.datasets.stack import data_sources
    from pisalab.files import registry
    from pisalab.run.parameters import as_declared_type, make_settings

    choose_source = cache(registry.choose_source)  # `auto` is decided once for the whole run
    student_parameters = _student_parameters(notebooks)
    has_users_data = False
    samples: dict[str, Any] = {}  # most notebooks ask for the same
    plan = Plan(named)
    for notebook in notebooks:
        declared = notebook.parameters
        values = {}
        for name in declared:
            if name in given:
                values[name] = as_declared_type(name, given[name], declared)
        step = Step(notebook, values)
        if not notebook.name:  # it never calls `resolve`, so its values are its own affair
            plan.steps.append(step)
            continue
        reads_students = "data" in declared
        if reads_students:
            data = data_sources(values.get("data", declared["data"].default))
            sources = [choose_source(str(source)) for source in data]
            values["data"] = sources if len(sources) > 1 else sources[0]
        has_fixed_data = notebook.name in shipped() and not reads_students
        is_asked_for = named or bool(values.keys() - student_parameters)
        try:
            if has_users_data and has_fixed_data and not is_asked_for:
                raise NotApplicable("It does not use your data. Name it to run it all the same.")
            settings = make_settings(notebook.name, declared, values, values, samples)
        except NotApplicable as reason:
            plan.skip(step.stem, reason)
            continue
        if reads_students and not is_papers_data(settings.all_populations):
            has_users_data = True
        plan.steps.append(step)
        plan.is_long = plan.is_long or _takes_minutes(settings)
    return plan


def _takes_minutes(settings: Any) -> bool:
    """Whether a notebook with these `Settings` makes very many fits, or fits to very many values."""
    if settings.values.get("sizes") and settings.values.get("repeats", 0) >= MANY_REPEATS:
        return True
    if "folds" not in settings.values or "data" not in settings.values:
        return False
    sample = settings.all_populations
    cells = len(sample.frame) * len(sample.predictors)
    return cells * settings.values.get("assignments", 1) >= MANY_CELLS


def _refuse_repeated_keys(mapping: yaml.MappingNode, source: str) -> None:
    """PyYAML would keep the last value in silence."""
    first_lines: dict[str, int] = {}
    for key, _ in mapping.value:
        line = key.start_mark.line + 1
        if key.value in first_lines:
            raise InputError(
                f"{source} gives {key.value} twice, in lines {first_lines[key.value]} and {line}. "
                "Give it once; a list is written as in `predictors: [ESCS, IMMIG]`."
            )
        first_lines[key.value] = line


def _takes_list(name: str, notebooks: Sequence[Notebook]) -> bool:
    """Whether the parameter is a list in each of the notebooks that have it."""
    kinds = []
    for notebook in notebooks:
        if name in notebook.parameters:
            parameter = notebook.parameters[name]
            if not parameter.kind:  # without an annotation, it has the type of the package's
                parameter = known().get(name, parameter)
            kinds.append(parameter.kind)
    return bool(kinds) and all(_is_list_type(kind) for kind in kinds)


def _is_list_type(kind: Any) -> bool:
    """True of ``list[str]`` and of ``list[str] | None``."""
    return any(get_origin(part) is list for part in (kind, *get_args(kind)))


def _student_parameters(notebooks: Sequence[Notebook]) -> set[str]:
    """The parameters of the notebooks that read students. Setting one asks for no other notebook."""
    names = {"quick"}
    for notebook in notebooks:
        if "data" in notebook.parameters:
            names.update(notebook.parameters)
    return names


def _is_start_page(name: str) -> bool:
    return _is_called(Path(f"{START_PAGE}.ipynb"), Path(name).name)


def _find_notebook(name: str, available: list[Path]) -> Path:
    if name.endswith(".ipynb") and Path(name).is_file():
        return Path(name).absolute()
    matches = [path for path in available if _is_called(path, name)]
    if len(matches) > 1:
        stems = [path.stem for path in matches]
        raise InputError(f"{name} could be {' or '.join(stems)}. Give the whole name.")
    if not matches:
        stems = [path.stem for path in available]
        raise InputError(
            f"There is no notebook {name}.{suggest(name, stems)} There are {', '.join(stems)}."
        )
    return matches[0]


def _is_called(path: Path, name: str) -> bool:
    """Whether the name is the notebook's file name, its stem, its number or its topic.

    >>> [_is_called(Path("02_normality.ipynb"), name) for name in ("2", "normality", "20")]
    [True, True, False]
    """
    number, _, topic = path.stem.partition("_")
    return name in (path.name, path.stem, topic) or name.zfill(2) == number


def _check_defaults(notebooks: list[Notebook]) -> None:
    for notebook in notebooks:
        if any(parameter.default is ... for parameter in notebook.parameters.values()):
            raise InputError(
                f"{notebook.path.name}: every value in the parameters cell must be a literal, "
                "with text in quotes."
            )


def _check_parameter_names(notebooks: list[Notebook], given: Collection[str]) -> None:
    declared = {"quick"}
    for notebook in notebooks:
        declared.update(notebook.parameters)
    for name in given:
        if name not in declared:
            raise InputError(
                f"None of the chosen notebooks has a parameter {name!r}.{suggest(name, declared)} "
                f"They have {', '.join(sorted(declared))}."
            )


def _refuse_duplicates(names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise InputError(
                f"Two of the notebooks are {name}, and would save over each other. "
                "Run them with a different --out each."
            )
