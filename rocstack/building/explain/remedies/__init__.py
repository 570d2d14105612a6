"""The changes that may mend a failed build, the likeliest first. None is advised untried."""
