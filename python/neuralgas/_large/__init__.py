"""Rows that are not one dense array in memory: on disk, on Dask workers, or sparse."""
