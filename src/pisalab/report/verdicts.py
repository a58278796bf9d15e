"""The verdicts that the notebooks saved, joined into one row for each claim."""

from typing import Any

import pandas as pd

from pisalab.papers.claims import NOT_TESTED, all_of, claims
from pisalab.report.tables import rows_of

_COLUMNS = {"paper": "reproduced", "sound": "holds"}


def claims_table(tables: list[dict[str, Any]]) -> pd.DataFrame:
    """A claim that rests on two notebooks needs both, unless one of them refutes it."""
    saved = {}
    for table in (t for t in tables[::-1] if t["name"].startswith("verdicts_")):
        for name, _, protocol, verdict, words, *_ in rows_of(table)[1:]:
            saved[table["name"].split("_")[1], name, protocol] = verdict, words
    rows = []
    for name, claim in claims().iterrows():
        row, evidence = {"id": name, "claim": claim.claim}, {}
        for protocol, column in _COLUMNS.items():
            absent = "Notebook {} did not run on the paper's data."
            numbers = claim.notebooks.split()
            parts = [
                saved.get((n, name, protocol), (NOT_TESTED, absent.format(n))) for n in numbers
            ]
            row[column] = all_of(verdict for verdict, _ in parts)
            evidence[f"evidence_{protocol}"] = " ".join(dict.fromkeys(text for _, text in parts))
        row["evidence"] = "Authors' method: {} Sound method: {}".format(*evidence.values())
        about = claim[["source", "rule", "notebooks", "main"]].to_dict()
        rows.append(row | evidence | about | {"judged": any(key[1] == name for key in saved)})
    return pd.DataFrame(rows)
