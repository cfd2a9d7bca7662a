"""Settings of the warehouse and of what is published from it."""

import re
from typing import Any

from pydantic import Field, field_validator, model_validator

from fraudhouse.settings.base import Section


class Postgres(Section):
    host: str = Field(min_length=1, description="The server's name, or the folder of its socket.")
    port: int = Field(5432, ge=1, le=65535, description="The server's port.")
    database: str = Field(min_length=1, description="A database that exists.")
    user: str = Field(min_length=1, description="The role. Its password comes from PGPASSWORD.")
    schema_name: str = Field(
        "fraudhouse", min_length=1, max_length=63, description="The schema of the tables."
    )

    @model_validator(mode="before")
    @classmethod
    def _has_no_password(cls, given: Any) -> Any:
        if isinstance(given, dict) and "password" in given:
            raise ValueError("put the password in the environment variable PGPASSWORD instead")
        return given


class Spark(Section):
    master: str = Field(
        "local[*]", min_length=1, description="Such as spark://host:7077. By default, this machine."
    )
    storage: str | None = Field(
        None, description="A folder that every worker mounts. Null is `spark` in the warehouse."
    )
    schema_name: str = Field(
        "fraudhouse", pattern=r"^[a-z][a-z0-9_]*$", description="The schema in Spark's catalog."
    )
    config: dict[str, str] = Field({}, description="Spark's own options, by their names.")

    @field_validator("master")
    @classmethod
    def _has_a_port(cls, master: str) -> str:
        if master.startswith("spark:") and not re.fullmatch(r"spark://([^,/]+:\d{1,5},?)+", master):
            raise ValueError("give the host and the port, as in spark://host:7077")
        return master

    @field_validator("storage")
    @classmethod
    def _is_a_plain_folder(cls, storage: str | None) -> str | None:
        if storage and "://" in storage:
            raise ValueError("give a folder that this machine and every worker mount, not a URL")
        return storage

    @field_validator("config", mode="before")
    @classmethod
    def _truths_are_text(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {k: str(v).lower() if isinstance(v, bool) else v for k, v in given.items()}


class OutputSettings(Section):
    warehouse: str = Field("warehouse", description="The folder that is published to.")
    memory_limit: str | None = Field(
        None,
        description="DuckDB spills to disk above this, such as 4GB. Null fits it to the data.",
    )
    postgres: Postgres | None = Field(
        None, description="A Postgres database that gets a copy of the published tables."
    )
    transactions_quiet_after_days: float | None = Field(
        None,
        gt=0,
        le=36_500,
        description="Days without a new transaction that mean a fault; else their pace tells.",
    )
    retention_days: int | None = Field(
        None,
        ge=1,
        le=36_500,
        description="Transactions this much older than the latest one are removed for good.",
    )
    spark: Spark = Field(Spark(), description="Where `fraudhouse build --target spark` runs.")

    @field_validator("memory_limit")
    @classmethod
    def _is_a_size(cls, size: str | None) -> str | None:
        if size is not None and not re.fullmatch(r"(?i)\d+(\.\d+)? ?[MGT]i?B", size):
            raise ValueError("give a size with its unit, such as 4GB or 1500MiB")
        return size
