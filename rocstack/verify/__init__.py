"""Holding declared lists against derived ones, for CI."""
