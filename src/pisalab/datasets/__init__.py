"""From a table to the sample that a study uses, by the conventions of each assessment."""
