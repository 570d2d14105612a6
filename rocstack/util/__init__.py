"""Errors, files, HTTP and unpacking: what any folder may use."""
