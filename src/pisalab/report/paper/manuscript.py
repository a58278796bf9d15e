"""A paper's headings, paragraphs, tables and figures, in the order in which they are read."""

from collections import Counter
from typing import Any


class Manuscript:
    """Numbers each table and figure when it is cited, and puts it after that paragraph."""

    def __init__(self) -> None:
        self.blocks: list[dict[str, Any]] = []  # each has a kind, as the items of a chapter do
        self._counts: Counter[str] = Counter()
        self._headings: list[dict[str, Any]] = []  # that wait for their first paragraph
        self._cited: list[dict[str, Any]] = []

    def heading(self, text: str, level: int) -> None:
        """Start a section. One that gets no paragraph is left out."""
        self._headings = [above for above in self._headings if above["level"] < level]
        self._headings.append({"kind": "heading", "text": text, "level": level})

    def cite(self, item: dict[str, Any]) -> str:
        """The words that cite this table or figure, such as ``Table 3``."""
        kind = item["kind"]
        self._counts[kind] += 1
        self._cited.append(item | {"number": str(self._counts[kind])})
        return f"{kind.capitalize()} {self._counts[kind]}"

    def paragraph(self, sentences: list[str]) -> None:
        """Add these sentences, if there are any, and after them what they cite."""
        text = " ".join(filter(None, sentences))
        if text:
            self.blocks += [*self._headings, {"kind": "paragraph", "text": text}, *self._cited]
            self._headings = []
            self._cited = []

    def text(self) -> str:
        """All the paragraphs."""
        return "\n".join(block["text"] for block in self.blocks if block["kind"] == "paragraph")
