"""The form as widgets. What it does with the choices is in `study`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from pisalab import markup
from pisalab.coerce import coerce
from pisalab.datasets.reader import Reader
from pisalab.datasets.roles import GROUPINGS
from pisalab.display import counted, listing
from pisalab.errors import InputError
from pisalab.form import choices
from pisalab.form.field import ChoiceField
from pisalab.form.job import Job
from pisalab.form.lab import study_folder
from pisalab.form.monitor import RunMonitor
from pisalab.form.predictors import PredictorPicker
from pisalab.form.study import StudyFolder, as_yaml, parse_further, safe_name

STYLE_SHEET = Path(__file__).with_name("page.css")
#: The fields that only some questions have a use for, and that are hidden until one is ticked.
OCCASIONAL_FIELDS = ("by", "target", "printed")


class StudyForm(widgets.VBox):
    """The start page's form: it writes a parameter file, and runs ``pisalab run`` with it.

    ``folder`` is where the command runs and the files go; by default that of ``pisalab lab``.
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = StudyFolder(Path(folder or study_folder()).resolve())
        self.reader: Reader | None = None  # of the first data file
        self._opened: dict[str, Any] = {}  # the parameters of an opened file, as it has them
        self._elsewhere: list[str] = []  # data files that were typed, or named by such a file
        self._is_filling = False  # while the form sets its fields itself

        self.saved = widgets.Dropdown(description="Open a study", layout={"width": "auto"})
        self.data = widgets.SelectMultiple(description="Data", rows=5, layout={"width": "auto"})
        self.path = _text("Or a path", "Of a data file or a parameter file; then press Enter")
        self.refresh_button = widgets.Button(description="Look for new files")
        self.data_message = widgets.HTML()
        self.fields = {
            "country": ChoiceField("Country", "Empty is all that the data hold"),
            "outcome": ChoiceField("Outcome"),
            "by": ChoiceField("Compare groups by", "Empty is the notebook's default"),
            "target": ChoiceField(
                "Test the model on", "A file or a data set; empty is the notebook's default"
            ),
            "printed": ChoiceField("The paper's score", "Such as r=0.85"),
        }
        self.predictors = PredictorPicker()
        self.ticks = {
            question.number: _checkbox(f"{question.text} ({question.number})")
            for question in self.folder.questions
        }
        self.further = widgets.Textarea(
            description="Further parameters",
            placeholder="Optional. One on each line, such as\nmissing: 99",
            continuous_update=False,
            rows=3,
            layout={"width": "auto"},
        )
        self.name = _text("Name of the study", "study")
        self.quick = _checkbox("A quick, rough run, to see that all works")
        self.monitor = RunMonitor(self._show_mistake)
        self.mistake = widgets.HTML()
        self.command = widgets.HTML()

        super().__init__(self._sections())
        self.add_class("pisalab-form")
        self._list_files()
        self._offer_variables()
        self._tick(self.folder.notebooks_for({}))
        self._connect()

    def open_study(self, file: str) -> None:
        """Fill the form in from a parameter file. What has no field goes to Further parameters."""
        study = self.folder.open(file)
        remaining = dict(study.parameters)
        data = self.folder.data_files(remaining.pop("data", "")) or ["auto"]
        predictors = coerce("predictors", remaining.pop("predictors", ""), list[str])
        quick = coerce("quick", remaining.pop("quick", False), bool)
        with self._filling():
            self._list_files(data)
            self.predictors.chosen.value = predictors
            self.quick.value = quick
            for name, field in self.fields.items():
                is_text = isinstance(remaining.get(name), str)
                field.chosen = remaining.pop(name) if is_text else ""
            self.further.value = as_yaml(remaining)
            self.name.value = Path(file).stem
            self._tick(study.numbers)
        self._opened = study.parameters
        self.command.value = ""
        self.mistake.value = ""
        self.monitor.clear()
        self._read_header()

    def run(self) -> None:
        """Save the study, show its command, and start that command."""
        self.monitor.clear()
        self.command.value = ""
        study = self.folder.compose(self._ticked(), self._values(), self.further.value)
        wanted_name = safe_name(self.name.value)
        name = self.folder.save(study, wanted_name)
        self.name.value = name
        self._list_files()

        saved_as = f"The parameters are in {name}.yaml."
        if name != wanted_name:
            saved_as = f"{wanted_name} is another study, which is kept. This one is {name}.yaml."
        sentences = f"{saved_as} To repeat the study, type this in {self.folder.path}:"
        self.command.value = (
            f"<p>{markup.text(sentences)}</p>"
            f'<code class="pisalab-command">{markup.text(study.command(name))}</code>'
        )
        job = Job(study.arguments(name), self.folder.path)
        self.monitor.follow(job, len(study.numbers), self.folder.out(name))

    def _sections(self) -> list[widgets.Widget]:
        """The widgets from top to bottom."""
        style = widgets.HTML(f"<style>{STYLE_SHEET.read_text('utf-8')}</style>")
        return [
            style,
            self.saved,
            _heading("1. Choose your data", "Hold Ctrl (⌘ on a Mac) to stack several files."),
            self.data,
            self.path,
            self.refresh_button,
            self.data_message,
            self.fields["country"],
            self.fields["outcome"],
            _heading("2. Tick the predictors"),
            self.predictors,
            _heading("3. Tick the questions"),
            *self._question_list(),
            *(self.fields[name] for name in OCCASIONAL_FIELDS),
            _heading("4. Run the study"),
            self.further,
            self.name,
            self.quick,
            self.monitor,
            self.mistake,
            self.command,
        ]

    def _question_list(self) -> list[widgets.Widget]:
        """The questions' boxes, under the name of each part."""
        parts: dict[str, list[widgets.Widget]] = {}
        for question in self.folder.questions:
            parts.setdefault(question.part, []).append(self.ticks[question.number])
        rows = []
        for part, boxes in parts.items():
            rows += [widgets.HTML(f"<b>{part}</b>"), *boxes]
        return rows

    def _connect(self) -> None:
        """Say what each change and each click does."""
        self.saved.observe(self._handler(self._open_saved, self.data_message), "value")
        self.data.observe(self._handler(self._change_data, self.data_message), "value")
        self.path.observe(self._handler(self._use_typed_path, self.data_message), "value")
        self.further.observe(self._handler(self._change_further, self.mistake), "value")
        self.refresh_button.on_click(self._handler(self._refresh, self.data_message))
        self.monitor.run_button.on_click(self._handler(self.run, self.mistake))
        for box in self.ticks.values():
            box.observe(self._show_needed_fields, "value")

    def _handler(self, action: Callable[[], None], message: widgets.HTML) -> Callable[[Any], None]:
        """A callback that does the action, and shows its error as one line in ``message``."""

        def handle(event: Any) -> None:
            if self._is_filling:
                return
            message.value = ""
            try:
                action()
            except (InputError, OSError) as error:
                message.value = markup.box(str(error), "caution")
            except Exception as error:  # JupyterLab would hide it in its log
                message.value = markup.box(f"{type(error).__name__}: {error}", "caution")
                raise

        return handle

    @contextmanager
    def _filling(self) -> Iterator[None]:
        """Within this, a changed field is not taken for an action of the user's."""
        before = self._is_filling
        self._is_filling = True
        try:
            yield
        finally:
            self._is_filling = before

    def _show_mistake(self, line: str) -> None:
        self.mistake.value = markup.box(line, "caution")

    def _list_files(self, chosen: list[str] | None = None) -> None:
        """Offer the files that are there at present, and select the ``chosen`` or the same data."""
        selected = chosen or list(self.data.value)
        offered = choices.data_choices(self.folder.path)
        self._elsewhere += [file for file in selected if file not in offered]
        elsewhere = {file: file for file in self._elsewhere}
        studies = choices.parameter_files(self.folder.path)
        with self._filling():
            self.data.options = _options(elsewhere | offered)
            self.data.value = selected
            self.fields["target"].offer(offered)
            self.saved.options = _options(
                {"": "Choose a parameter file, or fill in the form"}
                | {file: file for file in studies}
            )
            self.saved.value = ""
        self.saved.layout.display = None if studies else "none"

    def _refresh(self) -> None:
        self._list_files()
        self._read_header()

    def _open_saved(self) -> None:
        file = self.saved.value
        if file:
            self.open_study(file)
            with self._filling():
                self.saved.value = file

    def _use_typed_path(self) -> None:
        paths = choices.typed_paths(self.path.value)
        if len(paths) == 1 and paths[0].lower().endswith(choices.PARAMETER_SUFFIXES):
            self.open_study(paths[0])
        elif paths:
            files = [file for path in paths for file in self.folder.data_files(path)]
            self._list_files(files)
            self._change_data()

    def _change_further(self) -> None:
        parse_further(self.further.value)  # a mistake in it is shown beside it
        read_header = self._handler(self._read_header, self.data_message)
        read_header(None)  # it may name another sheet or encoding

    def _change_data(self) -> None:
        """List the new file's variables, and drop the choices that only the former file had."""
        former = self.reader
        self._read_header()
        if not former or not self.reader:
            return
        gone = set(choices.outcome_choices(former)) - set(choices.outcome_choices(self.reader))
        chosen = self.predictors.chosen
        dropped = [name for name in chosen.value if name in gone]
        chosen.value = [name for name in chosen.value if name not in gone]
        for name in ("outcome", "by"):
            if self.fields[name].chosen in gone:
                dropped.append(self.fields[name].chosen)
                self.fields[name].chosen = ""
        country = self.fields["country"]
        countries = choices.country_choices(self.reader)
        if country.chosen and country.chosen not in countries and len(self.data.value) == 1:
            dropped.append(country.chosen)
            country.chosen = ""
        if dropped:
            sentence = f"No longer chosen, since these data lack them: {listing(dropped)}."
            self.data_message.value = markup.box(sentence, "caution")
        self._offer_variables()

    def _read_header(self) -> None:
        self.reader = None
        try:
            if self.data.value:
                self.reader = self._open_first_file()
        finally:
            self._offer_variables()

    def _open_first_file(self) -> Reader:
        further = parse_further(self.further.value)
        encoding = coerce("encoding", further.get("encoding"), str)
        sheet = coerce("sheet", further.get("sheet"), str)
        first, *others = self.data.value
        self.data_message.value = markup.text(f"Reading {first} ...")
        reader = choices.open_header(first, self.folder.path, encoding, sheet)
        summary = f"{first} has {counted(len(reader.names), 'variable')}."
        if others:
            summary += f" It is stacked with {counted(len(others), 'other file')}."
        self.data_message.value = markup.text(summary)
        return reader

    def _offer_variables(self) -> None:
        """Fill the lists from the header of the data, or empty them if there is none."""
        countries = {}
        outcomes = {}
        groupings = {name: name for name in GROUPINGS}
        self.predictors.offer(self.reader.variables.values() if self.reader else [])
        if self.reader:
            countries = choices.country_choices(self.reader)
            outcomes = choices.outcome_choices(self.reader)
            groupings |= choices.variable_choices(self.reader)
        hint = "Click to choose, or type a word of its label"
        if self.reader and self.reader.cycles:
            domain = self.reader.cycles[-1].outcome
            hint += f". Empty is {outcomes.get(domain, domain)}"
        self.fields["country"].offer(countries)
        self.fields["outcome"].offer(outcomes)
        self.fields["outcome"].placeholder = hint
        self.fields["by"].offer(groupings)

    def _tick(self, numbers: list[str]) -> None:
        for number, box in self.ticks.items():
            box.value = number in numbers
        self._show_needed_fields()

    def _ticked(self) -> list[str]:
        return [number for number, box in self.ticks.items() if box.value]

    def _show_needed_fields(self, change: Any = None) -> None:
        needed = self.folder.parameters_of(self._ticked())
        for name in OCCASIONAL_FIELDS:
            self.fields[name].layout.display = None if name in needed else "none"

    def _values(self) -> dict[str, Any]:
        """Each field's value. One that is unchanged since a file was opened is as the file has it."""
        files = list(self.data.value)
        values: dict[str, Any] = {"data": files[0] if len(files) == 1 else files}
        values |= {name: field.chosen for name, field in self.fields.items()}
        values["target"] = ",".join(choices.typed_paths(values["target"]))
        values["predictors"] = list(self.predictors.chosen.value)
        values["quick"] = "true" if self.quick.value else ""

        if files == self.folder.data_files(self._opened.get("data")):
            values["data"] = self._opened.get("data")
        if self.quick.value == coerce("quick", self._opened.get("quick", False), bool):
            values["quick"] = self._opened.get("quick")
        opened_predictors = self._opened.get("predictors")
        if values["predictors"] == coerce("predictors", opened_predictors, list[str]):
            values["predictors"] = opened_predictors
        return values


def _heading(title: str, hint: str = "") -> widgets.HTML:
    return widgets.HTML(f"<h3>{title}</h3><p>{hint}</p>")


def _text(description: str, placeholder: str) -> widgets.Text:
    return widgets.Text(
        description=description,
        placeholder=placeholder,
        continuous_update=False,
        layout={"width": "auto"},
    )


def _checkbox(description: str) -> widgets.Checkbox:
    return widgets.Checkbox(description=description, indent=False, layout={"width": "auto"})


def _options(offered: Mapping[str, str]) -> list[tuple[str, str]]:
    """Choices in the order that ipywidgets takes: the words, and then the value."""
    return [(words, value) for value, words in offered.items()]
