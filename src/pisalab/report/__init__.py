"""From executed notebooks and their saved tables to one page, one workbook and one document."""
