"""Estimates, regressions and the two-level model of a sample, by its survey design."""
