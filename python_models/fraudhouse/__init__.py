"""Card-fraud detection in dbt and DuckDB."""
