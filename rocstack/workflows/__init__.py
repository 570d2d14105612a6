"""Whole jobs, put together from the parts. They report events and never print."""
