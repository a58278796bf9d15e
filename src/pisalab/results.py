"""What a notebook calls to show and save a table, a figure or a finding.

Each output carries what it shows, a table's unrounded values included, so that a report needs
nothing but the executed notebook.
"""

import base64
import hashlib
import os
import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.text import Text

from pisalab import markup
from pisalab.datasets.labels import labelled, own_text
from pisalab.display import counted, interval, listing, number, p_equals
from pisalab.errors import InputError, NotApplicable
from pisalab.files.registry import CREDIT, REGISTRY
from pisalab.notation import Notation
from pisalab.papers.claims import MEANINGS, Judgement
from pisalab.paths import named_files
from pisalab.plots import lettering, style
from pisalab.presentation import Layout, Result, Table
from pisalab.progress import RUNNER, is_in_jupyterlab
from pisalab.report import publish, run_record
from pisalab.report.chapters import NAME, chapter, item_of, signature
from pisalab.report.paper.facts import facts_of
from pisalab.report.paper.study import STUDY_NOTEBOOKS
from pisalab.report.tables import csv_of, pack
from pisalab.run import folder
from pisalab.run.declared import shipped, used_names
from pisalab.run.disk import write_files
from pisalab.run.parameters import Settings, refuse_unused
from pisalab.run.provenance import (
    describe_left_out,
    describe_reading,
    left_out_table,
    provenance,
)
from pisalab.run.saved import code_cell
from pisalab.words import name as in_title
from pisalab.words import word as in_words

if TYPE_CHECKING:
    from pisalab.evaluate.final import FinalModels

__all__ = [
    "Result",
    "Results",
    "counted",
    "in_title",
    "in_words",
    "interval",
    "listing",
    "number",
    "p_equals",
]

SCREEN_DPI = 130
PRINT_DPI = 300


