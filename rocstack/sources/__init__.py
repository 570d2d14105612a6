"""Getting sources: checked downloads, safe unpacking, git and local folders."""
