"""One project through a backup, `forget`, a restore, an unload and retention, in that order."""

import hashlib
import shutil
from concurrent.futures.process import BrokenProcessPool
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from click.testing import CliRunner
from pandas.testing import assert_frame_equal
from pyarrow import csv

from fraudhouse import simulate
from fraudhouse.cli import main
from fraudhouse.erase.forgetting import Forgetting
from fraudhouse.erase.tables import NONE, TIES
from fraudhouse.load.forgotten import FORGOTTEN_FILE
from fraudhouse.monitor.status import read_status
from fraudhouse.serve.checkout import Checkout
from fraudhouse.stores import Decision, ListEntry, ReviewStore, ServeStore, Verdict
from tests.erase.searching import traces
from tests.projects import Project, forked_builds
from tests.publish.test_postgres import PASSWORD, Server, socket_folder  # noqa: F401
from tests.run import faults
from tests.serve.shop import HISTORY, NOW, ask, payment

RETENTION_DAYS = 20
SCORES = """
select transaction_id, fraud_probability, anomaly_score, is_alert, model_version, scored_at
from scored_transactions order by 1
"""
COVERAGE = "from fh_feed_coverage order by all"


def token(kind, text):
    return f"{kind}-{hashlib.md5(text.encode()).hexdigest()[:12]}"


def with_people(rows):
    """A customer for each card, and ids and references that nothing else could be taken for."""
    ids = [token("pay", str(each)) for each in rows["transaction_id"].to_pylist()]
    customers = [token("who", str(card)) for card in rows["card_number"].to_pylist()]
    rows = rows.drop_columns("transaction_id").append_column("transaction_id", [ids])
    rows = rows.append_column("customer", [customers])
    rows = rows.append_column("email", [[f"{each}@example.com" for each in customers]])
    return rows.append_column("arn", [[token("arn", each) for each in ids]])


ROWS = with_people(HISTORY)
MISTAKE = ROWS[-200:]


def run(project, *arguments, given=None, exit_code=0):
    with forked_builds():
        result = CliRunner().invoke(
            main, [*arguments, "--project-dir", str(project.directory)], input=given
        )
    assert result.exit_code == exit_code, result.output or result.exception
    return result.output


def in_postgres(server, texts):
    server("checkpoint")
    files = Path(server.target.host, "data", "base").rglob("*")
    contents = (file.read_bytes() for file in files if file.is_file())
    return {text for content in contents for text in texts if text.encode() in content}


@pytest.fixture(scope="module")
def shop(socket_folder, tmp_path_factory):  # noqa: F811
    """Built, served and reviewed. The customer to forget has been in every store."""
    folder, server = tmp_path_factory.mktemp("erasing"), Server(socket_folder, None)
    roles = simulate.roles()
    project = Project.create(
        folder / "shop",
        method="xgboost",
        status="status",
        label_delay_days=3,
        lookback_days=10,
        retrain_every_days=1000,
        entities=roles["entities"] | {"customer": ["customer"]},
        keep=["email", "arn"],
        labels=[
            {"path": "by_id", "name": "by id"},
            {"path": "by_arn", "key": {"arn": ["arn"]}, "unreported_is_genuine": False},
        ],
        features={"tries": {"aggregate": "count", "per": "customer", "window": "1d"}},
        lists={"watched": {"entity": "customer", "path": "watched.txt"}},
        rules=[{"name": "watched", "when": "watched", "since": "2020-01-01"}],
        postgres=server.target.model_dump(),
    )
    frauds = ROWS[:-200].filter(pc.field("is_fraud").cast(pa.bool_()))
    customer = frauds["customer"][-1].as_py()
    theirs = ROWS.filter(pc.field("customer") == customer)
    other = frauds.filter(pc.field("customer") != customer)[-1:].to_pylist()[0]
    project.add("history", ROWS[:-200])
    project.add("mistake", MISTAKE)
    (project.directory / "watched.txt").write_text(f"{customer}\n{other['customer']}\n")
    for feed, column in (("by_id", "transaction_id"), ("by_arn", "arn")):
        (project.directory / feed).mkdir()
        csv.write_csv(frauds.select([column]), project.directory / feed / "first.csv")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PGPASSWORD", PASSWORD)
        project.build()
        first_server = Checkout(project.directory)
        reviews = ReviewStore(project.directory / "warehouse")

        def pay(name, minute, who=customer, checkout=first_server):
            details = {"customer": who, "email": f"{who}@example.com", "arn": token("arn", name)}
            return ask(checkout, [payment(token("pay", name), minute, minute, **details)])[0]

        first_id = theirs["transaction_id"][0].as_py()
        pay("another's", 1, other["customer"])
        pay("loaded", 2)
        reviews.record(
            [
                Verdict(transaction_id=first_id, verdict="fraud", reviewer="analyst"),
                Verdict(
                    transaction_id=other["transaction_id"],
                    verdict="fraud",
                    reviewer="analyst",
                    note=f"Like {first_id}, of {customer}.",
                ),
                ListEntry(list_name="watched", entity="customer", value=customer, reviewer="a"),
            ]
        )
        project.build()
        pay("only in the store", 3)
        run(project, "report")
        run(project, "backup", str(folder / "backup.tar"))
        served = [token("pay", name) for name in ("loaded", "only in the store")]
        ids = [*theirs["transaction_id"].to_pylist(), *served]
        cards = f"select distinct card_id from scored_transactions where customer_id = '{customer}'"
        yield SimpleNamespace(
            project=project,
            server=server,
            pay=pay,
            reviews=reviews,
            customer=customer,
            ids=ids,
            other=other,
            frauds=frauds,
            backup=folder / "backup.tar",
            needles=[
                *(customer, *ids, *theirs["arn"].to_pylist()),
                *project.published(cards)["card_id"],
            ],
        )


