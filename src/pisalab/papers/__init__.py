"""One module for each paper: its fixed design, its replica and the rules of its verdicts."""
