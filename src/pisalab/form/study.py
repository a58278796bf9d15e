"""From a study's choices to its parameter file and its command, and back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from pisalab.coerce import coerce
from pisalab.errors import InputError
from pisalab.form.questions import DEFAULT_STEMS, offered_questions
from pisalab.paths import named_files
from pisalab.run.declared import Notebook
from pisalab.run.disk import write_whole
from pisalab.run.plan import parse_parameters, read_parameters

#: A parameter file names no notebooks, so the form finds them in the command in its first lines.
_COMMAND_IN_FILE = re.compile(rb"^# pisalab run ([\d ]+) -f ", re.MULTILINE)
_NUMBER_AT_END = re.compile(r"-\d{1,3}$")


@dataclass
class Study:
    """The numbers of the notebooks to run, and the parameters as a parameter file holds them."""

    numbers: list[str]
    parameters: dict[str, Any]

    def arguments(self, name: str) -> list[str]:
        """The words after ``pisalab`` that run the study, once it is saved under this name."""
        return ["run", *self.numbers, "-f", f"{name}.yaml", "--out", f"runs/{name}"]

    def command(self, name: str) -> str:
        """The command as it is typed. A `safe_name` needs no quotes in any shell.

        >>> Study(["01", "09"], {}).command("reading")
        'pisalab run 01 09 -f reading.yaml --out runs/reading'
        """
        return " ".join(["pisalab", *self.arguments(name)])

    def content(self, name: str) -> bytes:
        """The parameter file, with the command in a comment."""
        heading = f"# To repeat this study, type in this folder:\n# {self.command(name)}\n"
        return (heading + as_yaml(self.parameters)).encode()


class StudyFolder:
    """The folder in which the command runs, and which holds the parameter files and ``runs``."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.questions = offered_questions(path)
        self._declared = {
            question.number: set(Notebook(file).parameters)
            for question, file in self.questions.items()
        }
        self._written: dict[str, bytes] = {}  # what this object saved, by the study's name

    def parameters_of(self, numbers: list[str]) -> set[str]:
        """The parameters that any of these notebooks has."""
        names: set[str] = set()
        for number in numbers:
            names |= self._declared[number]
        return names

    def compose(self, numbers: list[str], fields: Mapping[str, Any], further: str) -> Study:
        """The study of a form: its ticked notebooks, its ``fields``, and ``further`` lines of YAML.

        A field is left out if it is empty, or if none of these notebooks has a use for it.
        """
        if not numbers:
            raise InputError("Tick at least one question.")
        declared = self.parameters_of(numbers)
        if "data" in declared and not fields["data"]:
            raise InputError("Choose your data first.")
        parameters = {name: value for name, value in fields.items() if value and name in declared}
        for name, value in parse_further(further).items():
            if name in parameters:
                raise InputError(
                    f"{name} is set in its field and under Further parameters. Leave one out."
                )
            parameters[name] = value
        return Study(sorted(numbers), parameters)

    def save(self, study: Study, wanted_name: str) -> str:
        """Write the parameter file, and return the name that the study got.

        Where another study has the wanted name, this one gets a number, as in ``study-2``.
        """
        name = safe_name(wanted_name)
        stem = _NUMBER_AT_END.sub("", name)
        numbers = count(2)
        while not self._holds(name, study):
            if self._is_free(name):
                self._written[name] = study.content(name)
                write_whole(self.file(name), self._written[name])
                break
            name = f"{stem}-{next(numbers)}"
        return name

    def open(self, file: str) -> Study:
        """The study in a parameter file, with the notebooks that it was saved for or that fit it."""
        path = self.path / Path(file).expanduser()
        parameters = read_parameters(path)
        numbers = [number for number in _numbers_in(path) if number in self._declared]
        return Study(numbers or self.notebooks_for(parameters), parameters)

    def notebooks_for(self, parameters: Mapping[str, Any]) -> list[str]:
        """The default notebooks, and for each parameter that they lack the first that has it."""
        numbers = [question.number for question in self.questions if question.stem in DEFAULT_STEMS]
        for name in parameters:
            having = [number for number, names in self._declared.items() if name in names]
            if having and name not in self.parameters_of(numbers):
                numbers.append(having[0])
        return sorted(numbers)

    def data_files(self, data: Any) -> list[str]:
        """The files or names in a value of ``data``. An existing path is not split at its commas."""
        if isinstance(data, str) and "," in data:
            whole = self.path / Path(data).expanduser()
            if whole in named_files([whole]):
                return [data]
        return coerce("data", data, list[str])

    def file(self, name: str) -> Path:
        """The parameter file of the study with this name."""
        return self.path / f"{name}.yaml"

    def out(self, name: str) -> Path:
        """The folder of that study's results."""
        return self.path / "runs" / name

    def _holds(self, name: str, study: Study) -> bool:
        """Whether the file of this name says the same, whatever its layout and comments."""
        try:
            parameters = read_parameters(self.file(name))
        except (InputError, OSError):
            return False
        has_same_notebooks = _numbers_in(self.file(name)) in ([], study.numbers)
        return has_same_notebooks and parameters == study.parameters

    def _is_free(self, name: str) -> bool:
        """Whether nothing has the name, but for an attempt of this form's that gave no report."""
        if (self.out(name) / "report.html").exists():
            return False
        file = self.file(name)
        if not file.exists():
            return True
        return file.is_file() and file.read_bytes() == self._written.get(name)


def safe_name(name: str) -> str:
    """A study's name in letters, digits and hyphens, which any file system and shell takes.

    >>> safe_name("Reading & home.yaml"), safe_name(" ")
    ('Reading-home', 'study')
    """
    stem = re.sub(r"\.ya?ml$", "", name.strip())
    return "-".join(re.findall(r"\w+", stem)) or "study"


def parse_further(text: str) -> dict[str, Any]:
    """The parameters that are typed as lines of YAML into the form."""
    return parse_parameters(text.encode(), "Further parameters")


def as_yaml(parameters: Mapping[str, Any]) -> str:
    """The parameters as the lines of a parameter file."""
    if not parameters:
        return ""
    return yaml.safe_dump(dict(parameters), allow_unicode=True, sort_keys=False)


def _numbers_in(path: Path) -> list[str]:
    """The notebooks of the command in a parameter file's comment, if it has one."""
    command = _COMMAND_IN_FILE.search(path.read_bytes())
    return command[1].decode().split() if command else []
