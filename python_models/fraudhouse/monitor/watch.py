"""Takes the measures that the rules judge from the published tables, and words the problems."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from typing import Any

from duckdb import DuckDBPyConnection

from fraudhouse.labels.renaming import is_label_renamed
from fraudhouse.learning import BUILD_FOLD
from fraudhouse.load.layouts import TRANSACTIONS
from fraudhouse.load.served import SERVED
from fraudhouse.monitor import rules
from fraudhouse.monitor.problems import Problem
from fraudhouse.settings import Settings

#: A problem that no later file ends, such as one of a project that is loaded by hand, lasts this.
_WEEK = timedelta(days=7)
_FIRST_PATIENCE = timedelta(days=14)
_FIRST_LABEL_PATIENCE = timedelta(days=35)
_PACE_SPAN = timedelta(days=400)
_LOADED = "not is_withdrawn and held_reason is null and copy_of is null"


class Watch:
    """`facts` is what `describe_published` found. Every query reads recent rows only."""

    def __init__(
        self,
        published: DuckDBPyConnection,
        facts: dict[str, Any],
        settings: Settings,
        project_dir: Path,
        run_id: int,
    ) -> None:
        self.published, self.facts, self.settings = published, facts, settings
        self.project_dir, self.run_id = project_dir, run_id
        latest = facts["latest_transaction_at"]
        self.latest = latest and datetime.fromisoformat(str(latest))
        self.arrivals = self._rows(
            f"select run_id, max(loaded_at), min(load_id) from loads where {_LOADED}"
            " and source in (?, ?) and rows_new > 0 group by run_id order by run_id desc"
            " limit 2000",
            *(TRANSACTIONS, SERVED),
        )

    def problems(self) -> list[Problem]:
        found = [*self._rejected_rows(), *self._fall(), *self._missing_fields()]
        if self.arrivals:
            found += [*self._stopped_transactions(), *self._stopped_labels(), *self._flood()]
        return found

    def _rows(self, sql: str, *values: Any) -> list[Any]:
        return self.published.execute(sql, values).fetchall()

    def _rejected_rows(self) -> Iterator[Problem]:
        loads = self._rows(
            f"""
            select load_id, source, path, loaded_at, rows_rejected, rows_read - rows_skipped,
                sum(rows_new) over (partition by source order by run_id desc)
                - sum(rows_new) over (partition by source, run_id)
            from loads
            where {_LOADED} and loaded_at > (select max(loaded_at) from loads) - ?
            qualify load_id = max(load_id) over (partition by source, path) and rows_rejected > 0
            order by load_id
            """,
            _WEEK,
        )
        by_source = {}
        for load_id, source, path, loaded_at, rejected, read, since in loads:
            if not rules.rejects_too_many(rejected, read, since):
                continue
            if not rules.rejects_too_many(rejected - self._mended(load_id), read, since):
                continue
            cause = "what the caller sends" if source == SERVED else "the file"
            by_source[source] = Problem(
                "rejected rows",
                source,
                f"{rejected:,} of the {read:,} rows of {path} were rejected. `fraudhouse sql"
                f" 'from rejected_rows where load_id = {load_id}'` gives the reasons. Correct"
                f" {cause}, or withdraw it with `fraudhouse unload {load_id}`.",
                ends_at=str(loaded_at + _WEEK),
            )
        yield from by_source.values()

    def _mended(self, load_id: int) -> int:
        """Its rejected rows that a later file brought. A broken row has no id to know it by."""
        [(by_id, by_file)] = self._rows(
            f"""
            select
                (
                    select count(*) from rejected_rows where load_id = $1 and transaction_id in (
                        select transaction_id from scored_transactions where load_id > $1
                    )
                ),
                (
                    select coalesce(max(later.rows_new), 0)
                    from (from loads where {_LOADED}) as later
                    inner join loads as bad using (source)
                    where bad.load_id = $1 and later.load_id > $1
                        and later.rows_repeated >= bad.rows_new and bad.rows_new > 0
                )
            """,
            load_id,
        )
        return max(by_id, by_file)

    def _missing_fields(self) -> Iterator[Problem]:
        """A request may lack an entity, so one that is misspelt in all of them gets no error."""
        loads = dict(
            self._rows(
                f"select source, max(load_id) from loads where {_LOADED} and source in (?, ?)"
                " and rows_new >= ? group by source",
                *(SERVED, TRANSACTIONS, rules.FEWEST_SERVED),
            )
        )
        for entity, columns in self.settings.entities.items() if len(loads) == 2 else ():
            share = f"select count({entity}_id) / count(*) from scored_transactions where load_id ="
            [(served, usual)] = self._rows(
                f"select ({share} ?), ({share} ?)", loads[SERVED], loads[TRANSACTIONS]
            )
            if served == 0 and usual > 0.5:
                yield Problem(
                    "field missing in requests",
                    entity,
                    f"No payment in the last load from `fraudhouse serve` has its {entity}, which"
                    f" {usual:.0%} of those in files have, so all were scored without that history."
                    f" Check that the caller sends {' and '.join(columns)}.",
                )

    def _stopped_transactions(self) -> Iterator[Problem]:
        run_id, last, _ = self.arrivals[0]
        patience = rules.patience(loaded_at for _, loaded_at, _ in self.arrivals)
        # Rows of the last few days, and builds that go on looking, show a feed that has only begun.
        if not patience and self.latest and last - self.latest < _WEEK and self.run_id > run_id:
            patience = max(_FIRST_PATIENCE, 2 * (last - self.arrivals[-1][1]))
        if days := self.settings.transactions_quiet_after_days:
            patience = timedelta(days=days)
        if patience:
            yield Problem(
                "transactions stopped",
                "",
                f"No new transaction has been loaded since {last} UTC, which is too long for this"
                " source. Check the job that delivers them, and that builds run. If the pause is"
                " right, raise `transactions_quiet_after_days`.",
                starts_at=f"{last + patience:%Y-%m-%d %H:%M:%S}",
            )

    def _stopped_labels(self) -> Iterator[Problem]:
        """Of the transactions' own label column. `fh_feed_health` watches the feeds."""
        settings, latest_label = self.settings, self.facts["latest_label_at"]
        has_full_feed = any(feed.lists_every_fraud for feed in settings.labels)
        if not settings.label or has_full_feed or settings.pinned_version:
            return
        since = latest_label and datetime.fromisoformat(str(latest_label)) - _PACE_SPAN
        labelled = self._rows(
            "select load_id, max(known_at) from label_events where source = ?"
            + " and known_at >= ?" * bool(since)
            + " group by load_id order by load_id",
            *filter(None, [TRANSACTIONS, since]),
        )
        if not labelled:
            return
        # Once payments are served, the files that bring their labels have no new rows.
        files = self._rows(
            f"""
            select path, source = $1 from loads
            where {_LOADED} and source in ($1, $2) and load_id > $3 and (rows_new > 0 or (
                source = $1 and load_id > (select min(load_id) from loads where source = $2)
            ))
            order by source = $1 desc, load_id desc limit 3
            """,
            *(TRANSACTIONS, SERVED, labelled[-1][0]),
        )
        if not files:
            return
        [(with_labels,)] = self._rows("select path from loads where load_id = ?", labelled[-1][0])
        without, is_file = files[0]
        if is_file and is_label_renamed(
            settings, self.project_dir / with_labels, self.project_dir / without
        ):
            yield Problem(
                "labels stopped",
                TRANSACTIONS,
                f"{without} has no column {settings.label!r}, but a new one that looks like a"
                " label. Its labels are not read, so nothing retrains on them. Export it with the"
                " old name, or change `label` to the new one.",
            )
            return
        known = [known_at for _, known_at in labelled if known_at]
        # A file or two to score, after a file to learn from, is no feed that stopped.
        patience = rules.patience(known) or (len(files) == 3 and _FIRST_LABEL_PATIENCE)
        if known and patience and self.latest - max(known) > patience:
            yield Problem(
                "labels stopped",
                TRANSACTIONS,
                f"The column {settings.label!r} has brought no label since {max(known):%Y-%m-%d},"
                f" {(self.latest - max(known)).days} days before the latest transaction, so nothing"
                " retrains. Check that the files still have that column, filled in. To keep"
                " scoring with the present model, set `pinned_version`.",
            )

    def _flood(self) -> Iterator[Problem]:
        _, loaded_at, first_new_load = self.arrivals[0]
        # Without a time role a file stands for a day, as it does in the queue.
        day, recent, bound = "load_id", "load_id", first_new_load - rules.USUAL_DAYS
        if self.latest:
            day, recent = "cast(occurred_at as date)", "occurred_at"
            bound = self.latest - timedelta(days=2 * rules.USUAL_DAYS)
        days = self._rows(
            f"""
            select {day}, count(*), count(*) filter (is_alert),
                bool_or(score_kind = 'live' and (load_id >= $2 or occurred_at > $3))
            from scored_transactions where {recent} >= $1 group by 1 order by 1
            """,
            bound,
            first_new_load,
            self.latest and self.latest - timedelta(hours=12),
        )
        counts = [rules.Day(transactions, flagged) for _, transactions, flagged, _ in days]
        for at, (when, transactions, flagged, is_new) in reversed(list(enumerate(days))):
            earlier = counts[max(0, at - rules.USUAL_DAYS) : at]
            if is_new and rules.is_flood(counts[at], earlier):
                yield Problem(
                    "flood of flags",
                    "",
                    f"{flagged:,} of the {transactions:,} transactions of"
                    f" {when if self.latest else f'load {when}'} are over the threshold, where"
                    f" {median(each.flagged for each in earlier):,.0f} are usual. Look for an"
                    " attack with `fraudhouse sql queue`, and for a change in the data with"
                    " `fraudhouse sql drifted_features`.",
                    ends_at=str(loaded_at + _WEEK),
                )
                return

    def _fall(self) -> Iterator[Problem]:
        if not (live := self.facts["live_performance"]):
            return
        for version, backtest, low in self._rows(
            "select model_version, value, ci_low from model_metrics"
            " inner join model_versions using (run_id, method)"
            " where is_champion and protocol = 'backtest' and fold = ?"
            " and metric = 'average_precision' and ci_low is not null limit 1",
            BUILD_FOLD,
        ):
            if rules.has_fallen(live["average_precision"], live["cases"], backtest, low):
                yield Problem(
                    "live performance fell",
                    str(version),
                    f"Model version {version} has an average precision of"
                    f" {live['average_precision']:.2f} on its last {live['days']} matured days,"
                    f" against {backtest:.2f} in its backtest, which is more than chance explains."
                    " See what it misses with `fraudhouse sql missed_frauds`, and train a"
                    " challenger with `fraudhouse build --retrain`.",
                )
