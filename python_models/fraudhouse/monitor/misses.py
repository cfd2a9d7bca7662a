"""Finds that the queue has stopped catching fraud, sooner than a month's figures can tell."""

from duckdb import DuckDBPyConnection

from fraudhouse.learning import BUILD_FOLD
from fraudhouse.monitor.problems import Problem

FEWEST_DAYS = 7
_CHANCE = 0.001


def is_beyond_chance(cards: int, days: int, recall: float) -> bool:
    """Whether so many defrauded cards in a row would hardly be missed by a model that works.

    A card is taken to be caught half as often as a fraud, since bursts make up much of a recall.
    """
    return days >= FEWEST_DAYS and (1 - recall / 2) ** cards < _CHANCE


def nothing_caught(published: DuckDBPyConnection) -> list[Problem]:
    """Young days count too: a fraud that is known and had no alert stays missed."""
    [(first, last, frauds, recall)] = published.execute(
        """
        select min(day), max(day), sum(frauds)::bigint, (
            select max(value) from model_metrics inner join model_versions using (run_id, method)
            where is_champion and protocol = 'backtest' and fold = ? and metric = 'recall'
        )
        from daily_performance
        where score_kind = 'live' and frauds > 0
            and day > all (select day from daily_performance where frauds_caught > 0)
        """,
        [BUILD_FOLD],
    ).fetchall()
    if first is None or recall is None:
        return []
    card = "card_id" if "card_id" in published.table("scored_transactions").columns else "null"
    [(cards,)] = published.execute(
        f"select count(distinct coalesce({card}, transaction_id)) from scored_transactions"
        " where occurred_at >= ? and score_kind = 'live' and status = 'approved' and is_fraud",
        [first],
    ).fetchall()
    if not is_beyond_chance(cards, (last - first).days + 1, recall):
        return []
    text = (
        f"The queue has caught none of the {frauds:,} frauds that are known since {first}. See"
        " them with `fraudhouse sql missed_frauds`. To learn whether the model, a rule or the"
        " budget kept one out, give its id to `fraudhouse explain`."
    )
    return [Problem("no fraud caught", "", text)]
