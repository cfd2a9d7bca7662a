"""Rings, and their cards."""

from dataclasses import dataclass

from fraudhouse.monitor.report.cases import other_currencies
from fraudhouse.monitor.report.queries import Row, ring_ties
from fraudhouse.review.edition import Edition

MOST_RINGS = 200


@dataclass(frozen=True)
class Ring:
    facts: Row
    ties: list[Row]

    @property
    def other_currencies(self) -> str:
        return other_currencies(self.facts, self.ties)


def read_ring(edition: Edition, ring_id: str) -> Ring | None:
    if not (found := edition.rows("from rings where ring_id = ?", [ring_id])):
        return None
    with edition.cursor() as cursor:
        return Ring(found[0], ring_ties(cursor, ring_id))


def ring_of(edition: Edition, entity: str, value: str | None) -> Ring | None:
    [found] = edition.rows(
        "select min(ring_id) as ring_id from ring_members"
        " where if($1 = 'card', card_id = $2, entity = $1 and identifier = $2)",
        [entity, value],
    )
    return found["ring_id"] and read_ring(edition, found["ring_id"])


def latest_rings(edition: Edition) -> list[Row]:
    """The latest active first, each with its number of open cases."""
    return edition.rows(
        f"""
        select
            rings.*, coalesce(open_cases, 0) as open_cases, count(*) over () as rings,
            exists (
                from ring_members
                where ring_id = rings.ring_id and currency <> rings.currency and exposure > 0
            ) as has_other_currencies
        from rings left join (
            select ring_id, count(*) as open_cases from cases where state = 'open' group by ring_id
        ) using (ring_id)
        order by last_at desc, ring_id limit {MOST_RINGS}
        """
    )


def cases_of(edition: Edition, ring: Ring) -> list[Row]:
    return edition.rows(
        "from cases where card_id in (select unnest($1::varchar[]))"
        " order by state = 'open' desc, occurred_at desc, transaction_id limit 50",
        [[tie["card_id"] for tie in ring.ties]],
    )
