"""From a table to the sample that a study uses, by the conventions of each assessment.

Start with `load.load_sample`, which takes these steps:

1. `reader` opens the data, and recognizes the assessment by its `conventions` and `cycles`.
   `stack` puts several files together.
2. `roles` decides which column plays which part, given the user's `request` and its `patterns`.
3. `gather` collects those columns. It uses `cleaning` and `missing_codes` on each of them, joins
   the file of `schools`, and adds the `derived` columns.
4. `conditions` and `selection` leave out the rows that are not wanted or cannot be used.
5. `screening` leaves out the matched columns that cannot serve, such as `copies` of the outcome,
   and `checks` refuses what is still unfit for analysis.
6. `categories` and `outcome_classes` put each category's values in order, and `rare_values` merges
   those that too few rows have.
7. `recipe` records all this, so that `new_rows` can prepare another file in the same way.

The result is a `sample.Sample`. `table.read_table` gives a cleaned table without any roles.
"""
