"""The verdicts that the notebooks saved, joined into one row for each claim."""

from typing import Any

import pandas as pd

from pisalab.papers.claims import NOT_TESTED, all_of, claims
from pisalab.report.tables import frame_of

_COLUMNS = {"paper": "reproduced", "sound": "holds"}


def claims_table(tables: list[dict[str, Any]]) -> pd.DataFrame:
    """A claim that rests on two notebooks needs both, unless one of them refutes it."""
    frames = {
        t["name"].split("_")[1]: frame_of(t)
        for t in tables[::-1]
        if t["name"].startswith("verdicts_")
    }
    saved = {
        (number, row.id, row.protocol): (row.verdict, row.evidence)
        for number, frame in frames.items()
        if frame is not None
        for row in frame.itertuples()
    }
    rows = []
    for name, claim in claims().iterrows():
        row, evidence = {"id": name, "claim": claim.claim}, {}
        for protocol, column in _COLUMNS.items():
            parts = [
                saved.get(
                    (number, name, protocol),
                    (NOT_TESTED, f"Notebook {number} did not run on the paper's data."),
                )
                for number in claim.notebooks.split()
            ]
            row[column] = all_of(verdict for verdict, _ in parts)
            evidence[f"evidence_{protocol}"] = " ".join(dict.fromkeys(text for _, text in parts))
        row["evidence"] = "Authors' method: {} Sound method: {}".format(*evidence.values())
        about = {
            "source": claim.source,
            "rule": claim.rule,
            "notebooks": claim.notebooks,
            "main": claim.main,
        }
        rows.append(row | evidence | about | {"judged": any(key[1] == name for key in saved)})
    return pd.DataFrame(rows)
