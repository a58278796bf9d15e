"""The picture of a figure that goes into Word."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from pisalab.report.chapters import Chapter


def figures_of(chapter: Chapter) -> list[dict[str, Any]]:
    """Each of the chapter's figures, holding its ``picture`` for the screen."""
    return [figure | {"picture": picture} for figure, picture in chapter.figures()]


def best_picture(figure: dict[str, Any], folder: Path) -> bytes:
    """The figure's file for print, if the folder has that very file, or else its screen ``picture``."""
    name = f"figures/{figure.get('name')}.png"
    digest = figure.get("files", {}).get(name)
    if digest and (folder / name).is_file():
        content = (folder / name).read_bytes()
        if hashlib.sha256(content).hexdigest() == digest:
            return content
    return base64.b64decode(figure["picture"])
