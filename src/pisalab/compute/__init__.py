"""Where fits run: worker processes, and the cache that spares fitting anything twice."""
