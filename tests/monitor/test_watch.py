"""Each rule on a healthy project and on one with a planted fault, from published tables alone."""

import random
from datetime import datetime, timedelta

import duckdb
import pytest

from fraudhouse.learning import BUILD_FOLD
from fraudhouse.monitor import rules
from fraudhouse.monitor.watch import Watch
from fraudhouse.settings import parse_settings

START = datetime(2024, 1, 1)
TABLES = """
create table loads (
    load_id int, run_id int, source text, path text, loaded_at timestamp, rows_read bigint,
    rows_new bigint, rows_repeated bigint, rows_rejected bigint, rows_skipped bigint default 0,
    is_withdrawn bool default false, held_reason text, copy_of int
);
create table scored_transactions (
    transaction_id text, occurred_at timestamp, is_alert bool, score_kind text, load_id int
);
create table label_events (load_id int, source text, known_at timestamp);
create table rejected_rows (load_id int, transaction_id text);
create table model_versions as select 1 model_version, 1 run_id, 'xgboost' method, true is_champion;
create table model_metrics as
select 1 run_id, 'xgboost' method, 'backtest' protocol, '{fold}' fold, 'average_precision' metric,
    0.8::double as value, 0.7::double ci_low;
"""


def day(number):
    return START + timedelta(days=number)


class Published:
    """120 days of 40 payments, built once on the next day, or `late` days after it."""

    def __init__(self, directory, late=0):
        self.directory, self.late, self.loads, self.days = directory, late, 0, 0
        self.database = duckdb.connect().execute(TABLES.format(fold=BUILD_FOLD))
        self.load(days=120)

    def load(self, days=1, rows=40, flagged=3, rejected=0, labels=True, path=None, repeated=0):
        self.loads += 1
        number, run = self.loads, self.database.execute
        run(
            "insert into loads (load_id, run_id, source, path, loaded_at, rows_read, rows_new,"
            " rows_repeated, rows_rejected)"
            " values ($1, $1, 'transactions', $2, $3, $4 + $5 + $6, $4, $5, $6)",
            [
                *(number, path or f"{number}.csv", day(self.days + days + self.late)),
                *(days * rows, repeated, rejected),
            ],
        )
        run(
            "insert into scored_transactions select d || '-' || n,"
            " $1::timestamp + to_days(d::int) + to_seconds(n * 86399 // $2), n < $3, $4, $5"
            " from range($6, $6 + $7) days(d), range($2) payments(n)",
            [START, rows, flagged, "live" if number > 1 else "backfill", number, self.days, days],
        )
        run(
            "insert into label_events select load_id, 'transactions', occurred_at + interval 7 days"
            " from scored_transactions where load_id = ? and ?",
            [number, labels],
        )
        self.days += days * bool(rows)

    def kinds(self, days_later=0, live=None, idle_builds=1, **settings):
        [(latest, loaded_at)] = self.database.sql(
            "select max(occurred_at), (select max(loaded_at) from loads) from scored_transactions"
        ).fetchall()
        facts = {"latest_transaction_at": latest, "latest_label_at": None, "live_performance": live}
        given = parse_settings({"transactions": {"path": "."}, "label": "is_fraud"} | settings)
        watch = Watch(self.database, facts, given, self.directory, self.loads + idle_builds)
        now = str(loaded_at + timedelta(days=days_later))
        return [problem.kind for problem in watch.problems() if problem.stands_at(now)]


@pytest.fixture
def project(tmp_path):
    return Published(tmp_path)


def test_no_file_for_weeks_is_a_problem_unless_the_project_was_only_tried_out(project, tmp_path):
    assert project.kinds(days_later=10) == []
    assert project.kinds(days_later=21) == ["transactions stopped"]
    assert project.kinds(days_later=21, transactions_quiet_after_days=40) == []
    assert project.kinds(days_later=21, idle_builds=0) == []
    from_old_files = Published(tmp_path, late=300)
    from_old_files.load(days=1, labels=False)
    assert from_old_files.kinds(days_later=90) == []


def test_a_daily_feed_of_old_rows_is_missed_too_and_the_next_file_ends_that(tmp_path):
    project = Published(tmp_path, late=300)
    for _ in range(30):
        project.load()
    assert project.kinds(days_later=4, idle_builds=0) == []
    assert project.kinds(days_later=5, idle_builds=0) == ["transactions stopped"]
    project.load(days=9)
    assert project.kinds() == []


EASTER_AND_CHRISTMAS = {(3, 29), (4, 1), (12, 25), (12, 26)}
PACES = {
    "every hour": (lambda t: True, 2),
    "office hours": (lambda t: t.weekday() < 5 and 9 <= t.hour < 17, 7),
    "daily": (lambda t: t.hour == 6, 5),
    "weekdays": (lambda t: t.hour == 6 and t.weekday() < 5, 7),
    "weekly": (lambda t: t.hour == 6 and t.weekday() == 2, 16),
    "monthly": (lambda t: t.hour == 6 and t.day == 3, 64),
}


