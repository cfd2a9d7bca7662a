import re
from collections import Counter

import pytest
from click.testing import CliRunner

from fraudhouse.cli import main
from fraudhouse.init.scaffold import write_project
from fraudhouse.publish.reader import open_published
from fraudhouse.simulate import simulate
from tests.projects import forked_builds


def demo(directory):
    return CliRunner().invoke(main, ["demo", str(directory), "--rows", "15000"])


def test_the_demo_finds_fraud_and_can_be_run_again(tmp_path):
    directory = tmp_path / "my demo"
    first = demo(directory)
    assert first.exit_code == 0, first.output
    assert len(re.findall(r"^A-tx_\d+ ", first.stdout, re.MULTILINE)) == 10
    assert re.search(r"fraudhouse review .* http://127.0.0.1:8081\n$", first.stdout)
    found = re.search(r"^average_precision +hybrid_xgboost +(\S+)", first.stdout, re.MULTILINE)
    assert float(found[1]) > 0.15  # Ten times the fraud rate.
    counts = {
        status: tuple(map(int, numbers.split()))
        for status, numbers in re.findall(r"^(\w+)((?: +\d+){4})$", first.stdout, re.MULTILINE)
    }
    simulation = simulate(15_000, lifecycle=True)
    statuses = Counter(simulation.truth["status"].to_pylist())
    assert {status: row[0] for status, row in counts.items()} == statuses
    assert counts["declined"][1:3] == counts["refund"][1:3] == (0, 0)
    events = simulation.transactions.to_pandas()
    now = events.occurred_at[events.status != "settled"].max()
    reports = simulation.reports.to_pandas()
    is_known_fraud = reports.reason_code.str.startswith("10.") & (reports.reported_at <= now)
    assert counts["approved"][1] == is_known_fraud.sum()

    with forked_builds():
        second = demo(directory)
    assert (second.exit_code, second.stdout) == (0, first.stdout)
    with open_published(directory) as published:
        assert published.sql("select count(*) from scored_transactions").fetchall() == [(15_000,)]
        amounts = published.sql("select transaction_id, amount::double from scored_transactions")
        latest = dict(zip(events.transaction_id, events.amount, strict=True))
        assert dict(amounts.fetchall()) == pytest.approx(latest)
        assert published.sql("select sum(rows_rejected) from loads").fetchall() == [(0,)]
        top = published.sql("select arg_max(top_reason, expected_loss) from alerts").fetchall()
    assert top[0][0] in first.stdout

    report = CliRunner().invoke(main, ["report", "--project-dir", str(directory)])
    assert report.exit_code == 0, report.output
    assert "Frauds caught, in a test" in (directory / "warehouse/report.html").read_text("utf-8")
    CliRunner().invoke(main, ["report", "--model", "--project-dir", str(directory)])
    assert "Precision against recall" in (directory / "warehouse/model.html").read_text("utf-8")


def test_the_demo_leaves_another_project_alone(tmp_path):
    write_project(tmp_path, {"transactions": {"path": "mine"}})
    result = demo(tmp_path)
    assert result.exit_code == 1
    assert "nothing is overwritten" in result.output
    assert not (tmp_path / "simulated").exists()
