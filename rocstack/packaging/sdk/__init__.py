"""A stack as one folder that works wherever it lies: a tarball, or an image."""
