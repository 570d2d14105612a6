"""Files for other tools: debian/ folders, Dockerfiles and CI pipelines."""
