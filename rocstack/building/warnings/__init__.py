"""Warnings: what is suspect about a build that passed."""
