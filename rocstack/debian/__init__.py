"""Auditing and ordering Debian source packages."""
