"""All that the published tables say about one transaction, or one ring."""

from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

from fraudhouse.errors import FraudhouseError

_HISTORY_ROWS = 10
_ALERT_FACTS = "alert_id, queue_rank, rule, confirmed_fraud_id, ring_id, common_merchant, verdict"

Table = tuple[list[str], list[tuple[Any, ...]]]
Record = dict[str, Any]


@dataclass(frozen=True)
class Explanation:
    facts: Record
    #: Why a transaction is in no queue.
    note: str | None
    tables: dict[str, Table]


@dataclass(frozen=True)
class _Reader:
    published: DuckDBPyConnection

    def table(self, query: str, *values: Any) -> Table:
        self.published.execute(query, values)
        return [column[0] for column in self.published.description], self.published.fetchall()

    def record(self, query: str, *values: Any) -> Record:
        columns, rows = self.table(query, *values)
        return dict(zip(columns, rows[0], strict=True)) if rows else {}


def read_explanation(published: DuckDBPyConnection, given_id: str) -> Explanation:
    read = _Reader(published)
    for own_id in (given_id, given_id.removeprefix("A-")):
        if facts := read.record("from scored_transactions where transaction_id = ?", own_id):
            return _of_transaction(read, facts)
    if facts := read.record("from rings where ring_id = ?", given_id):
        return _of_ring(read, facts)
    raise FraudhouseError(
        "No transaction or alert has that id, and no ring has it now. `fraudhouse sql queue` lists"
        " the latest alerts, and `fraudhouse sql top_rings` the rings."
    )


def _of_ring(read: _Reader, facts: Record) -> Explanation:
    tables = {
        "Its cards, by the identifier that ties them": read.table(
            "select entity, identifier, card_last4, transactions, frauds, fraud_amount, exposure,"
            " currency, last_at from ring_members where ring_id = ?"
            " order by entity, identifier, last_at, card_id",
            facts["ring_id"],
        ),
        "The latest alerts on its cards": read.table(
            "select alert_id, occurred_at, amount, currency, status, verdict, is_fraud, top_reason"
            " from alerts where ring_id = ?"
            f" order by occurred_at desc, alert_id limit {_HISTORY_ROWS}",
            facts["ring_id"],
        ),
    }
    return Explanation(_known(facts), None, tables)


def _of_transaction(read: _Reader, facts: Record) -> Explanation:
    own_id = facts["transaction_id"]
    alert = read.record(f"select {_ALERT_FACTS} from alerts where transaction_id = ?", own_id)
    flag = read.record("from unqueued_flags where transaction_id = ?", own_id)
    tables = {
        "Reasons": _reasons_of_flag(flag)
        if flag
        else read.table(
            "select reason_rank as rank, reason, contribution from alert_reasons"
            " where transaction_id = ? order by reason_rank",
            own_id,
        ),
        "Verdicts": read.table(
            "select verdict, reviewer, reviewed_at, note from verdicts"
            " where transaction_id = ? order by load_id, line",
            own_id,
        ),
        "Linked earlier transactions": read.table(
            "select linked_transaction_id as transaction_id, relation, attention,"
            " linked_occurred_at as occurred_at, linked_amount as amount, was_fraud, is_fraud"
            " from alert_links where alert_links.transaction_id = ? order by link_rank",
            own_id,
        ),
    }
    if facts.get("card_id"):
        title = "The card's recent history, to a day after this transaction"
        tables[title] = _card_history(read, facts)
    note = None if alert else _why_not_queued(read, facts, flag)
    if flag and not flag["top_reason"]:
        note = f"{note} Its build had too many flags beyond the budget to give each its reasons."
    raised_by = {name: flag.get(name) for name in ("rule", "confirmed_fraud_id")}
    return Explanation(_known(facts | (alert or raised_by)), note, tables)


def _known(facts: Record) -> Record:
    return {name: value for name, value in facts.items() if value is not None}


def _reasons_of_flag(flag: Record) -> Table:
    reasons = filter(None, (flag[f"{place}_reason"] for place in ("top", "second", "third")))
    return ["rank", "reason"], list(enumerate(reasons, 1))


def _card_history(read: _Reader, facts: Record) -> Table:
    shown = ["transaction_id", "occurred_at", "amount", "currency", "merchant_id", "device_id"]
    present = [x for x in shown if x in facts and (x.endswith("_id") or facts[x] is not None)]
    return read.table(
        f"""
        select {", ".join(present)}, status, fraud_probability, is_fraud,
            case when transaction_id = $2 then '<- this one' end as " "
        from scored_transactions
        where card_id = $1 and coalesce(occurred_at <= $3::timestamp + interval 1 day, true)
        qualify row_number() over (
            order by transaction_id <> $2, abs(epoch(occurred_at - $3::timestamp)),
                transaction_id
        ) <= {_HISTORY_ROWS}
        order by occurred_at, transaction_id
        """,
        *(facts["card_id"], facts["transaction_id"], facts["occurred_at"]),
    )


def _why_not_queued(read: _Reader, facts: Record, flag: Record) -> str:
    if facts["status"] == "refund":
        return "It is a refund, and a refund never alerts."
    if not flag and not facts["is_alert"]:
        return "It is under the threshold. Reasons are kept only for what is flagged."
    lead = "It is flagged but in no queue"
    match flag.get("cause"):
        case "rule":
            return f'{lead}, because the rule "{flag["silenced_by"]}" silenced it.'
        case "card":
            return f"{lead}, because the alert {flag['covered_by']} covers its card in that queue."
        case "budget":
            return f"{lead}, because {_budget_use(read, facts)}"
    return f"{lead}. The release that scored it did not record why."


def _budget_use(read: _Reader, facts: Record) -> str:
    queue = read.record(
        "select count(*) as alerts, $1::date = (select max(day) from daily_performance) as is_open"
        " from alerts where coalesce(alert_date = $1::date, load_id = $2)",
        *(facts["occurred_at"], facts["load_id"]),
    )
    used = f"{queue['alerts']:,} other alert{'s' * (queue['alerts'] != 1)} used up"
    if queue["is_open"]:
        return f"{used} the part of the day's budget that has been released so far."
    return f"{used} the budget of its {'day' if facts['occurred_at'] else 'file'}."
