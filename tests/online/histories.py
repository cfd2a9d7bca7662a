"""Makes a `History` without a build."""

import pyarrow as pa

from fraudhouse.features.catalogue import features_of
from fraudhouse.online.history import History
from fraudhouse.online.labels import LABELS_SCHEMA
from fraudhouse.online.past import IS_LOADED, Past
from fraudhouse.online.payments import stored_schema

NO_BASIS = {"inputs": [], "components": [[]], "grid": [], "tau": 0}


def history_of(settings, payments, labels, basis=NO_BASIS, coverage=(), keys=()):
    """Half of the labels come from the build, and half were posted since."""
    payments = sorted(payments, key=lambda each: (each["occurred_second"], each["transaction_id"]))
    is_loaded = pa.array([False] * len(payments), pa.bool_())
    past = Past(
        pa.Table.from_pylist(payments, stored_schema(settings)).append_column(IS_LOADED, is_loaded),
        pa.Table.from_pylist([label._asdict() for label in labels[::2]], LABELS_SCHEMA),
        labels[1::2],
        dict(coverage),
    )
    return History(lambda: past, settings, list(features_of(settings, keys).values()), basis)
