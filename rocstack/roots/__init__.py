"""Roots: a bootstrapped base, apt's resolution, and layers of installed packages."""
