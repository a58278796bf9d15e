"""From a file or a name to a table, and from a table to the sample that a study uses."""
