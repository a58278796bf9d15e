"""A notebook states its findings in the present tense, and APA asks for the past."""

import re

from pisalab.report.paper.wording import sentences_of

#: The verbs that the notebooks' findings use. Most take a word along, so that no noun is mistaken.
PAST = {
    "is": "was",
    "are": "were",
    "has": "had",
    "have": "had",
    "cannot": "could not",
    "do not": "did not",
    "does": "did",
    "may be": "may have been",
    "would reach": "would have reached",
    "accounts for": "accounted for",
    "adds": "added",
    "averages": "averaged",
    "beats": "beat",
    "classifies": "classified",
    "clearly matter": "clearly mattered",
    "come from": "came from",
    "comes from": "came from",
    "costs": "cost",
    "decide": "decided",
    "describe": "described",
    "differ from the rest": "differed from the rest",
    "drops": "dropped",
    "errs": "erred",
    "finds": "found",
    "gives": "gave",
    "holds": "held",
    "Intervals use": "Intervals used",
    "it gains": "it gained",
    "leans": "leaned",
    "leave": "left",
    "leaves out": "left out",
    "lie": "lay",
    "lies": "lay",
    "make up": "made up",
    "makes up": "made up",
    "matters": "mattered",
    "move most": "moved most",
    "overrates": "overrated",
    "predicts": "predicted",
    "ranks the": "ranked the",
    "reach the": "reached the",
    "reaches": "reached",
    "reject": "rejected",
    "rejects": "rejected",
    "repeat the": "repeated the",
    "underrates": "underrated",
    "use the": "used the",
    "uses": "used",
    "varies": "varied",
    "We find": "We found",
    "R² gains": "R² gained",
}
#: How the sentences begin that state a general truth, and no result.
GENERAL = ("(", "A departure", "The OECD", "But no model", "Its accuracy says")

_VERBS = "|".join(sorted(PAST, key=len, reverse=True))
_QUOTATION_OR_VERB = re.compile(rf"“[^”]*”|(?<![\w-])(?<!to )(?:{_VERBS})(?![\w-])")


def in_past_tense(text: str) -> str:
    """The sentences with their verbs in the past. A label in quotation marks is left as it is.

    >>> in_past_tense("“Reading is fun” matters most, but that may be chance.")
    '“Reading is fun” mattered most, but that may have been chance.'
    >>> in_past_tense("Ridge is better. (A penalty is a restraint.) There is no other gain.")
    'Ridge was better. (A penalty is a restraint.) There was no other gain.'
    """
    sentences = []
    for sentence in sentences_of(text):
        if not sentence.startswith(GENERAL):
            sentence = _QUOTATION_OR_VERB.sub(lambda match: PAST.get(match[0], match[0]), sentence)
        sentences.append(sentence)
    return " ".join(sentences)
