"""`lagmap fleet` on a Dask cluster: see `python -m lagmap.fleet --help`."""
