"""Between bytes and grids of cells: delimited text, workbooks, Parquet, JSON Lines and frames."""
