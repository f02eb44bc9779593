"""Work over many recordings, on local processes or a Dask cluster."""