@pytest.mark.parametrize("pace", PACES)
def test_a_year_of_any_pace_is_quiet_through_holidays_and_its_end_is_noticed(pace):
    is_due, noticed_in_days = PACES[pace]
    jitter = random.Random(0)
    arrivals = [
        time + timedelta(minutes=jitter.uniform(0, 30))
        for time in (START + timedelta(hours=hour) for hour in range(366 * 24))
        if is_due(time)
        and (pace == "every hour" or (time.month, time.day) not in EASTER_AND_CHRISTMAS)
    ]
    for count in range(1, len(arrivals)):
        if (gap := arrivals[count] - arrivals[count - 1]) > timedelta(hours=2):
            assert gap < (rules.patience(arrivals[:count]) or timedelta.max), arrivals[count]
    assert rules.patience(arrivals[:-1]) < timedelta(days=noticed_in_days)


@pytest.mark.parametrize("ending", ["corrected", "same ids", "whole file", "outlived", "unloaded"])
def test_a_large_share_of_rejected_rows_is_a_problem_until_it_is_mended(project, ending):
    project.load(rejected=3)
    assert project.kinds() == []
    project.load(rows=5, flagged=0, rejected=35, path="bad.csv")
    assert project.kinds() == ["rejected rows"]
    assert "rejected rows" not in project.kinds(days_later=7)
    project.load()
    assert project.kinds() == ["rejected rows"]
    match ending:
        case "corrected":
            project.load(path="bad.csv")
        case "same ids":
            project.database.execute(
                "insert into rejected_rows select 3, '123-' || n from range(35) t(n)"
            )
            project.load()
        case "whole file":
            project.load(rows=35, repeated=5)
        case "outlived":
            project.load(days=7)
        case "unloaded":
            project.database.execute("update loads set is_withdrawn = load_id = 3")
    assert project.kinds() == []


def test_served_payments_keep_the_source_alive_and_the_label_column_is_still_watched(project):
    for _ in range(60):
        project.load(labels=False)
        project.database.execute("update loads set source = 'served' where load_id > 1")
    assert project.kinds() == ["labels stopped"]
    assert project.kinds(days_later=7, label=None) == ["transactions stopped"]


def test_an_entity_that_no_request_has_is_a_problem(project):
    project.load()
    project.database.execute(
        "update loads set source = 'served' where load_id = 2;"
        " alter table scored_transactions add card_id text default 'a'"
    )
    roles = {"entities": {"card": ["pan"]}}
    assert project.kinds(**roles) == []
    project.database.execute("update scored_transactions set card_id = null where load_id = 2")
    assert project.kinds(**roles) == ["field missing in requests"]


def test_a_file_that_is_rejected_whole_is_a_problem_however_small(project):
    project.load(rows=0, rejected=2)
    assert project.kinds() == ["rejected rows"]


def test_card_testing_is_a_flood_until_it_has_passed_and_a_sale_is_none(project):
    project.load(rows=2000, flagged=150)
    assert project.kinds() == []
    project.load(rows=640, flagged=601)
    assert project.kinds() == ["flood of flags"]
    project.load()
    assert project.kinds() == []
    project.load(rows=640, flagged=601)
    assert project.kinds() == ["flood of flags"]


def test_a_label_column_that_dries_up_is_a_problem_but_a_file_to_score_is_none(project):
    project.load(days=60, labels=False)
    assert project.kinds() == []
    project.load(labels=False), project.load(labels=False)
    assert project.kinds() == ["labels stopped"]
    assert project.kinds(pinned_version=1) == []
    project.load()
    assert project.kinds() == []


def test_daily_labels_are_missed_a_week_after_they_were_due(project):
    for labels in [True] * 5 + [False] * 13:
        project.load(labels=labels)
        assert project.kinds() == []
    project.load(days=2, labels=False)
    assert project.kinds() == ["labels stopped"]


@pytest.mark.parametrize(
    ("header", "kinds"),
    [("id,amount,fraud_flag", ["labels stopped"]), ("fraud_flag,amount,id", []), ("id,amount", [])],
)
def test_a_renamed_label_column_is_a_problem_at_once(project, tmp_path, header, kinds):
    rows = [(number, 2 * number, number % 2) for number in range(9)]
    for name, names in (("1.csv", "id,amount,is_fraud"), ("2.csv", header)):
        lines = [",".join(map(str, row[: names.count(",") + 1])) for row in rows]
        (tmp_path / name).write_text("\n".join([names, *lines, ""]))
    project.load(labels=False)
    assert project.kinds() == kinds


@pytest.mark.parametrize(
    ("precision", "cases", "kinds"),
    [(0.3, 60, ["live performance fell"]), (0.3, 4, []), (0.65, 5000, []), (1.0, 1, [])],
)
def test_a_fall_counts_if_it_is_large_and_beyond_sampling_error(project, precision, cases, kinds):
    assert project.kinds(live={"average_precision": precision, "cases": cases, "days": 30}) == kinds
