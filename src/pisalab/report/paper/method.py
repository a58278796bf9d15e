"""The Method section: the participants, the measures, and the analysis."""

from pisalab.display import counted, listing, number
from pisalab.report.paper import exhibits, references
from pisalab.report.paper.manuscript import Manuscript
from pisalab.report.paper.study import Study
from pisalab.report.paper.tense import in_past_tense
from pisalab.report.paper.wording import sentences_of

MOST_NAMED = 30  # predictors


def add_method(manuscript: Manuscript, study: Study) -> None:
    """Add the section, with a heading for each part."""
    manuscript.heading("Method", 1)
    manuscript.heading("Participants", 2)
    manuscript.paragraph(_participants(manuscript, study))
    manuscript.heading("Measures", 2)
    left_out = study.findings(f"left_out_{study.chapters[0].stem[:2]}")  # of a pattern's columns
    manuscript.paragraph([*_outcome(study), *_predictors(study), *left_out])
    manuscript.heading("Data Analysis", 2)
    for sentences in _analysis(study):
        manuscript.paragraph(sentences)


def _participants(manuscript: Manuscript, study: Study) -> list[str]:
    sample = study.restyled(study.facts["sample"])
    sentences = [sample.replace("The data are", "The sample consisted of", 1)]
    data_credit = study.facts["credit"]
    if data_credit:
        sentences.append(sentences_of(data_credit)[0])  # the others are its terms of use
    sentences.append(_genders(study))
    flow = study.table("sample_flow")
    if flow.empty or not study.facts["predictors"]:
        return sentences
    complete = flow.iloc[-1]
    if complete.lost:
        sentences.append(f"In all, {number(complete.n, 0)} had a value on every predictor.")
    else:
        sentences.append("All had a value on every predictor.")
    if flow.lost.iloc[:-1].any():
        table = manuscript.cite(exhibits.table(study, "sample_flow"))
        sentences.append(f"{table} shows how the sample was selected.")
    return [*sentences, *study.findings("missingness")]


def _genders(study: Study) -> str:
    groups = study.table("survey_groups")
    if groups.empty or "country" in groups:
        return ""
    girls_label, boys_label = study.facts["genders"]
    girls = groups.n[groups.statistic == girls_label].dropna()
    boys = groups.n[groups.statistic == boys_label].dropna()
    if girls.empty or boys.empty:
        return ""
    return f"There were {number(girls.iloc[0], 0)} girls and {number(boys.iloc[0], 0)} boys."


def _outcome(study: Study) -> list[str]:
    facts = study.facts
    sentence = f"The outcome was {study.outcome}"
    if facts["classes"]:
        sentence += f", with the classes {_quoted(facts['classes'])}"
    if facts["plausible_values"] > 1:
        sentence += f", given as {facts['plausible_values']} plausible values"
    if facts["assessment"] == "PISA":
        sentence += f" ({references.PISA_MANUAL.citation})"
    return [f"{sentence}."]


def _predictors(study: Study) -> list[str]:
    predictors = study.facts["predictors"]
    categories = study.facts["categories"]
    if len(predictors) > MOST_NAMED:
        return [f"There were {len(predictors)} predictors, {len(categories)} of them categorical."]
    numeric = [study.label(name) for name in predictors if name not in categories]
    categorical = []
    for name in [name for name in predictors if name in categories]:
        values = categories[name]
        words = f"“{study.label(name)}”"
        if values:
            words += f" ({' / '.join(values)})"
        categorical.append(words)
    sentences = []
    if numeric:
        sentences.append(
            f"We used {counted(len(numeric), 'numeric predictor')}: {_quoted(numeric)}."
        )
    if categorical:
        verb = "predictor was" if len(categorical) == 1 else "predictors were"
        sentences.append(f"The categorical {verb} {listing(categorical)}.")
    return sentences


def _analysis(study: Study) -> list[list[str]]:
    """A paragraph for each chapter's methods, without what an earlier one has said."""
    paragraphs = []
    earlier = ""
    for text in study.texts("methods"):
        told = sentences_of(_without_the_measures(text, study))
        sentences = [sentence for sentence in told if sentence not in earlier]
        earlier += f" {' '.join(sentences)}"
        paragraphs.append(sentences)
    version = study.chapters[0].record["versions"]["pisalab"]
    software = f"The analyses were run in Python with pisalab {version}."
    intervals = "All confidence intervals (CI) are at the 95% level."
    if paragraphs:
        paragraphs[-1] += [intervals, software]
    else:
        paragraphs.append([intervals, software])
    return references.with_citations(paragraphs)


def _without_the_measures(text: str, study: Study) -> str:
    """The paragraph with a few words in place of the lists that the section on measures has."""
    facts = study.facts
    text = in_past_tense(study.restyled(text))
    if len(facts["predictors"]) > 1:
        names = listing(map(study.mention, facts["predictors"]))
        text = text.replace(f"from {names}.", "from these predictors.")
    if facts["categories"]:
        categorical = [name for name in facts["predictors"] if name in facts["categories"]]
        names = listing(map(study.mention, categorical))
        text = text.replace(f"stood for {names}.", "stood for the categories.")
    return text


def _quoted(labels: list[str]) -> str:
    return listing(f"“{label}”" for label in labels)
