"""What the user decided with flags. It overrules any preset or proposal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

#: In place of a column or a preset, this says that there is none.
NONE = "none"


@dataclass(frozen=True)
class Choices:
    transactions: str
    preset: str | None = None
    table: str | None = None
    rising: str | None = None
    join: str | None = None
    id: str | None = None
    time: str | None = None
    time_unit: str | None = None
    time_format: str | None = None
    timezone: str | None = None
    amount: str | None = None
    currency: str | None = None
    decimal_mark: str | None = None
    amount_in_cents: bool = False
    status: str | None = None
    status_values: Mapping[str, str] = field(default_factory=dict)
    where: str | None = None
    label: str | None = None
    entities: Mapping[str, str] = field(default_factory=dict)
    expressions: Mapping[str, str] = field(default_factory=dict)
    features: Sequence[str] = ()
    categories: Sequence[str] = ()
    exclude: Sequence[str] = ()
    keep: Sequence[str] = ()
    incumbent: str | None = None
    labels: Sequence[str] = ()
    label_tables: Sequence[str] = ()
    label_risings: Sequence[str] = ()
    label_keys: Sequence[str] = ()
    label_times: Sequence[str] = ()
    label_outcomes: Sequence[str] = ()
    label_values: Mapping[str, str] = field(default_factory=dict)
    label_delay_days: float | None = None