class Results:
    """Shows results, and keeps them until `report` saves them all at once.

    They go to ``out``, or else to a new folder under ``./runs``.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.sample = vars(settings).get("all_populations")  # a notebook of country means has none
        self._names: dict[str, list[str]] = {"table": [], "figure": []}
        self._outputs: list[dict] = []
        self._cautioned: dict[str, str] = {}  # each caution, and the first table that had it
        self._record = provenance(settings)
        mark = settings.values.get("decimal", ".")
        self.notation = Notation(mark, own_text(self.sample) if self.sample and mark == "," else ())
        self._facts = facts_of(self.sample, self._record["sample"], self.notation.is_comma)
        self._record["sample"] = self.notation.text(self._record["sample"])
        self._files: dict[str, bytes] = {}  # by their paths in the folder
        self.synthetic: bool = self._record["synthetic"]
        self._staged = RUNNER in os.environ  # `pisalab run` looks after the folder and the report
        stamp = f"{settings.notebook}-{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
        out = os.environ.get(RUNNER) or settings.out or f"runs/{stamp}"
        self.folder = Path(out).expanduser().absolute()
        self._reads = named_files(settings.values.values())
        if not self._staged:
            self._refuse_others_results()
            folder.check_replaceable(self.folder, self._reads, shared=True)
        style.use()
        self._introduce()

    def save(self, name: str, result: Result | pd.DataFrame, caption: str = "") -> None:
        """Save a table that is too long to show. An empty one is left out.

        The caption describes its sheet of the workbook. A result brings its own.
        """
        if isinstance(result, pd.DataFrame):
            result = Table(result)
        frame = result.table
        if len(frame):
            about = self._write_table(name, frame)
            caption = caption or result.layout().caption or in_title(name)
            about["caption"] = self.notation.text(self._marked(caption))
            self._say(
                f"The file tables/{name}.csv gets {counted(len(frame), 'row')}.", "data", **about
            )

    def table(
        self,
        name: str,
        result: Result | pd.DataFrame,
        caption: str = "",
        note: str = "",
        *,
        hide: Sequence[str] = (),
        headings: Mapping[str, str] | None = None,
        formats: Mapping[str, Any] | None = None,
        folded: bool = False,
        lookup: bool = False,
    ) -> None:
        """Show a result or a DataFrame, and save it unrounded, hidden columns included.

        A result brings its own caption, note and cautions, and an empty one says why it is empty.
        The report shows only the caption of a ``folded`` table, until it is opened. A table that
        is only there to ``lookup`` single values in stays out of Word.
        """
        if isinstance(result, pd.DataFrame):
            result = Table(_with_plain_columns(result))
        if result:
            own = result.layout()
            layout = Layout(
                caption or own.caption,
                note or own.note,
                [*own.hide, *hide],
                {**own.headings, **(headings or {})},
                {**own.formats, **(formats or {})},
            )
            self._show_table(name, result, layout, folded, lookup)
        else:
            self.skip(result.reason)
        for caution in result.cautions():
            if self._cautioned.setdefault(caution, name) == name:
                self.warning(caution)

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table with words for the codes of variables, values and countries, as a plot needs."""
        return labelled(table, self.sample) if self.sample else table

    def skip(self, reason: str) -> None:
        """Say in one line why a section does not apply. The report leaves such a section out."""
        self._say(reason, "skip")

    def figure(self, name: str, figure: Any, caption: str, alt: str, folded: bool = False) -> None:
        """Show a Matplotlib or seaborn figure, and save it for print unless the run is quick."""
        figure = figure.figure  # of Axes or of a seaborn grid too
        plt.close(figure)  # or the notebook would show it again
        for text in figure.findobj(Text):
            text.set_text(markup.legal(text.get_text()))
        if self.synthetic:
            style.stamp(figure, "synthetic data")
        lettering.use_notation(figure, self.notation)
        without_font = lettering.use_fonts(figure)
        style.fix_layout(figure)
        screen = style.rendered(figure, "png", SCREEN_DPI)
        files = {}
        if not self.settings.quick:
            for kind in ("png", "svg"):
                files[f"figures/{name}.{kind}"] = style.rendered(figure, kind, PRINT_DPI)
        item = self._numbered("figure", name, caption) | {"alt": alt, "folded": folded}
        item = self._in_notation(item)
        item["files"] = self._write(files)
        self._show({"image/png": base64.b64encode(screen).decode(), "text/plain": alt}, **item)
        self._show({"text/html": f"<p>{markup.caption(item)}</p>"}, kind="caption")
        if without_font:
            self._say(f"This computer has no font for {without_font}. Install one.", "note")

    def file(self, name: str, content: bytes, what: str) -> None:
        """Save any other file in the run's folder."""
        self._say(f"The file {name} gets {what}.", "note", files=self._write({name: content}))

    def model(self, final: "FinalModels", classifiers: "FinalModels | None" = None) -> None:
        """Save fitted models as ``model.json``, or say why they cannot be written as plain numbers."""
        try:
            self.file("model.json", final.to_json(classifiers), listing(final.fits))
        except NotApplicable as reason:
            self.warning(f"No model is saved. {reason}")

    def finding(self, sentences: str, headline: bool = False) -> None:
        """Show a result in words. The report opens with the headlines."""
        self._say(sentences, "headline" if headline else "finding")

    def answer(self, sentences: str, see: str = "") -> None:
        """Show a headline that answers the report's title. ``see`` names its table or figure."""
        self._say(sentences, "answer", see=see)

    def methods(self, sentences: str) -> None:
        """Show what was done, in words for a paper's methods section. The Word file opens with them."""
        self._say(sentences, "methods")

    def warning(self, sentences: str) -> None:
        """Show a reason to distrust the results nearby."""
        self._say(sentences, "caution")

    def advice(self, sentence: str, see: str = "") -> None:
        """Show what a researcher should do, because of the table or figure named in ``see``.

        Synthetic students and a quick run are no basis for advice, so they give none.
        """
        if not (self.synthetic or self.settings.quick):
            self._say(sentence, "advice", see=see)

    def credit(self, *sources: str) -> None:
        """Name sources of data or ideas, for the report's list of references."""
        for source in sources:
            self._show({"text/html": ""}, kind="credit", text=source)

    def verdicts(self, judged: Sequence[Judgement]) -> None:
        """Show and save the verdicts on a paper's claims, and then the evidence for each."""
        chapter_number = self.settings.notebook[:2]
        verdicts = [verdict for claim in judged for verdict in claim.verdicts]
        table = partial(self.table, folded=True, headings={"estimate": "Estimate [interval]"})
        caption = "Verdicts on the claims"
        table(f"verdicts_{chapter_number}", pd.DataFrame(verdicts), caption, MEANINGS)
        for claim in judged:
            name = f"claim_{claim.id.lower()}_{chapter_number}"
            caption = f"Evidence on {claim.id}: {claim.verdicts[0].claim}"
            table(name, claim.evidence, caption, claim.rule, formats={"estimate": claim.decimals})

    def report(self) -> None:
        """Save the results with their report, Word and Excel files, and say where they are.

        In a notebook the cells must have run once from top to bottom, or nothing is saved.
        """
        settings = self.settings
        cells = [code_cell("", self._outputs, [])]
        if settings.session:
            cells = settings.session.whole_pass()
            code = [cell["source"] for cell in cells if _is_analysis(cell)]
            refuse_unused(settings.doubtful - used_names(code), settings.values)
        if self._staged:
            _link(Path(".."), "the folder above this notebook's", self._has_paper())
            return
        record = run_record({settings.notebook: self._record}, {})
        with folder.staged(self.folder, record, shared=True, reads=self._reads) as staging:
            self._refuse_others_results()
            write_files(staging, self._files)
            write_files(staging, publish([chapter(settings.notebook, cells)], record, staging))
        self._say_where()

    def _main_findings(self) -> str:
        """Run All leaves JupyterLab's page at its last cell, so they are shown there too, as HTML."""
        if not is_in_jupyterlab():
            return ""
        items = [item_of(output) for output in self._outputs]
        answers = [item["text"] for item in items if item.get("kind") == "answer"]
        headlines = [item["text"] for item in items if item.get("kind") == "headline"]
        return "".join(markup.box(text, "finding") for text in answers or headlines)

    def _has_paper(self) -> bool:
        return self.settings.notebook in STUDY_NOTEBOOKS and bool(self._facts)

    def _say_where(self) -> None:
        """JupyterLab serves no file outside its folder, and surely those below the notebook's."""
        session = self.settings.session
        notebook = session.saved_notebook() if session else None
        start = notebook.path.parent if notebook else Path.cwd()
        target = self.folder.resolve()
        if target.is_relative_to(start.resolve()):
            place = target.relative_to(start.resolve())
            _link(place, place.as_posix(), self._has_paper(), self._main_findings())
        else:
            words = f"The report (report.html) and the tables for Word and Excel are in {target}"
            html = self._main_findings() + markup.box(words, "finding")
            markup.show({"text/html": html, "text/plain": words}, kind="files")

    def _show_table(
        self, name: str, result: Result, layout: Layout, folded: bool, lookup: bool
    ) -> None:
        printed = result.printed()
        if set(printed.get("protocol", ())) == {"sound"}:  # there is no other to tell it from
            printed = printed.drop(columns="protocol")
        item = self._numbered("table", name, layout.caption)
        item |= self._write_table(name, result.table)
        item |= {"note": " ".join(layout.note.split()), "folded": folded, "lookup": lookup}
        item |= layout.apply(self.labelled(printed))
        item = self._in_notation(item)
        bundle = {"text/html": markup.table(item), "text/plain": f"Table {item['number']}"}
        self._show(bundle, **item)

    def _introduce(self) -> None:
        session = self.settings.session
        reading = describe_reading(self._record["reading"])
        about_data = f"{self._record['sample']} {reading}".strip()
        cell = signature(session.parameters_cell) if session else ""
        run = markup.say(about_data, "run", record=self._record, cell=cell, study=self._facts)
        self._outputs.append(run)
        if self.sample and REGISTRY.keys() & {self.sample.source, *self.sample.stacked}:
            self.credit(CREDIT)
        if self.sample and self.sample.roles.left_out:
            self.finding(describe_left_out(self.sample))
            chapter_number = self.settings.notebook[:2]
            self.save(f"left_out_{chapter_number}", left_out_table(self.sample))
        if self.synthetic:
            self._say(
                "The students are synthetic. Nothing about them is a result about PISA.", "warning"
            )
        if self.settings.quick:
            self._say(
                "This is a quick run: a check that all works, and no basis for a claim.", "warning"
            )

    def _refuse_others_results(self) -> None:
        """A notebook may replace its own earlier results, and no others."""
        if self.folder.is_file():
            return
        earlier = folder.read_record(self.folder)
        others = sorted(earlier.get("parameters", {}).keys() - {self.settings.notebook})
        if others:
            raise InputError(
                f"out: {self.folder} holds the results of {', '.join(others)}. Choose another "
                "folder; `pisalab report` joins notebooks into one report."
            )

    def _write(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """Keep the files for `report`, or hand them to `pisalab run`. Returns their digests."""
        for name in files:
            if not all(map(NAME.fullmatch, name.split("/"))):
                raise InputError(f"{name!r} cannot be a file's name. Use letters, digits and _.")
        if self._staged:
            write_files(self.folder, files)
        else:
            self._files.update(files)
        return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}

    def _write_table(self, name: str, frame: pd.DataFrame) -> dict[str, Any]:
        table = pack(name, frame.assign(synthetic=self.synthetic))
        self._write({f"tables/{name}.csv": csv_of(table)})
        return table

    def _numbered(self, kind: str, name: str, caption: str) -> dict[str, Any]:
        """An item keeps its number when its cell is run again."""
        names = self._names[kind]
        if name not in names:
            names.append(name)
        number = f"{self.settings.notebook.partition('_')[0].lstrip('0')}.{names.index(name) + 1}"
        item = {"kind": kind, "name": name, "number": number, "caption": self._marked(caption)}
        return item | {"added": self._is_added(name)}

    def _marked(self, caption: str) -> str:
        return f"{caption} (synthetic data)" if self.synthetic else caption

    def _is_added(self, name: str) -> bool:
        """Whether the user has added this table or figure: the package's notebook does not name it."""
        notebook = shipped().get(self.settings.notebook)
        if notebook is None:
            return True
        is_verdict = name.startswith(("verdicts_", "claim_"))
        return not is_verdict and not any(f'"{name}"' in code for code in notebook.code)

    def _say(self, sentences: str, kind: str, **item: Any) -> None:
        if sentences.strip():
            item = self._in_notation(item | {"text": " ".join(sentences.split())})
            text = item.pop("text")
            self._outputs.append(markup.say(text, kind, **item))

    def _in_notation(self, item: dict[str, Any]) -> dict[str, Any]:
        """The item as it is shown. What changes is also kept ``with_points``, for the paper."""
        shown = self.notation.item(item)
        with_points = {key: value for key, value in item.items() if shown[key] != value}
        if with_points:
            shown["with_points"] = with_points
        return shown

    def _show(self, bundle: dict[str, str], **item: Any) -> None:
        self._outputs.append(markup.show(bundle, **item))


