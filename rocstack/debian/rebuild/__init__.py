"""Building source packages in order, each against the fresh binaries of the others."""
