"""The tables and pictures that a user's cell displays without `Results`, as items for Word."""

from typing import Any

from pisalab.report.chapters import Chapter, item_of, sections, split_heading

_PICTURES = ("image/png", "image/jpeg")  # those that Word can hold
_NUMBER_CHARACTERS = set("0123456789.,+-−e% ")


def plain_items(chapter: Chapter) -> list[dict[str, Any]]:
    """Each has its section's heading as its caption, and no number. A figure holds its ``picture``."""
    items = []
    for section in sections(chapter.cells):
        caption = chapter.title
        if section and section[0]["source"].startswith("## "):
            caption, _ = split_heading(section[0])
        if chapter.record.get("synthetic"):
            caption += " (synthetic data)"
        for cell in section:
            for output in cell.get("outputs", ()):
                if not item_of(output):
                    items += _items_in(output.get("data", {}), caption)
    return items


def _items_in(data: dict[str, Any], caption: str) -> list[dict[str, Any]]:
    for media_type in _PICTURES:
        if media_type in data:
            picture = data[media_type]
            return [{"kind": "figure", "caption": caption, "alt": caption, "picture": picture}]
    html = data.get("text/html", "")
    if "<table" not in html:
        return []
    import lxml.html  # slow, and few notebooks need it

    items = []
    for element in lxml.html.fromstring(html).iter("table"):
        table = _read_table(element)
        if table:
            items.append({"kind": "table", "caption": caption, "note": "", **table})
    return items


def _read_table(element: Any) -> dict[str, Any]:
    """The cells as the notebook showed them. Several rows of headings become one."""
    grid = _grid(element.xpath("./tr | ./*/tr"))
    heading_count = max(1, len(element.xpath("./thead/tr")))
    rows = grid[heading_count:]
    if not rows or not rows[0]:
        return {}
    header = [" ".join(filter(None, column)) for column in zip(*grid[:heading_count])]
    numeric = [all(map(_is_number, column)) for column in zip(*rows)]
    return {"header": header, "rows": rows, "numeric": numeric}


def _grid(rows: list[Any]) -> list[list[str]]:
    """Rows of equal length. A cell that spans several is repeated in each."""
    texts: dict[tuple[int, int], str] = {}
    for row_number, row in enumerate(rows):
        column = 0
        for cell in row.xpath("./th | ./td"):
            while (row_number, column) in texts:
                column += 1
            for down in range(int(cell.get("rowspan", 1))):
                for across in range(int(cell.get("colspan", 1))):
                    texts[row_number + down, column + across] = cell.text_content().strip()
    width = max((column + 1 for _, column in texts), default=0)
    grid = []
    for row_number in range(len(rows)):
        grid.append([texts.get((row_number, column), "") for column in range(width)])
    return grid


def _is_number(text: str) -> bool:
    return text == "NaN" or set(text) <= _NUMBER_CHARACTERS
