"""Settings of the warehouse and of what is published from it."""

from pydantic import Field

from fraudhouse.settings.base import Section


class OutputSettings(Section):
    warehouse: str = Field("warehouse", description="The folder that is published to.")
