"""Standard output, standard error, progress and signals."""
