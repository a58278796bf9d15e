"""From parameters to a folder of results: in a notebook, under papermill or as a command."""
