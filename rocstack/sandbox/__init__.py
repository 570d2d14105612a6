"""Back ends that run a job in an isolated root."""
