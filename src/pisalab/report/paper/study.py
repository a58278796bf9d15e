"""The chapters that are about one study, and their results by name."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from pisalab.notation import Notation
from pisalab.report.chapters import Chapter, distinct_texts, items_in, sections
from pisalab.report.contents import PARTS
from pisalab.report.paper import wording
from pisalab.report.paper.tense import in_past_tense
from pisalab.report.pictures import figures_of
from pisalab.report.tables import frame_of

Item = dict[str, Any]
STUDY_NOTEBOOKS = PARTS["Your study"]
_SENTENCES = ("finding", "headline", "answer")
_RESULTS = ("table", "data", "figure")


@dataclass
class Study:
    """Chapters with the same data, outcome and predictors, and those ``left_out`` for having others."""

    chapters: list[Chapter]
    left_out: list[Chapter]

    @classmethod
    def among(cls, chapters: list[Chapter]) -> Self | None:
        """The study of the first chapter that has one. A user's own notebook may add to it."""
        shipped = {stem for stems in PARTS.values() for stem in stems}
        standard = [part for part in chapters if part.stem in STUDY_NOTEBOOKS and _facts(part)]
        if not standard:
            return None
        standard.sort(key=lambda part: part.stem)
        others = [part for part in chapters if part.stem not in shipped and _facts(part)]
        subject = _subject(standard[0])
        kept = [_with_points(part) for part in standard + others if _subject(part) == subject]
        left_out = [part for part in standard + others if _subject(part) != subject]
        return cls(kept, left_out)

    @property
    def facts(self) -> dict[str, Any]:
        """What `pisalab.report.paper.facts.facts_of` noted of the sample."""
        return _facts(self.chapters[0])

    @property
    def outcome(self) -> str:
        """The outcome inside a sentence."""
        label = self.label(self.facts["outcome"])
        if self.facts["is_score"]:
            return f"the {label.lower()}"
        return f"“{label}”"

    def label(self, name: str) -> str:
        """A variable in words."""
        return self._labels.get(name, name)

    def mention(self, name: str) -> str:
        """A variable as the chapters' sentences name it."""
        label = self.label(name)
        return name if label == name else f"“{label}”"

    @property
    def notation(self) -> Notation:
        """The decimal mark that the chapters were run with."""
        mark = self.chapters[0].record["parameters"].get("decimal", ".")
        return Notation(mark, self.facts["names"])

    def texts(self, kind: str) -> list[str]:
        """The sentences of one kind, each once."""
        return distinct_texts(self.chapters, kind)

    def item(self, kind: str, name: str) -> Item:
        """The table or the figure of this name, or an empty item."""
        for chapter in self.chapters:
            items = figures_of(chapter) if kind == "figure" else chapter.items(kind)
            for item in items:
                if item["name"] == name:
                    return item
        return {}

    def table(self, name: str) -> pd.DataFrame:
        """A table's unrounded values. It is empty if no chapter has it."""
        item = self.item("table", name)
        return frame_of(item) if item else pd.DataFrame()

    def findings(self, name: str) -> list[str]:
        """What was said of the table or the figure of this name, as sentences in the past tense."""
        sentences = []
        for chapter in self.chapters:
            for names, text in _findings(chapter):
                if name in names:
                    restyled = in_past_tense(self.restyled(text, chapter))
                    sentences += wording.sentences_of(restyled)
        return sentences

    def restyled(self, text: str, chapter: Chapter | None = None) -> str:
        """A chapter's sentences with labels for codes, and with numbers in APA style."""
        estimates = []
        for part in [chapter] if chapter else self.chapters:
            estimates += self._estimates[part.stem]
        text = wording.in_apa_style(text, estimates, self.facts["unit"])
        return wording.with_labels(text, self._labels)

    @cached_property
    def _labels(self) -> dict[str, str]:
        labels: dict[str, str] = {}
        for chapter in reversed(self.chapters):
            labels.update(_facts(chapter)["labels"])
        return labels

    @cached_property
    def _estimates(self) -> dict[str, list[wording.Estimate]]:
        estimates = {}
        for chapter in self.chapters:
            items = [item for item in chapter.items("table", "data") if "csv" in item]
            tables = {item["name"]: frame_of(item) for item in items if not item.get("added")}
            estimates[chapter.stem] = wording.estimates_in(tables)
        return estimates


def _facts(chapter: Chapter) -> dict[str, Any]:
    runs = chapter.items("run")
    return runs[0].get("study", {}) if runs else {}


def _with_points(chapter: Chapter) -> Chapter:
    """A copy whose numbers have decimal points. The paper gets its decimal mark when it is whole."""
    cells = deepcopy(chapter.cells)
    for item in items_in(cells, *_SENTENCES, *_RESULTS, "methods", "caution"):
        item.update(item.get("with_points", {}))
    return chapter._replace(cells=cells)


def _subject(chapter: Chapter) -> list[Any]:
    facts = _facts(chapter)
    return [facts["sample"], facts["outcome"], facts["predictors"]]


def _findings(chapter: Chapter) -> Iterator[tuple[list[str], str]]:
    """Each finding, after the names of what it is about.

    Those are the results of its own cell, or else of the last cell above it in its section.
    """
    for section in sections(chapter.cells):
        names: list[str] = []
        for cell in section:
            results = items_in([cell], *_RESULTS)
            if results:
                names = [item["name"] for item in results]
            for item in items_in([cell], *_SENTENCES):
                yield [*names, item.get("see", "")], item["text"]
