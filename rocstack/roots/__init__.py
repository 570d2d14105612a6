"""Roots: layers of installed packages on a base."""
