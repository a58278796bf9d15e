"""Sentences and verdicts, each made from a study's tables: a module for each notebook."""
