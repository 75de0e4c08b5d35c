"""From files, tables and DataFrames to staged rows: source, then grid, layout and cells."""
