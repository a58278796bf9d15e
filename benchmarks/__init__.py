"""Measurements of speed, memory and coverage: ``python -m benchmarks [NAME ...]``."""
