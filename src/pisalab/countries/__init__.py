"""Results about countries' mean scores: trends, gender gaps, and how well models predict them."""
