"""Deriving the minimal Build-Depends. docs/derive.md gives the method."""
