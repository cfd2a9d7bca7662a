"""Names and texts in SQL, which DuckDB and Postgres quote alike."""


def quoted_text(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def quoted_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
