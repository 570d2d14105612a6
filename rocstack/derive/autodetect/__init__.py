"""Choosing the build system and the settings of a source that has no manifest."""
