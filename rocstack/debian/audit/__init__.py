"""Auditing the Build-Depends of Debian source packages. docs/reference/audits.md has the rules."""
