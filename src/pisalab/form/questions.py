"""The questions that the form offers, each with the notebook that answers it."""

from pathlib import Path
from typing import NamedTuple

from pisalab.run.plan import available_notebooks

STUDY = "Your study"
NETWORKS = "How networks behave"
CLAIMS = "Countries and published claims"


class Question(NamedTuple):
    """A notebook's stem, the part that it belongs to, and the question that it answers."""

    stem: str
    part: str
    text: str

    @property
    def number(self) -> str:
        """The notebook's number, such as 09."""
        return self.stem.partition("_")[0]


QUESTIONS = (
    Question("01_data", STUDY, "Who is in the sample, and what is missing?"),
    Question("02_normality", STUDY, "Are the variables normal?"),
    Question("08_survey_estimates", STUDY, "What holds for the population?"),
    Question("09_model_comparison", STUDY, "Does a network beat regression?"),
    Question("10_groups", STUDY, "Is the answer the same for every group?"),
    Question("13_explanations", STUDY, "What did the network learn?"),
    Question("14_transfer", STUDY, "Does a model hold in another country or cycle?"),
    Question("03_normalization_methods", NETWORKS, "What does each normalization do?"),
    Question("04_normalization_sweep", NETWORKS, "Do normalization and sample size matter?"),
    Question("05_classification", NETWORKS, "Does normalization matter for pass or fail?"),
    Question("07_training_functions", NETWORKS, "Which trainer, and which transfer function?"),
    Question("06_countries", CLAIMS, "Network or regression, on country means?"),
    Question("11_trends", CLAIMS, "How have countries moved, and can anything forecast them?"),
    Question("12_audit", CLAIMS, "Could a published network have scored that?"),
)
#: What is ticked at first.
DEFAULT_STEMS = ("01_data", "09_model_comparison")


def offered_questions(folder: Path) -> dict[Question, Path]:
    """The questions whose notebooks ``pisalab run`` finds from this folder, with their files."""
    paths = {path.stem: path for path in available_notebooks(folder)}
    return {question: paths[question.stem] for question in QUESTIONS if question.stem in paths}