@pytest.fixture(scope="module")
def forgotten(shop):
    project, seen = shop.project, SimpleNamespace()
    seen.scores = project.published(SCORES)
    seen.dry_run = run(
        project, "forget", "customer", "--from", "-", "--dry-run", given=shop.customer
    )
    seen.has_register = (project.directory / FORGOTTEN_FILE).exists()
    seen.before = traces(project.directory, shop.needles)
    seen.in_postgres = in_postgres(shop.server, shop.needles)

    Forgetting(project.directory, "customer", shop.customer.encode()).note()
    with pytest.raises(BrokenProcessPool):
        project.dbt("build", before={"fh_transactions": faults.kill})
    # The page still shows the payment, and the checkout still meets the customer.
    shop.reviews.record([Verdict(transaction_id=shop.ids[0], verdict="genuine", reviewer="late")])
    seen.answer = shop.pay("afterwards", 4)
    shop.needles.append(seen.answer["transaction_id"])
    seen.said = run(
        project, "forget", "customer", "--from", "-", given=f"{shop.customer}\r\nnobody"
    )

    seen.after = traces(project.directory, shop.needles)
    seen.still_in_postgres = in_postgres(shop.server, shop.needles)
    seen.scores_after = project.published(SCORES)
    seen.verdicts = shop.reviews.read(Verdict)
    seen.notes = project.published("select note from verdicts")["note"].tolist()
    seen.problems = read_status(project.directory / "warehouse")["problems"]
    seen.lists = project.published("select entries from lists order by origin")["entries"].tolist()
    return seen


@pytest.fixture(scope="module")
def restored(shop, forgotten):
    """The warehouse is lost, the backup is older than the erasure, and the files come again."""
    project, seen = shop.project, SimpleNamespace()
    seen.refusal = run(project, "restore", str(shop.backup), exit_code=1)
    warehouse = project.directory / "warehouse"
    shutil.rmtree(warehouse)
    (project.directory / "data" / "history.parquet").unlink()
    project.add("again", ROWS[:-200].take(list(reversed(range(len(ROWS) - 200)))))
    for feed, column in (("by_id", "transaction_id"), ("by_arn", "arn")):
        reports = shop.frauds.select([column]).sort_by(column)
        csv.write_csv(reports, project.directory / feed / "again.csv")
    run(project, "restore", str(shop.backup))
    seen.traces = traces(project.directory, shop.needles)
    seen.scores = project.published(SCORES)
    seen.load = project.published("from loads where path like '%again.parquet'").iloc[0]
    seen.decisions = ServeStore(warehouse).read(Decision)
    return seen


@pytest.fixture(scope="module")
def shortened(shop, restored):
    """Meanwhile the customer pays again, and two payments from before the erasure come late."""
    project, checkout = shop.project, Checkout(shop.project.directory)
    shop.pay("served late", 0, checkout=checkout)
    shop.pay("served anew", 5, checkout=checkout)
    last = ROWS.filter(pc.field("customer") == shop.customer)[-1:].to_pylist()[0]
    lines = [
        last | {"transaction_id": token("pay", name), "occurred_at": NOW + timedelta(minutes=at)}
        for name, at in (("filed late", 0), ("filed anew", 6))
    ]
    project.add("returned", pa.Table.from_pylist(lines, ROWS.schema))
    days = project.published("from daily_performance order by all")
    shop.coverage = project.work(COVERAGE)
    project.change(retention_days=RETENTION_DAYS)
    run(project, "unload", "mistake.parquet")
    return days


