"""Tidy tables in, figures out. Nothing here loads data or computes a statistic."""
