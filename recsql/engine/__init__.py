"""DuckDB and the file system: connections, scratch tables, steps and output files."""
