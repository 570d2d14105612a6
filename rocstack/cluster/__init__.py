"""The executor on a dask.distributed cluster. docs/reference/cache.md gives the set-up."""