def _with_plain_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with any named index as columns, and with text as the columns' names."""
    if any(frame.index.names):
        frame = frame.reset_index()
    return frame.rename(columns=str)


def _is_analysis(cell: dict[str, Any]) -> bool:
    """Whether this is a cell of code, other than those that set the parameters."""
    tags = cell["metadata"].get("tags", ())
    return cell["cell_type"] == "code" and {"parameters", "injected-parameters"}.isdisjoint(tags)


def _link(place: Path, words: str, has_paper: bool, findings: str = "") -> None:
    base = quote(place.as_posix())
    paper = ""
    if has_paper:
        paper = f'<a href="{base}/paper.docx" download="paper.docx">a Method and Results</a>, or '
    html = (
        f'<p>Open <a href="{base}/report.html">the report</a>, or download {paper}the tables for '
        f'<a href="{base}/tables.docx" download="tables.docx">Word</a> or '
        f'<a href="{base}/tables.xlsx" download="tables.xlsx">Excel</a>. '
        f"They are in <code>{escape(words)}</code>, with every table as CSV and the figures for "
        "print. Share this report, and not JupyterLab's own HTML export, which garbles the results.</p>"
    )
    markup.show(
        {
            "text/html": findings + html,
            "text/plain": f"The report is {place.as_posix()}/report.html",
        },
        kind="files",
    )
