"""All that knows apt and dpkg: bases, indexes, plans, control files and file ownership."""
