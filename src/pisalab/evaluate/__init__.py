"""Estimators and a sample in, tidy tables out."""
