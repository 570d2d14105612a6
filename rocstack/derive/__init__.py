"""Deriving minimal lists: the reference, trials, the search and discovery."""
