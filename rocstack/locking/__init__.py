"""Pinning a stack's inputs, and fetching them ahead of a build."""
