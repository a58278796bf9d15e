"""What the names in the tables are called on the page."""

import pandas as pd

#: The values of these columns are the package's own names. Any other text is the user's.
NAMED = {"protocol", "method", "first", "second", "model", "trainer", "transfer"}
NAMED |= {"subset", "dataset", "arm", "gender", "reading"}

NAMES = {
    "zscore": "Z-score",
    "minmax": "Min-max",
    "adjusted_minmax": "Adjusted min-max",
    "decimal": "Decimal scaling",
    "none": "Raw data",
    "lm": "Levenberg–Marquardt",
    "br": "Bayesian regularization",
    "scg": "Scaled conjugate gradient",
    "rp": "Resilient backpropagation",
    "gd": "Gradient descent",
    "gdm": "Descent with momentum",
    "learngd": "LEARNGD",
    "learngdm": "LEARNGDM",
    "tansig": "TANSIG",
    "logsig": "LOGSIG",
    "purelin": "PURELIN",
    "overall": "All rows",
    "majority": "Majority class",
    "logistic": "Logistic regression",
    "carry_forward": "Last cycle carried forward",
    "network_average": "Mean of ten networks",
    "bayesian": "Bayesian network",
    "rbf": "RBF network",
    "ridge": "Ridge regression",
    "svm": "Support vector machine",
    "knn": "Nearest neighbours",
    "tree": "Decision tree",
    "forest": "Random forest",
    "boosting": "Gradient boosting",
    "winner_of_the_search": "Best network of a search",
    "one_layer_winner": "Best with one hidden layer",
    "median_of_the_search": "Median network",
    "pooled": "Boys and girls",
}
_PROPER = ("RBF", "Levenberg", "LEARN", "TANSIG", "LOGSIG", "PURELIN", "Bayesian", "Iris", "Qnet")
_WITH_ARTICLE: tuple[str, ...] = (
    "Netherlands",
    "Philippines",
    "United States",
    "United Kingdom",
    "United Arab",
)
_WITH_ARTICLE += ("Czech Republic", "Slovak Republic", "Dominican Republic", "Russian Federation")

HEADINGS = {
    "n": "n",
    "p": "p",
    "r": "r",
    "z": "z",
    "r2": "R²",
    "squared_r": "Squared r",
    "mse": "MSE",
    "rmse": "RMSE",
    "mae": "MAE",
    "sd": "SD",
    "se": "SE",
    "auc": "ROC area",
    "ks_d": "K–S D",
    "ks_p": "K–S p",
    "shapiro_w": "Shapiro–Wilk W",
    "shapiro_p": "Shapiro–Wilk p",
    "equivalence_p": "Equivalence p",
    "transfer": "Transfer function",
    "dataset": "Data set",
    "arm": "Fitted to",
    "gain": "Gain over regression",
    "diverged": "Diverged fits",
    "id": "No.",
    "other": "With",
    "ks_d_printed": "D, printed",
    "shapiro_w_printed": "W, printed",
    "searches_won": "Beats regression in",
    "searches": "Of searches",
    "minus_regression": "MSE minus regression's",
    "minus_carry_forward": "MSE minus carry-forward's",
    "cost": "Million multiplications",
    "dropped": "Weighted share dropped",
    "naive_se": "Naive SE",
    "se_ratio": "SE ÷ naive SE",
    "over_ridge": "Gain over ridge",
    "over_splines": "Gain over splines",
    "accuracy_gain": "Gain over regression",
    "gain_se": "SE of the gain",
    "loss": "R² lost",
    "scaled": "Scaled to 100",
}


def name(key: object) -> str:
    """A name as it starts a cell or a label.

    >>> name("adjusted_minmax"), name("breast_cancer"), word("lm"), word("zscore")
    ('Adjusted min-max', 'Breast cancer', 'Levenberg–Marquardt', 'z-score')
    """
    text = str(key).replace("_", " ")
    return NAMES.get(str(key), text[:1].upper() + text[1:])


def word(key: object) -> str:
    """A name inside a sentence."""
    text = name(key)
    return text if text.startswith(_PROPER) else text[:1].lower() + text[1:]


def in_sentence(label: str) -> str:
    """A group's label inside a sentence. The user's own words keep their capitals.

    >>> in_sentence("Girls"), in_sentence("Arts"), in_sentence("Netherlands 2018")
    ('girls', 'Arts', 'the Netherlands 2018')
    """
    if label.startswith(_WITH_ARTICLE):
        return f"the {label}"
    return label.lower() if label in ("Girls", "Boys") else label


def worded(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with the package's own names in words, as a plot's legend should have them."""
    return frame.assign(**{column: frame[column].map(name) for column in NAMED & set(frame)})


def heading(column: str) -> str:
    """What stands above a column of a table."""
    if column.startswith("n = "):
        return column
    return HEADINGS.get(column) or name(column)
