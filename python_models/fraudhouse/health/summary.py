"""What a good build leaves for `status`."""

from typing import Any

from fraudhouse.health.records import utc_now
from fraudhouse.warehouse import Warehouse


def summarise_build(warehouse: Warehouse) -> dict[str, Any]:
    return {"run_id": warehouse.run_id, "finished_at": utc_now()}
