"""Watching a build: which files it looks at, and which packages own them."""
