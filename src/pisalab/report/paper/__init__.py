"""``paper.docx``: a Method and a Results section in APA style, from the chapters on one study."""
