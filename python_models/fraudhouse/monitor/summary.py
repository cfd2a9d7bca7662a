"""What a good build leaves for `status`, which must work while the next build is running."""

from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import duckdb

from fraudhouse.monitor.misses import nothing_caught
from fraudhouse.monitor.problems import Problem
from fraudhouse.monitor.watch import Watch
from fraudhouse.paths import PUBLISHED_FILE
from fraudhouse.progress import say
from fraudhouse.records import utc_now
from fraudhouse.warehouse import Warehouse

LIVE_DAYS = 30


def describe_run(warehouse: Warehouse, facts: dict[str, Any]) -> dict[str, Any]:
    """`facts` is what `describe_published` found."""
    feeds = warehouse.rows("select * from feed_health order by feed")
    problems = [
        Problem("label feed", feed["feed"], f"Feed {feed['feed']}: {feed['problem']}")
        for feed in feeds
        if feed["problem"]
    ]
    for table in ("source_problems", "model_problems"):
        rows = warehouse.rows(f"select * from {table} order by kind, subject")
        problems += [Problem(row["kind"], row["subject"] or "", row["problem"]) for row in rows]
    with duckdb.connect(warehouse.folder / PUBLISHED_FILE, read_only=True) as published:
        watch = Watch(published, facts, warehouse.settings, warehouse.project_dir, warehouse.run_id)
        watched = watch.problems() + nothing_caught(published)
    for problem in watched:  # The others were said by the steps that found them.
        if problem.stands_at(utc_now()):
            say(problem.text)
    return {
        "run_id": warehouse.run_id,
        "target": warehouse.target,
        "finished_at": utc_now(),
        "feeds": feeds,
        "problems": list(map(asdict, problems + watched)),
    }


def describe_published(path: Path, label_delay_days: float) -> dict[str, Any]:
    with duckdb.connect(path, read_only=True) as published:
        # Unlike `max`, this skips the row groups that cannot hold the answer.
        last_row = "select occurred_at from scored_transactions order by 1 desc limit 1"
        latest = _one_row(published, last_row).get("occurred_at")
        data = _one_row(
            published,
            """
            select
                (select count(*) from scored_transactions) as transactions,
                $latest::timestamp as latest_transaction_at,
                (
                    select known_at from label_events where known_at <= $latest::timestamp
                    order by 1 desc limit 1
                ) as latest_label_at
            """,
            latest=latest,
        )
        champion = _one_row(
            published,
            "select model_version, method, trained_through, threshold"
            " from model_versions where is_champion",
        )
        live = latest and _live_performance(published, latest - timedelta(label_delay_days))
        drift = _latest_drift(published)
    return data | {"champion": champion or None, "live_performance": live, "drift": drift}


def _latest_drift(published: Any) -> dict[str, Any] | None:
    """The champion's latest whole live day. History features move with a history's length."""
    rows = published.sql(
        """
        select day, description, psi, is_drifted and feature_kind <> 'history' as warns
        from drift
        where
            score_kind = 'live'
            and is_whole_day
            and model_version = (select model_version from model_versions where is_champion)
        qualify day = max(day) over ()
        order by psi desc
        """
    ).fetchall()
    drifted = [{"feature": words, "psi": psi} for _, words, psi, warns in rows if warns]
    return {"day": rows[0][0], "drifted": drifted} if rows else None


def _live_performance(published: Any, until: datetime) -> dict[str, Any] | None:
    """The champion's latest live scores that are old enough for their labels to be trusted."""
    has_cards = "card_id" in published.table("scored_transactions").columns
    rows = published.execute(
        f"""
        select is_fraud, is_alert, fraud_probability,
            hash(coalesce({"card_id" if has_cards else "null"}, transaction_id)) as subject
        from scored_transactions
        where
            score_kind = 'live'
            and model_version = (select model_version from model_versions where is_champion)
            and occurred_at between ? and ?
            and is_fraud is not null
            and fraud_probability is not null
        """,
        [until - timedelta(LIVE_DAYS), until],
    ).fetchnumpy()
    is_fraud, is_alert = rows["is_fraud"], rows["is_alert"]
    if not is_fraud.any():
        return None
    from sklearn.metrics import average_precision_score

    caught = int((is_fraud & is_alert).sum())
    return {
        "days": LIVE_DAYS,
        "transactions": len(is_fraud),
        "frauds": int(is_fraud.sum()),
        "cases": len(set(rows["subject"][is_fraud])),
        "average_precision": float(average_precision_score(is_fraud, rows["fraud_probability"])),
        "precision": caught / max(int(is_alert.sum()), 1),
        "recall": caught / int(is_fraud.sum()),
    }


def _one_row(published: Any, query: str, **values: Any) -> dict[str, Any]:
    rows = published.sql(query, params=values).to_arrow_table().to_pylist()
    return rows[0] if rows else {}
