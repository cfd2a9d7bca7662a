"""Settings of the warehouse and of what is published from it."""

import re

from pydantic import Field, field_validator

from fraudhouse.settings.base import Section


class OutputSettings(Section):
    warehouse: str = Field("warehouse", description="The folder that is published to.")
    memory_limit: str | None = Field(
        None,
        description="DuckDB spills to disk above this, such as 4GB. Null fits it to the data.",
    )

    @field_validator("memory_limit")
    @classmethod
    def _is_a_size(cls, size: str | None) -> str | None:
        if size is not None and not re.fullmatch(r"(?i)\d+(\.\d+)? ?[MGT]i?B", size):
            raise ValueError("give a size with its unit, such as 4GB or 1500MiB")
        return size
