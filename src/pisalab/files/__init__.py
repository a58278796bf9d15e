"""From a path or a registered name to a table: file formats, typed cells and downloads."""
