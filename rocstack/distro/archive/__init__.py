"""Debian's source packages, and the indexes that list them."""
