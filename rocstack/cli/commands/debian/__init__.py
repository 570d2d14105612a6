"""Audit and rebuild Debian source packages."""
