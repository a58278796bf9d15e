"""The Results section: which findings, tables and figures a paper takes, and in what order."""

from pisalab.display import listing
from pisalab.report.paper import exhibits
from pisalab.report.paper.coefficients import coefficient_sentences, strongest_odds
from pisalab.report.paper.manuscript import Manuscript
from pisalab.report.paper.study import Study
from pisalab.report.pictures import figures_of
from pisalab.report.plain import plain_items

MOST_ROWS = 30  # a longer table stays in tables.docx
MOST_CORRELATED = 12  # variables, whose matrix is as wide as a page


def add_results(manuscript: Manuscript, study: Study) -> None:
    """Add the section, with a heading for each analysis that ran."""
    writer = _Writer(manuscript, study)
    manuscript.heading("Results", 1)
    for heading, add in [
        ("Descriptive Statistics", writer.descriptives),
        ("Regression", writer.regression),
        ("Prediction", writer.prediction),
        ("Classification", writer.classification),
        ("What the Models Rely On", writer.explanations),
        ("Differences Between Groups", writer.groups),
        ("Transfer to Other Data", writer.transfer),
        ("Further Analyses", writer.additions),
        ("Cautions", writer.cautions),
    ]:
        manuscript.heading(heading, 2)
        add()


class _Writer:
    """A method for each part of the results. It adds nothing if its analysis did not run."""

    def __init__(self, manuscript: Manuscript, study: Study) -> None:
        self.manuscript = manuscript
        self.study = study
        self.paragraph = manuscript.paragraph
        self.findings = study.findings

    def descriptives(self) -> None:
        """The outcome, and then the variables: by the survey's rules if those were applied."""
        sentences = [
            *self.findings("survey_distribution"),
            *self.findings("survey_levels")[:1],
            *self.findings("survey_groups"),
            *self.findings("survey_changes"),
        ]
        if self.study.facts["classes"]:
            sentences.append(self._table("survey_levels", "gives the percentage in each class"))
        if "country" in self.study.table("survey_distribution"):
            sentences.append(self._figure("survey", "shows the estimates for each population"))
        means = "descriptives"
        correlations = "correlation_matrix"
        if self.study.item("table", "survey_descriptives"):
            means = "survey_descriptives"
            correlations = "survey_correlations"
        sentences.append(self._table(means, "gives the means and standard deviations"))
        sentences.append(self._table(correlations, "gives the correlations", MOST_CORRELATED))
        if correlations == "correlation_matrix":
            sentences += self.findings(correlations)
        self.paragraph(sentences)

    def regression(self) -> None:
        """The linear regression with its assumption, or else the logistic; and the two levels."""
        self.paragraph([*self._linear(), *self.findings("normality_residuals")])
        self.paragraph(self._logistic())
        self.paragraph(
            [
                *self.findings("survey_null"),
                self._table("survey_two_level", "adds the predictors to that two-level model"),
                *self.findings("survey_two_level"),
            ]
        )

    def prediction(self) -> None:
        """The comparison of models, and where a gain comes from."""
        self.paragraph(
            [
                *self.findings("selection"),
                self._table("comparison", "compares the models on data that they had not seen"),
                *self.findings("comparison"),
                *self.findings("comparison_errors"),
                *self.findings("between_within"),
                self._figure("comparison", "shows each model's R² and its gain"),
            ]
        )
        self.paragraph(
            [
                self._table("gain_sources", "builds the model up step by step"),
                *self.findings("gain_sources"),
            ]
        )

    def classification(self) -> None:
        """How often the classifiers are right."""
        self.paragraph(
            [
                self._table("comparison_classification", "compares the classifiers"),
                *self.findings("comparison_classification"),
                self._figure("comparison_confusion", "shows which classes are mistaken for which"),
            ]
        )

    def explanations(self) -> None:
        """Which predictors matter, and how."""
        self.paragraph(
            [
                self._figure("importance", "shows how much the models rely on each predictor"),
                *self.findings("importance"),
                self._figure(
                    "dependence", "shows how the predictions change with the leading ones"
                ),
            ]
        )
        self.paragraph(
            [
                self._figure("shap", "shows how each predictor moves the single predictions"),
                *self.findings("shap"),
                *self.findings("interactions"),
                self._table("interactions", "lists the strongest interactions"),
            ]
        )

    def groups(self) -> None:
        """The comparison inside each group. Many groups get a figure in place of a table."""
        if len(self.study.table("groups")) > MOST_ROWS:
            opening = self._figure("groups", "repeats the comparison inside each group")
        else:
            opening = self._table("groups", "repeats the comparison inside each group")
        self.paragraph(
            [
                opening,
                *self.findings("groups"),
                *self.findings("group_differences"),
                *self.findings("groups_summary"),
                *self.findings("group_importance"),
            ]
        )

    def transfer(self) -> None:
        """How the models do on other data."""
        self.paragraph(
            [
                self._table("transfer", "scores the fitted models on other data"),
                *self.findings("transfer"),
                *self.findings("transfer_gender_gap"),
                *self.findings("transfer_classification"),
            ]
        )

    def additions(self) -> None:
        """The tables and figures of the user's own cells, as those cells showed them."""
        for chapter in self.study.chapters:
            for item in chapter.items("table") + figures_of(chapter):
                if item.get("added") and not item.get("lookup"):
                    opening = f"{self.manuscript.cite(item)} shows “{item['caption']}”."
                    self.paragraph([opening, *self.findings(item["name"])])
            for item in plain_items(chapter):
                self.paragraph([f"{self.manuscript.cite(item)} belongs to “{item['caption']}”."])

    def cautions(self) -> None:
        """Every reason for distrust that the chapters gave, and any chapter that is left out."""
        cautions = [*self.study.texts("warning"), *self.study.texts("caution")]
        self.paragraph([self.study.restyled(text) for text in cautions])
        titles = [f"“{chapter.title}”" for chapter in self.study.left_out]
        if titles:
            reason = "because the data, the outcome or the predictors differ"
            self.paragraph([f"This text leaves out {listing(titles)}, {reason}."])

    def _linear(self) -> list[str]:
        rows = self.study.table("survey_regression")
        if rows.empty:
            return []
        outcome = self.study.outcome
        sentences = [self._table("survey_regression", f"gives the linear regression of {outcome}")]
        fit = self.findings("survey_regression")
        if "country" in rows:
            return sentences + fit
        # The finding ends with the coefficients' directions, which a paper gives with their sizes.
        return sentences + fit[:2] + coefficient_sentences(self.study, rows, outcome)

    def _logistic(self) -> list[str]:
        """Of a numeric outcome it is reported only if the user has cut that into classes."""
        rows = self.study.table("survey_logistic")
        has_cut = any(part.record["parameters"].get("cut") for part in self.study.chapters)
        has_classes = bool(self.study.facts["classes"])
        if rows.empty or not (has_cut or has_classes):
            return []
        sentences = [self._table("survey_logistic", "gives the odds ratios of logistic regression")]
        if "country" in rows:
            return sentences
        for event, terms in rows.groupby("event", sort=False):
            if has_classes:
                sentences += coefficient_sentences(self.study, terms, f"the odds of {event}")
            else:
                sentences.append(strongest_odds(terms, f"the odds of being {str(event).lower()}"))
        return sentences

    def _table(self, name: str, predicate: str, most_rows: int = MOST_ROWS) -> str:
        """The sentence that cites a table, if the run has it."""
        item = self.study.item("table", name)
        if not item:
            return ""
        rows = self.study.table(name)
        is_overview = "country" in rows and len(rows) != len(item["rows"])  # a row for each of many
        if is_overview or len(item["rows"]) > most_rows:
            return f"The supplement (tables.docx, Table {item['number']}) {predicate}."
        return f"{self.manuscript.cite(exhibits.table(self.study, name))} {predicate}."

    def _figure(self, name: str, predicate: str) -> str:
        """The sentence that cites a figure, if the run has it."""
        if not self.study.item("figure", name):
            return ""
        return f"{self.manuscript.cite(exhibits.figure(self.study, name))} {predicate}."
