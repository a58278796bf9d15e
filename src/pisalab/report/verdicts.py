"""The verdicts that the notebooks saved, joined into one row for each claim."""

from typing import Any

import pandas as pd

from pisalab.papers.claims import NOT_TESTED, all_of, claims
from pisalab.report.tables import rows_of

#: The verdict and its evidence, by the notebook's number, the claim's id and the protocol.
SavedVerdicts = dict[tuple[str, str, str], tuple[str, str]]


def claims_table(tables: list[dict[str, Any]]) -> pd.DataFrame:
    """Each published claim, with whether it is reproduced and whether it holds, and why.

    A claim that rests on two notebooks needs both, unless one of them refutes it. ``judged`` says
    whether any of these packed tables has a verdict on it.
    """
    saved = _saved_verdicts(tables)
    judged = {claim_id for _, claim_id, _ in saved}
    rows = []
    for claim_id, claim in claims().iterrows():
        notebooks = claim.notebooks.split()
        reproduced, evidence_paper = _joint_verdict(saved, notebooks, claim_id, "paper")
        holds, evidence_sound = _joint_verdict(saved, notebooks, claim_id, "sound")
        rows.append(
            {
                "id": claim_id,
                "claim": claim.claim,
                "reproduced": reproduced,
                "holds": holds,
                "evidence": f"Authors' method: {evidence_paper} Sound method: {evidence_sound}",
                "evidence_paper": evidence_paper,
                "evidence_sound": evidence_sound,
                "source": claim.source,
                "rule": claim.rule,
                "notebooks": claim.notebooks,
                "main": claim.main,
                "judged": claim_id in judged,
            }
        )
    return pd.DataFrame(rows)


def _saved_verdicts(tables: list[dict[str, Any]]) -> SavedVerdicts:
    saved = {}
    for table in reversed(tables):  # where a notebook was run twice, its first run counts
        if table["name"].startswith("verdicts_"):
            notebook = table["name"].split("_")[1]
            rows = list(rows_of(table))
            for claim_id, _, protocol, verdict, evidence, *_ in rows[1:]:
                saved[notebook, claim_id, protocol] = (verdict, evidence)
    return saved


def _joint_verdict(
    saved: SavedVerdicts, notebooks: list[str], claim_id: str, protocol: str
) -> tuple[str, str]:
    """The one verdict of all the notebooks that test a claim, and their evidence."""
    verdicts = []
    sentences = []
    for notebook in notebooks:
        untested = (NOT_TESTED, f"Notebook {notebook} did not run on the paper's data.")
        verdict, evidence = saved.get((notebook, claim_id, protocol), untested)
        verdicts.append(verdict)
        if evidence not in sentences:
            sentences.append(evidence)
    return all_of(verdicts), _one_sentence(sentences)


def _one_sentence(sentences: list[str]) -> str:
    """The sentences as the clauses of one.

    >>> _one_sentence(["Scores rise.", "We cannot tell why."])
    'Scores rise; we cannot tell why.'
    """
    joined, *others = sentences
    for other in others:
        joined = f"{joined.removesuffix('.')}; {other[:1].lower()}{other[1:]}"
    return joined
