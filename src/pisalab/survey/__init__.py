"""Estimates, regressions and the two-level model of a sample, by its survey design.

`analyses.Survey` is the way in. It asks `outcome` and `regression` for the estimates of each
`population`, and hands them to the classes of `outcome_results` and `model_results`.
`description.SampleDescription` describes the rows as they are, without the design. `disclosure`
holds what both withhold or round, so that a few rows' values cannot be worked out.
"""
