"""The start page's form, which turns a study's choices into a parameter file and a command.

- `questions` lists what can be asked, and `choices` what a folder and a data file offer.
- `study` writes and opens parameter files, and `job` runs the command.
- `page` lays these out as widgets, with the help of `field`, `predictors` and `monitor`.
- `lab` opens the start page in JupyterLab.

Nothing here analyses data: every result comes from ``pisalab run``.
"""
