"""The cores and the memory that all builds and trials share."""
