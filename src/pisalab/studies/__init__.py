"""Each study turns data and settings into tidy tables, and those into sentences and verdicts."""
