"""The verdicts that the notebooks saved, joined into one row for each claim."""

from pathlib import Path

import pandas as pd

from pisalab.findings.claims import NOT_TESTED, all_of, claims

_COLUMNS = {"paper": "reproduced", "sound": "holds"}


def claims_table(tables: Path) -> pd.DataFrame:
    """A claim that rests on two notebooks needs both, unless one of them refutes it."""
    saved = {
        (path.stem.removeprefix("verdicts_"), row.id, row.protocol): (row.verdict, row.evidence)
        for path in tables.glob("verdicts_*.csv")
        for row in pd.read_csv(path).itertuples()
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
        about = {"source": claim.source, "rule": claim.rule, "notebooks": claim.notebooks}
        rows.append(row | evidence | about | {"judged": any(key[1] == name for key in saved)})
    return pd.DataFrame(rows)
