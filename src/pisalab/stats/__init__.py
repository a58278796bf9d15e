"""Plain functions on arrays and frames."""
