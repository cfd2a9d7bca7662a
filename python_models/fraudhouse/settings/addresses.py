"""What a `path` may be besides a local one."""

import re

S3 = "s3://"
_POSTGRES = ("postgresql://", "postgres://")
#: The macro `holds_a_password` has the same pattern, as dbt logs the settings before any check.
_HOLDS_A_SECRET = (
    r"(?i)://[^/@]*:[^@]*@|(^|[?& ])[a-z_-]*(password|secret|signature|token)[a-z_-]*="
)


def is_s3(path: str | None) -> bool:
    return (path or "").startswith(S3)


def is_postgres(path: str | None) -> bool:
    return (path or "").startswith(_POSTGRES)


def is_remote(path: str | None) -> bool:
    return is_s3(path) or is_postgres(path)


def check_address(path: str) -> None:
    """No message quotes the address."""
    if ("://" in path or "password=" in path) and re.search(_HOLDS_A_SECRET, path):
        raise ValueError(
            "the address holds a password or a key, which would be written to files and logs. Take"
            " it out, and set PGPASSWORD, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, in the"
            " environment"
        )
    if "://" in path and not is_remote(path):
        raise ValueError("an address must start with s3:// or postgresql://")
    if is_s3(path) and not re.match(r"s3://[\w.-]+(/|$)", path):
        raise ValueError("name one bucket, as in s3://bucket/folder")
