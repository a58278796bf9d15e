"""The publications behind the methods. A paper lists those that it cites."""

import re
from typing import NamedTuple


class Reference(NamedTuple):
    """The words after which it is cited, that citation, and its entry, with italics in asterisks."""

    pattern: str
    citation: str
    entry: str


PISA_MANUAL = Reference(
    "",
    "OECD, 2009",
    "OECD. (2009). *PISA data analysis manual: SPSS* (2nd ed.). OECD Publishing. "
    "https://doi.org/10.1787/9789264056275-en",
)
METHODS = [
    Reference(
        "random forest",
        "Breiman, 2001",
        "Breiman, L. (2001). Random forests. *Machine Learning*, *45*(1), 5–32. "
        "https://doi.org/10.1023/A:1010933404324",
    ),
    Reference(
        "Firth's penalty",
        "Firth, 1993",
        "Firth, D. (1993). Bias reduction of maximum likelihood estimates. *Biometrika*, *80*(1), "
        "27–38. https://doi.org/10.1093/biomet/80.1.27",
    ),
    Reference(
        "gradient boosting",
        "Friedman, 2001",
        "Friedman, J. H. (2001). Greedy function approximation: A gradient boosting machine. "
        "*The Annals of Statistics*, *29*(5), 1189–1232. https://doi.org/10.1214/aos/1013203451",
    ),
    Reference(
        "beside a linear path",
        "Gorishniy et al., 2022",
        "Gorishniy, Y., Rubachev, I., & Babenko, A. (2022). On embeddings for numerical features "
        "in tabular deep learning. *Advances in Neural Information Processing Systems*, *35*.",
    ),
    Reference(
        "Fay's balanced repeated replication",
        "Judkins, 1990",
        "Judkins, D. R. (1990). Fay's method for variance estimation. "
        "*Journal of Official Statistics*, *6*(3), 223–239.",
    ),
    Reference(
        "SHAP values",
        "Lundberg & Lee, 2017",
        "Lundberg, S. M., & Lee, S.-I. (2017). A unified approach to interpreting model "
        "predictions. *Advances in Neural Information Processing Systems*, *30*, 4765–4774.",
    ),
    Reference(
        "Rubin's rules",
        "Rubin, 1987",
        "Rubin, D. B. (1987). *Multiple imputation for nonresponse in surveys*. Wiley.",
    ),
    Reference(
        "Satterthwaite's degrees of freedom",
        "Satterthwaite, 1946",
        "Satterthwaite, F. E. (1946). An approximate distribution of estimates of variance "
        "components. *Biometrics Bulletin*, *2*(6), 110–114. https://doi.org/10.2307/3002019",
    ),
]


def with_citations(paragraphs: list[list[str]]) -> list[list[str]]:
    """The sentences, with a citation where each method is first named.

    >>> with_citations([["We grew a random forest (100 trees).", "It is a random forest."]])
    [['We grew a random forest (Breiman, 2001; 100 trees).', 'It is a random forest.']]
    """
    waiting = list(METHODS)
    cited_paragraphs = []
    for sentences in paragraphs:
        cited = []
        for sentence in sentences:
            for reference in [method for method in waiting if method.pattern in sentence]:
                sentence = _with_citation(sentence, reference)
                waiting.remove(reference)
            cited.append(sentence)
        cited_paragraphs.append(cited)
    return cited_paragraphs


def cited_in(text: str) -> list[str]:
    """The entries of the references that this text cites, in alphabetical order."""
    entries = [source.entry for source in [PISA_MANUAL, *METHODS] if source.citation in text]
    return sorted(entries, key=str.casefold)


def _with_citation(sentence: str, reference: Reference) -> str:
    """It takes the place of a citation that is there, and joins any other remark in brackets."""
    before, words, after = sentence.partition(reference.pattern)
    after = re.sub(r"^ \([A-Z][^()]* \d{4}\)", "", after)
    if after.startswith(" ("):
        return f"{before}{words} ({reference.citation}; {after.removeprefix(' (')}"
    return f"{before}{words} ({reference.citation}){after}"
