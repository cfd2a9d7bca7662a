"""What is known of one card, device, merchant or other entity."""

from dataclasses import dataclass

import pyarrow as pa
from duckdb import DuckDBPyConnection

from fraudhouse.monitor.report.queries import MOST_PAYMENTS, Row, rows
from fraudhouse.quoting import quoted_name
from fraudhouse.review import checkout, payments
from fraudhouse.review.queue import PAGE_ROWS, Queue
from fraudhouse.review.rings import Ring, ring_of

_MOST_COMPANIONS = 6
_IS_FRAUD = "if(verdict in ('fraud', 'genuine'), verdict = 'fraud', is_fraud)"
_EXPOSURES = {
    "card": "from cards_at_risk where card_id = ? order by merchant_id",
    "merchant": "from common_merchants where merchant_id = ? order by visited_from",
}


@dataclass(frozen=True)
class Entity:
    kind: str
    value: str
    totals: Row
    #: Oldest first.
    latest: list[Row]
    #: One page of its payments, latest first.
    listed: list[Row]
    #: For each other kind of entity, the values that it was used with most.
    companions: dict[str, list[Row]]
    ring: Ring | None
    #: The fortnights in which it is a common merchant, or in which it paid at one.
    exposures: list[Row]


def read_entity(queue: Queue, kind: str, value: str, page: int = 1) -> Entity | None:
    edition = queue.edition
    if kind not in edition.entities:
        return None
    with edition.only(f"{kind}_id", [value]) as cursor:
        _join_served(cursor, checkout.latest_of(queue.served, kind, value, edition.entities))
        if not (latest := _latest(cursor, MOST_PAYMENTS)):
            return None
        listed = latest[:PAGE_ROWS] if page == 1 else _latest(cursor, PAGE_ROWS, page)
        [totals] = rows(
            cursor,
            "select count(*) as payments, count(*) filter (status = 'declined') as declined,"
            " count(*) filter (is_alert) as flagged, min(occurred_at) as first_at,"
            f" count(*) filter ({_IS_FRAUD}) as frauds"
            " from seen left join standing using (transaction_id)",
        )
        others = [other for other in edition.entities if other != kind]
        companions = {other: _companions(cursor, other) for other in others}
    return Entity(
        kind=kind,
        value=value,
        totals=totals,
        latest=payments.with_verdicts(queue, latest[::-1]),
        listed=payments.with_verdicts(queue, listed),
        companions={other: found for other, found in companions.items() if found},
        ring=ring_of(edition, kind, value),
        exposures=edition.rows(_EXPOSURES[kind], [value]) if kind in _EXPOSURES else [],
    )


def is_known(queue: Queue, kind: str, value: str) -> bool:
    edition = queue.edition
    if kind not in edition.entities:
        return False
    with edition.only(f"{kind}_id", [value]) as cursor:
        published = rows(cursor, "from scored_transactions limit 1")
    return bool(published or checkout.latest_of(queue.served, kind, value, edition.entities))


def _join_served(cursor: DuckDBPyConnection, served: list[Row]) -> None:
    """Makes the view `seen`: the published payments, and those that no build has loaded yet."""
    query = "from scored_transactions"
    if served:
        cursor.register("served", pa.Table.from_pylist(served))
        cursor.execute(
            "create temp table fresh as from served anti join scored_transactions"
            " using (transaction_id)"
        )
        query += " union all by name from fresh"
    cursor.execute(f"create temp view seen as {query}")


def _latest(cursor: DuckDBPyConnection, most: int, page: int = 1) -> list[Row]:
    order = "occurred_at desc, load_id desc nulls first, transaction_id desc"
    return rows(cursor, f"from seen order by {order} limit {most} offset {(page - 1) * most}")


def _companions(cursor: DuckDBPyConnection, kind: str) -> list[Row]:
    column = quoted_name(f"{kind}_id")
    return rows(
        cursor,
        f"""
        select
            {column}, {"any_value(card_last4)" if kind == "card" else "null"} as card_last4,
            count(*) as payments, count(*) filter ({_IS_FRAUD}) as frauds,
            count(*) over () as values
        from seen left join standing using (transaction_id)
        where {column} is not null
        group by 1 order by frauds desc, payments desc, 1 limit {_MOST_COMPANIONS}
        """,
    )
