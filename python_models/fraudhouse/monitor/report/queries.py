"""Questions to the published file that the report and the analysts' page both ask."""

from datetime import datetime, timedelta
from typing import Any

from duckdb import DuckDBPyConnection

Row = dict[str, Any]

MOST_PAYMENTS = 300


def rows(published: DuckDBPyConnection, query: str, values: Any = None) -> list[Row]:
    result = published.execute(query, values)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def card_payments(
    published: DuckDBPyConnection, card_id: str, around: datetime | None, days: float = 60
) -> list[Row]:
    """A card's rows within `days` of a time, oldest first. Of a busy card, the nearest ones."""
    if around is None:
        near, order, values = "", "load_id desc", {}
    else:
        near = "and occurred_at between $first and $last"
        order = "abs(epoch(occurred_at) - epoch($around))"
        span = timedelta(days)
        values = {"around": around, "first": around - span, "last": around + span}
    return rows(
        published,
        f"""
        from (
            from scored_transactions where card_id = $card {near}
            order by {order}, transaction_id limit {MOST_PAYMENTS}
        )
        order by occurred_at, load_id, transaction_id
        """,
        {"card": card_id, **values},
    )


def ring_ties(published: DuckDBPyConnection, ring_id: str) -> list[Row]:
    """One row per card and identifier, the latest used first."""
    return rows(
        published,
        """
        select
            card_id, entity, identifier, any_value(card_last4) as card_last4,
            sum(transactions)::bigint as transactions, sum(frauds)::bigint as frauds,
            max(last_at) as last_at, list(currency) filter (exposure > 0) as currencies
        from ring_members where ring_id = ?
        group by all order by last_at desc, card_id, entity, identifier
        """,
        [ring_id],
    )
