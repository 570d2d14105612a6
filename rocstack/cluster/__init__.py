"""The executor on a dask.distributed cluster. docs/cluster.md gives the set-up."""
