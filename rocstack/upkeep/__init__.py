"""Looking after the cache and the machine."""
