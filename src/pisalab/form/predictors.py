"""The part of the form in which variables are searched and ticked."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as widgets

from pisalab.datasets.search import search
from pisalab.display import counted
from pisalab.files.formats.source import Variable
from pisalab.form.choices import name_and_label

#: A browser takes seconds to make a thousand boxes, so this many are made once and relabelled.
MOST_MATCHES = 60


class PredictorPicker(widgets.VBox):
    """A search field, a box to tick for each match, and the names that are chosen so far.

    ``chosen.value`` is the list of predictors. It may hold patterns too, which are typed into it.
    """

    def __init__(self) -> None:
        self.variables: list[Variable] = []
        self.shown: list[str] = []  # the variable of each visible box
        self.query = widgets.Text(
            description="Search",
            placeholder="A word of a label or a name, such as home",
            layout={"width": "auto"},
        )
        self.count = widgets.Label()
        self.boxes = [_box() for _ in range(MOST_MATCHES)]
        self.chosen = widgets.TagsInput(allow_duplicates=False, layout={"width": "auto"})
        matches = widgets.VBox(self.boxes, layout={"max_height": "13em", "overflow": "hidden auto"})
        matches.add_class("pisalab-list")
        hint = widgets.Label("Chosen predictors. With none, an assessment's default ones are used.")
        super().__init__([self.query, matches, self.count, hint, self.chosen])

        self.query.observe(self._refresh, "value")
        self.chosen.observe(self._refresh, "value")
        for box in self.boxes:
            box.observe(self._on_tick, "value")
        self._refresh()

    def offer(self, variables: Iterable[Variable]) -> None:
        """List these variables in place of the former ones."""
        self.variables = list(variables)
        self._refresh()

    def _refresh(self, change: Any = None) -> None:
        matches = search(self.variables, self.query.value)
        visible = matches[:MOST_MATCHES]
        self.shown = [variable.name for variable in visible]
        for box, variable in zip(self.boxes, visible):
            box.description = name_and_label(variable)
            box.tooltip = box.description
            box.value = variable.name in self.chosen.value
            box.layout.display = None
        for box in self.boxes[len(visible) :]:
            box.layout.display = "none"
        self.count.value = self._summary(len(matches))

    def _summary(self, match_count: int) -> str:
        if not self.variables:
            return "The variables appear here once you have chosen your data."
        summary = f"{match_count:,} of {counted(len(self.variables), 'variable')}."
        if match_count > MOST_MATCHES:
            summary += f" The first {MOST_MATCHES} are shown: search to find the others."
        if not any(variable.label for variable in self.variables):
            summary += " This file has names only, and no labels."
        return summary

    def _on_tick(self, change: Any) -> None:
        position = self.boxes.index(change.owner)
        if position >= len(self.shown):  # a click that crossed a new search on its way
            return
        name = self.shown[position]
        if change.new and name not in self.chosen.value:
            self.chosen.value = [*self.chosen.value, name]
        elif not change.new:
            self.chosen.value = [other for other in self.chosen.value if other != name]


def _box() -> widgets.Checkbox:
    layout = {"width": "auto", "flex": "none", "display": "none"}
    return widgets.Checkbox(indent=False, layout=layout)
