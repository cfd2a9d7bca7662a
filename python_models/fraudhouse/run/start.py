"""The `fh_checked_settings` model: all that must hold before a build changes anything."""

import pyarrow as pa

from fraudhouse.audit.aside import start_validator
from fraudhouse.memory import collect_garbage_rarely
from fraudhouse.monitor.notices import send_unseen_failure
from fraudhouse.monitor.status import is_building
from fraudhouse.publish.places import claim_places
from fraudhouse.run.checked_settings import check_settings
from fraudhouse.warehouse import Warehouse


def start_run(warehouse: Warehouse) -> pa.Table:
    start_validator()
    collect_garbage_rarely()
    try:
        claim_places(warehouse)
    finally:
        if not is_building(warehouse.folder):  # `fraudhouse build` has sent it.
            send_unseen_failure(warehouse.project_dir, warehouse.folder)
    return check_settings(warehouse)
