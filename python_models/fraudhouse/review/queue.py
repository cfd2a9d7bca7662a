"""The cases: a published file's alerts, and what `serve` and the analysts have added since."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from importlib.resources import files
from typing import Any

import pyarrow as pa

from fraudhouse.monitor.report.queries import Row
from fraudhouse.review import checkout
from fraudhouse.review.edition import Edition
from fraudhouse.stores import Decision, ReviewStore, ServeStore, Verdict

PAGE_ROWS = 50
STATES = {
    "open": "Open",
    "mine": "Mine",
    "unsure": "Unsure",
    "fraud": "Fraud",
    "genuine": "Genuine",
    "settled": "Settled",
    "all": "All",
}
#: The filter `day` for the days that `fraudhouse sql open_alerts` lists.
LAST_WEEK = "week"
_MOST_CHOICES = 400
_ORDER = (
    "is_compulsory desc, priority desc nulls last, fraud_probability desc nulls last,"
    " anomaly_score desc nulls last, transaction_id"
)
_IS_MINE = "list_contains($mine::varchar[], transaction_id)"
#: Stands in for the table in a file that an earlier release published.
_NO_DECISIONS = """
    create table decisions (
        transaction_id text, decision text, is_shadow boolean, rules text, reasons text
    )
"""


@dataclass(frozen=True)
class Filter:
    state: str = "open"
    day: str = ""
    rule: str = ""
    merchant: str = ""


@dataclass(frozen=True)
class Listing:
    cases: list[Row]
    #: By state, under the other filters.
    counts: dict[str, int]
    #: The expected loss of all that the filter lets through, by currency.
    stakes: dict[str | None, float]
    #: For each filter, its values with their number of cases.
    choices: dict[str, list[tuple[Any, int]]]


class Queue:
    def __init__(self, edition: Edition, reviews: ReviewStore, served: ServeStore) -> None:
        self.edition, self.reviews, self.served = edition, reviews, served
        self._lock = threading.Lock()
        #: Up to where each store has been read.
        self.verdict_position = self._served_position = 0
        #: The latest payment's time, from which ages are counted.
        self.now: datetime | None = edition.latest_at
        if not edition.has("decisions"):
            edition.rows(_NO_DECISIONS)
        edition.rows((files(__package__) / "queue.sql").read_text("utf-8"))
        self.catch_up()

    def catch_up(self) -> None:
        with self._lock:
            if decisions := self.served.for_review(self._served_position):
                self._add_decisions(decisions)
                self._served_position = decisions[-1].position
            if verdicts := self.reviews.read(Verdict, self.verdict_position):
                self._add_verdicts(verdicts)
                self.verdict_position = verdicts[-1].position

    def listing(self, chosen: Filter, mine: Collection[str], page: int = 1) -> Listing:
        state, others, values = self._conditions(chosen, mine)
        cases = self._rows(
            f"from cases where {state} and {others} order by {_ORDER}"
            f" limit {PAGE_ROWS} offset {(page - 1) * PAGE_ROWS}",
            values,
        )
        counts = dict.fromkeys(STATES, 0)
        stakes: dict[str | None, float] = {}
        for group in self._rows(
            f"select state, {_IS_MINE} as is_mine, {state} as is_chosen, currency,"
            " count(*) as cases, sum(expected_loss) as stake"
            f" from cases where {others} group by all order by cases desc, currency",
            values,
        ):
            for name in (group["state"], "all", *["mine"] * group["is_mine"]):
                counts[name] += group["cases"]
            if group["is_chosen"] and group["stake"] is not None:
                stakes[group["currency"]] = stakes.get(group["currency"], 0) + group["stake"]
        choices = {
            name: [
                (row["value"], row["cases"])
                for row in self._rows(
                    f"select value, count(*) as cases from (select {sql} as value from cases"
                    f" where {state}) where value is not null group by value"
                    f" order by {order} limit {_MOST_CHOICES}",
                    values,
                )
            ]
            for name, sql, order in (
                ("day", "occurred_at::date", "value desc"),
                ("rule", "unnest(rules)", "value"),
                ("merchant", "merchant_id", "cases desc, value"),
            )
        }
        return Listing(cases, counts, stakes, choices)

    def first(self, chosen: Filter, mine: Collection[str], but: Collection[str]) -> str | None:
        state, others, values = self._conditions(chosen, mine)
        found = self._rows(
            f"select transaction_id from cases where {state} and {others}"
            " and transaction_id not in (select unnest($but::varchar[]))"
            f" order by {_ORDER} limit 1",
            values | {"but": list(but)},
        )
        return found[0]["transaction_id"] if found else None

    def cases(self, transaction_ids: Sequence[str]) -> dict[str, Row]:
        return self._by_id("cases", transaction_ids)

    def standing(self, transaction_ids: Sequence[str]) -> dict[str, Row]:
        """The verdict that stands for each payment that has one."""
        return self._by_id("standing", transaction_ids)

    def _by_id(self, table: str, transaction_ids: Sequence[str]) -> dict[str, Row]:
        found = self.edition.rows(
            f"from {table} where transaction_id in (select unnest($1::varchar[]))",
            [list(transaction_ids)],
        )
        return {row["transaction_id"]: row for row in found}

    def _rows(self, query: str, values: dict[str, Any]) -> list[Row]:
        return self.edition.rows(query, {n: v for n, v in values.items() if f"${n}" in query})

    def _conditions(self, chosen: Filter, mine: Collection[str]) -> tuple[str, str, dict[str, Any]]:
        """The SQL of the state, that of the other filters, and the values of both."""
        values: dict[str, Any] = vars(chosen) | {"mine": list(mine)}
        state = {"mine": _IS_MINE, "all": "true"}.get(chosen.state, "state = $state")
        day = "occurred_at::date::varchar = $day"
        if chosen.day == LAST_WEEK:
            day = "occurred_at::date > $day"
            values["day"] = self.now.date() - timedelta(7) if self.now else date.min
        others = {"day": day, "rule": "$rule in rules", "merchant": "merchant_id = $merchant"}
        given = [sql for name, sql in others.items() if getattr(chosen, name)]
        return state, " and ".join(given) or "true", values

    def _add_decisions(self, decisions: Sequence[Decision]) -> None:
        entities = [name for name in ("card", "merchant") if name in self.edition.entities]
        cases = [
            checkout.as_payment(decision, entities)
            | {
                "top_reason": next(iter(checkout.reasons_of(decision)), None),
                "rules": decision.rules,
                "is_from_checkout": True,
            }
            for decision in decisions
        ]
        self._insert(
            "insert into queued by name select * exclude (is_alert) from arrivals"
            " on conflict do update set is_from_checkout = true",
            cases,
        )
        # A payment that is dated in the future must not make all the others old.
        answered_at = decisions[-1].recorded_at.replace(tzinfo=None)
        if times := [
            min(case["occurred_at"], answered_at) for case in cases if case["occurred_at"]
        ]:
            self.now = max([*times, self.now or datetime.min])

    def _add_verdicts(self, verdicts: Sequence[Verdict]) -> None:
        self._insert(
            "insert or replace into standing by name select arrivals.* from arrivals"
            " left join standing using (transaction_id)"
            " where coalesce(arrivals.reviewed_at >= standing.reviewed_at, true)",
            [
                {
                    "transaction_id": each.transaction_id,
                    "verdict": each.verdict,
                    "reviewer": each.reviewer,
                    "reviewed_at": each.recorded_at.replace(tzinfo=None),
                }
                for each in {each.transaction_id: each for each in verdicts}.values()
            ],
        )

    def _insert(self, statement: str, arrivals: list[Row]) -> None:
        with self.edition.cursor() as cursor:
            cursor.register("arrivals", pa.Table.from_pylist(arrivals))
            cursor.execute(statement)
