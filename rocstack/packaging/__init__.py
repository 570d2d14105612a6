"""Turning an installed tree into packages."""