def test_a_dry_run_counts_and_changes_nothing(shop, forgotten):
    counts = dict(line.strip().rsplit(maxsplit=1) for line in forgotten.dry_run.splitlines()[1:8])
    assert counts["Transactions"] == str(len(shop.ids))
    assert (counts["Served decisions"], counts["Payments with a verdict"]) == ("2", "1")
    assert "0" not in counts.values()
    assert not forgotten.has_register


def test_the_search_finds_the_customer_everywhere_before(shop, forgotten):
    places = {place.removeprefix("warehouse/").split("/")[0] for place in forgotten.before}
    assert places >= {"work.duckdb", "fraud.duckdb", ".editions", "serving.zip", "list_snapshots"}
    assert {place.split(".")[0] for place in places} >= {"serve", "review", "report"}
    tables = {place.removeprefix("work.duckdb: ") for place in places} & set(TIES)
    assert len(tables) >= 10
    assert all(TIES[table] != NONE for table in tables)
    assert shop.customer in forgotten.in_postgres


def test_no_byte_and_no_table_has_a_forgotten_customer_even_after_a_kill(forgotten):
    assert forgotten.after == {}
    assert forgotten.still_in_postgres == set()
    assert forgotten.problems == []


def test_every_other_score_is_unchanged(shop, forgotten):
    others = forgotten.scores[~forgotten.scores["transaction_id"].isin(shop.ids)]
    assert len(others) == len(forgotten.scores) - len(shop.ids) + 1
    assert_frame_equal(forgotten.scores_after, others.reset_index(drop=True), check_exact=True)


def test_what_is_anothers_stays_without_the_names(shop, forgotten):
    [verdict] = forgotten.verdicts
    assert verdict.transaction_id == shop.other["transaction_id"]
    assert [verdict.note] == forgotten.notes == ["Like (erased), of (erased)."]
    assert forgotten.lists == [0, 1]


def test_forget_says_what_it_could_not_find_or_reach(forgotten):
    assert "No stored transaction matches 1 of them." in forgotten.said
    assert all(word in forgotten.said for word in ("source files", "Backups", "Models"))


def test_the_server_answers_for_a_forgotten_customer(forgotten):
    assert 0 < forgotten.answer["fraud_probability"] < 1


def test_a_restore_brings_back_all_but_what_was_forgotten(shop, forgotten, restored):
    assert "Pass --replace" in restored.refusal
    assert restored.traces == {}
    assert_frame_equal(restored.scores, forgotten.scores_after, check_exact=True)
    assert [each.transaction_id for each in restored.decisions] == [token("pay", "another's")]


def test_forgotten_rows_stay_out_when_their_file_comes_again(shop, restored):
    theirs = ROWS[:-200]["customer"].to_pylist().count(shop.customer)
    assert (restored.load["rows_new"], restored.load["rows_skipped"]) == (0, theirs)


def test_a_forgotten_customer_who_pays_again_is_scored_like_a_newcomer(shop, shortened):
    scored = shop.project.published(
        "select transaction_id, tries from scored_transactions"
        f" where customer_id = '{shop.customer}' and fraud_probability > 0 order by occurred_at"
    )
    served, filed = (token("pay", name) for name in ("served anew", "filed anew"))
    assert scored.to_numpy().tolist() == [[served, 0], [filed, 1]]
    assert served in shop.project.published("from decisions")["transaction_id"].tolist()
    late = [token("pay", name) for name in ("served late", "filed late")]
    assert traces(shop.project.directory, late) == {}


def test_unloaded_rows_are_gone_for_good(shop, shortened):
    assert traces(shop.project.directory, MISTAKE["transaction_id"].to_pylist()) == {}


def test_retention_removes_old_rows_and_keeps_their_daily_totals(shop, shortened):
    project = shop.project
    first_day = datetime.combine(NOW.date() - timedelta(RETENTION_DAYS), datetime.min.time())
    is_old = pc.field("occurred_at") < first_day
    old = ROWS.filter(is_old)["transaction_id"].to_pylist()
    assert len(old) > 500
    assert traces(project.directory, old[::10]) == {}
    staying = set(ROWS[:-200].filter(~is_old)["transaction_id"].to_pylist()) - set(shop.ids)
    published = set(project.published(SCORES)["transaction_id"])
    assert published == staying | {
        token("pay", n) for n in ("another's", "served anew", "filed anew")
    }
    expired = f"from daily_performance where day < '{first_day}' order by all"
    assert_frame_equal(project.published(expired), shortened[shortened["day"] < first_day])
    assert read_status(project.directory / "warehouse")["problems"] == []


def test_a_feeds_silence_still_labels_the_kept_days_once_its_first_reports_expire(shop, shortened):
    assert len(shop.coverage) > 24 * RETENTION_DAYS
    assert_frame_equal(shop.project.work(COVERAGE), shop.coverage)
