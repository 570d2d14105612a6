"""Derive and check lists."""
