"""The one rule that says whether two learners differ.

They are *equivalent* if the 90% interval of their difference lies within the margin on both sides
of zero, which is the two one-sided tests of Schuirmann (1987). Otherwise the first is *better* or
*worse* if the 95% interval excludes zero, and else the matter is *undecided*. A difference
*matters* only if its whole 95% interval lies beyond the margin.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from pisalab.stats.intervals import confidence_interval, p_value

#: A difference below this is too small to matter: 0.01 of R², or one point of accuracy.
MARGIN = 0.01
ALPHA = 0.05
EQUIVALENT, BETTER, WORSE, UNDECIDED = "equivalent", "better", "worse", "undecided"


class Difference(NamedTuple):
    """One learner's score minus another's, where higher is better.

    >>> Difference(0.002, se=0.003).verdict(), Difference(0.015, se=0.005).verdict()
    ('equivalent', 'better')
    >>> Difference(0.015, se=0.005).matters(), Difference(0.04, se=0.005).matters()
    (False, True)
    """

    estimate: float
    se: float
    df: float = np.inf

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The ends of Student's confidence interval."""
        return confidence_interval(self.estimate, self.se, self.df, level)

    def p(self) -> float:
        """The two-sided p of the hypothesis that there is no difference."""
        if self.se == 0:  # as when the two learners are the same one
            return float(self.estimate == 0)
        return float(p_value(self.estimate, self.se, self.df))

    def equivalence_p(self, margin: float = MARGIN) -> float:
        """The p of the hypothesis that the difference is as large as the margin, or larger."""
        if self.se == 0:
            return float(abs(self.estimate) >= margin)
        return float(stdtr(self.df, (abs(self.estimate) - margin) / self.se))

    def verdict(self, margin: float = MARGIN) -> str:
        """The `verdict` on this difference alone, with no adjustment for other tests."""
        return verdict(self.estimate, self.p(), self.equivalence_p(margin))

    def matters(self, margin: float = MARGIN) -> bool:
        """Whether the whole 95% interval lies beyond the margin."""
        return is_beyond_margin(*self.interval(), margin)


def is_within_margin(low: float, high: float, margin: float = MARGIN) -> bool:
    """Whether an interval lies wholly within the margin. Of a 90% interval, that is equivalence."""
    return bool(-margin < low and high < margin)


def is_beyond_margin(low: float, high: float, margin: float = MARGIN) -> bool:
    """Whether an interval lies wholly beyond the margin, on either side of zero."""
    return bool(low > margin or high < -margin)


def verdict(difference: float, p: float, equivalence_p: float) -> str:
    """One of the four words, from p-values that may have been adjusted for their number."""
    if equivalence_p < ALPHA:
        return EQUIVALENT
    if p < ALPHA and difference > 0:
        return BETTER
    if p < ALPHA:
        return WORSE
    return UNDECIDED
