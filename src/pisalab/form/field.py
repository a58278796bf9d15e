"""A field in which one chooses from a long list by typing any part of an entry."""

from collections.abc import Mapping

import ipywidgets as widgets


class ChoiceField(widgets.Combobox):
    """Shows the words of a choice, while `chosen` is its value for the parameter file.

    A drop-down list would not do: JupyterLab takes letters that are typed there for its shortcuts.
    """

    def __init__(self, description: str, placeholder: str = "") -> None:
        super().__init__(description=description, placeholder=placeholder, layout={"width": "auto"})
        self._words: Mapping[str, str] = {}

    @property
    def chosen(self) -> str:
        """The value of the choice that the field shows, or else what was typed."""
        text = self.value.strip()
        for value, words in self._words.items():
            if words.strip() == text:
                return value
        return text

    @chosen.setter
    def chosen(self, value: str) -> None:
        self.value: str = self._words.get(value, value)

    def offer(self, choices: Mapping[str, str]) -> None:
        """List these values, each by its words. What is chosen stays, even if it is not listed."""
        chosen = self.chosen
        self._words = choices
        self.options = list(choices.values())
        self.chosen = chosen
