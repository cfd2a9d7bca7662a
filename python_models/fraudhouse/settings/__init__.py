"""The settings under `vars: fraudhouse:`, checked in one place."""

import difflib
import math
from collections.abc import Mapping
from typing import Any, Self

from pydantic import ValidationError, model_validator

from fraudhouse.errors import FraudhouseError
from fraudhouse.settings.alerts import AlertSettings
from fraudhouse.settings.features import FeatureSettings
from fraudhouse.settings.learning import LearningSettings
from fraudhouse.settings.outputs import OutputSettings
from fraudhouse.settings.sources import DAY

_WHERE_TO_CORRECT = "Correct this under `vars: fraudhouse:` in dbt_project.yml."


class Settings(OutputSettings, AlertSettings, LearningSettings, FeatureSettings):
    """Every setting. The groups exist only to keep the files short."""

    @property
    def lookback_seconds(self) -> int:
        return self.lookback_days * DAY

    @property
    def uses_labels(self) -> bool:
        """With no delay, a label would be known one second after its transaction."""
        return bool(self.label or self.labels) and self.label_delay_seconds > 0

    @model_validator(mode="after")
    def _retention_spares_what_scores_need(self) -> Self:
        if self.retention_days is None:
            return self
        if not self.time or self.time_unit == "order":
            raise ValueError("`retention_days` needs a `time` that tells each transaction's day")
        least = self.lookback_days + math.ceil(self.label_delay_days)
        if self.retention_days < least:
            raise ValueError(
                f"`retention_days` must be at least {least}, which is `lookback_days` and"
                " `label_delay_days` together, because scores read that far back"
            )
        return self


def parse_settings(values: object, advice: str = _WHERE_TO_CORRECT) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = " ".join(_describe(problem) for problem in error.errors())
        raise FraudhouseError(f"{problems} {advice}") from None


def _describe(problem: Mapping[str, Any]) -> str:
    name = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(str(problem["loc"][-1]), _known_names(), n=1)
        return f"There is no setting `{name}`." + (f" Did you mean `{close[0]}`?" if close else "")
    reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"Setting `{name}`: {reason}." if name else f"Settings: {reason}."


def _known_names() -> set[str]:
    schema = Settings.model_json_schema()
    groups = [schema, *schema["$defs"].values()]
    return {name for group in groups for name in group.get("properties", ())}
