"""The results of `verify`, for the terminal and for CI services."""
