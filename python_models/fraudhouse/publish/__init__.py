"""The published file and its Parquet copies: writing them, and reading them."""
