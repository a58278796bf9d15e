"""What a notebook calls to show and save a table, a figure or a finding.

Each output carries what it shows as ``pisalab`` metadata, which is all that the report reads.
"""

import base64
import io
import tempfile
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure
from pandas.api.types import is_numeric_dtype

from pisalab import markup
from pisalab.display import present
from pisalab.findings.claims import Verdict
from pisalab.parameters import Settings
from pisalab.plots.style import stamp

SCREEN_DPI, PRINT_DPI = 130, 300


class Results:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.synthetic = (
            settings,
            settings.uses_students and settings.sample.synthetic,
        )
        self._names: dict[str, list[str]] = {"table": [], "figure": []}
        if self.synthetic:
            self._say(
                "These students are synthetic. Nothing below is a result about PISA.", "warning"
            )
        if settings.quick:
            self._say(
                "This is a quick run with few repeats: a check that all works, and no basis for a "
                "claim.",
                "warning",
            )

    @cached_property
    def folder(self) -> Path:
        """``out``, or else a folder under ``./runs`` that no other run has."""
        if self.settings.out:
            return Path(self.settings.out).expanduser()
        Path("runs").mkdir(exist_ok=True)
        prefix = f"{self.settings.notebook}-{datetime.now():%Y%m%d-%H%M%S}-"
        return Path(tempfile.mkdtemp(prefix=prefix, dir="runs"))

    def save(self, name: str, frame: pd.DataFrame) -> None:
        """Save a table that is too long to show."""
        if len(frame):
            about = self._write(name, frame)
            _show(
                {"text/plain": f"Saved as tables/{name}.csv: {len(frame):,} rows."},
                kind="data",
                **about,
            )

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        note: str = "",
        *,
        hide: Sequence[str] = (),
        headings: Mapping[str, str] | None = None,
        formats: Mapping[str, Any] | None = None,
    ) -> None:
        """Show a table and save it unrounded, hidden columns included. An empty one is left out."""
        if not len(frame):
            return
        shown = frame.drop(
            columns=[
                column
                for column in frame
                if column.removesuffix("_low").removesuffix("_high") in hide
            ]
        )
        if set(shown.get("protocol", ())) == {"sound"}:  # there is no other to tell it from
            shown = shown.drop(columns="protocol")
        if "variable" in shown and "meaning" not in shown:
            shown = shown.assign(variable=shown.variable.map(self.settings.sample.described))
        item = self._numbered("table", name, caption) | self._write(name, frame)
        item |= {
            "note": note.strip(),
            **present(shown, headings or {}, formats or {}),
        }
        _show({"text/html": markup.table(item), "text/plain": f"Table {item['number']}"}, **item)

    def figure(self, name: str, figure: Figure, caption: str, alt: str) -> None:
        """Show a figure, and save it for print as PNG and SVG unless the run is quick."""
        if self.synthetic:
            stamp(figure, "synthetic data")
        figure.savefig(screen := io.BytesIO(), dpi=SCREEN_DPI, metadata={"Software": None})
        if not self.settings.quick:
            figure.set_layout_engine("none")  # laid out already
            figure.savefig(
                self._path("figures", f"{name}.png"), dpi=PRINT_DPI, metadata={"Software": None}
            )
            figure.savefig(
                self._path("figures", f"{name}.svg"),
                dpi=PRINT_DPI,
                metadata={"Date": None, "Creator": None},
            )
        item = self._numbered("figure", name, caption) | {"alt": alt}
        picture = {"image/png": base64.b64encode(screen.getvalue()).decode(), "text/plain": alt}
        display(picture, raw=True, metadata={"pisalab": item, "image/png": {"alt": alt}})
        _show({"text/html": f"<p>{markup.caption(item)}</p>"}, kind="caption")

    def finding(self, sentences: str, headline: bool = False) -> None:
        """Show a result in words. The report opens with the headlines."""
        self._say(sentences, "headline" if headline else "finding")

    def advice(self, sentence: str) -> None:
        """Show what a researcher should do about a result. The report opens with these too."""
        if not self.synthetic:
            self._say(sentence, "advice")

    def verdicts(self, verdicts: Sequence[Verdict]) -> None:
        """Show and save the verdicts on a paper's claims, for the report to join."""
        if verdicts:
            frame = pd.DataFrame(verdicts)
            self.table(
                f"verdicts_{self.settings.number}",
                frame,
                "Verdicts on the claims",
            )

    def _say(self, sentences: str, kind: str) -> None:
        if sentences:
            _show(
                {"text/html": markup.paragraph(sentences, kind), "text/plain": sentences},
                kind=kind,
                text=sentences,
            )

    def _numbered(self, kind: str, name: str, caption: str) -> dict[str, Any]:
        """An item keeps its number when its cell is run again."""
        names = self._names[kind]
        if name not in names:
            names.append(name)
        number = f"{self.settings.number.lstrip('0')}.{names.index(name) + 1}"
        return {
            "kind": kind,
            "name": name,
            "number": number,
            "caption": caption + (" (synthetic data)" if self.synthetic else ""),
        }

    def _write(self, name: str, frame: pd.DataFrame) -> dict[str, Any]:
        texts = [column for column in frame if not is_numeric_dtype(frame[column])]
        inert = {
            column: frame[column].astype("str").str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
            for column in texts
        }
        frame.assign(**inert, synthetic=self.synthetic).to_csv(
            self._path("tables", f"{name}.csv"), index=False
        )
        return {"name": name, "texts": texts}

    def _path(self, folder: str, name: str) -> Path:
        (self.folder / folder).mkdir(parents=True, exist_ok=True)
        return self.folder / folder / name


def _show(bundle: dict[str, str], **item: Any) -> None:
    display(bundle, raw=True, metadata={"pisalab": item})
