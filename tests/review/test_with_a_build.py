"""What is decided on the page, through a kill and the next build."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from time import sleep

import pytest
from pyarrow import parquet

from fraudhouse.review.trial import try_rule
from fraudhouse.web.tokens import Tokens
from tests.projects import Project
from tests.review.desks import LISTS, Analyst, eventually, open_alerts
from tests.servers import Server

CONDITION = "amount > 150 and channel = 'online'"


@pytest.fixture(scope="module")
def worked(live_project, tmp_path_factory):
    """Two verdicts, a kill, and a build with a page open. One project for the tests below."""
    directory = tmp_path_factory.mktemp("worked") / "project"
    shutil.copytree(live_project.directory, directory, symlinks=True)
    project = Project(directory, live_project.settings)
    rules = [
        {"name": action, "when": CONDITION, "action": action, "trial": True}
        for action in ("always", "never")
    ]
    project.change(lists=LISTS, rules=[*rules, {"name": "listed", "when": "bad_device"}])
    alerts = open_alerts(project)
    first, second, third = alerts.transaction_id[:3]
    with Server("review", directory) as server:
        analyst = Analyst(server.client(), project, "one")
        analyst.judge(first, "genuine")
        analyst.judge(first, "fraud", note="rang the holder")
        analyst.judge(second, "fraud")
        analyst.judge(second, "unsure")
        analyst.post("/lists", name="bad_card", value=alerts.card_id[0], is_listed=True)
        server.kill()
        analyst = Analyst(server.start().client(), project, "one", analyst.token)
        statuses = set()
        with ThreadPoolExecutor() as pool:
            build = pool.submit(project.build)
            while not build.done():
                statuses.add(analyst.get("/", state="fraud").status_code)
                sleep(0.5)
            build.result()
        assert statuses == {200}
        # The rules' results are in the new file alone.
        eventually(lambda: "The rules in the settings" in analyst.get("/rules").text)
        yield project, analyst, (first, second, third)


def test_verdicts_and_entries_outlive_a_kill_and_count_in_the_next_build(worked):
    project, analyst, (first, second, third) = worked
    labels = project.published("select transaction_id, is_fraud::text as label from alerts")
    labels = labels.set_index("transaction_id").label.fillna("none")
    assert list(labels[[first, second, third]]) == ["true", "none", "none"]
    kept = project.published(f"from verdicts where transaction_id = '{first}' order by line")
    assert list(kept.verdict) == ["genuine", "fraud"] and set(kept.reviewer) == {"one"}
    entries = project.published("from lists where list_name = 'bad_card' and origin = 'analysts'")
    assert list(entries.entries) == [1]
    assert analyst.get("/case", id=first).text.count("rang the holder") == 1
    for state, case in (("fraud", first), ("unsure", second), ("open", third), ("mine", third)):
        assert case in analyst.get("/", state=state).text, state


def test_the_page_and_a_real_checkout_hear_of_each_other(worked):
    project, analyst, _ = worked
    rows = parquet.read_table(project.directory / "data").to_pandas()
    known = rows.dropna(subset="device").iloc[-1]
    usual = json.loads(known.drop(["is_fraud", "old_score"]).to_json(date_format="iso"))
    with Server("serve", project.directory) as server:
        till = server.client(Tokens(project.directory).create("till", "checkout"))

        def pay(number, **changes):
            time = rows.occurred_at.max() + timedelta(hours=number)
            body = usual | {"transaction_id": f"served-{number}", "occurred_at": time.isoformat()}
            return till.post("/v1/decisions", json=body | changes).raise_for_status().json()

        analyst.post("/lists", name="bad_device", value=known.device, is_listed=True)
        first = pay(1, card_number="4000056655665556")
        assert (first["decision"], first["rules"]) == ("review", ["listed"])
        assert "served-1" in analyst.get("/", rule="listed").text
        page = analyst.get("/case", id="served-1").text
        assert "Card 5556" in page and "Checkout: review" in page and "On bad_device" in page

        elsewhere = {"card_number": "4000056655665556", "device": None, "amount": 1}
        assert pay(2, **elsewhere)["decision"] == "approve"
        analyst.judge("served-1", "fraud")
        assert pay(3, **elsewhere)["decision"] == "review"


@pytest.mark.parametrize("action", ["always", "never"])
def test_a_trial_counts_as_the_same_rule_does_in_the_settings(worked, action):
    project, _, _ = worked
    outcome = try_rule(project.directory, CONDITION, action, seconds=60).outcome
    built = project.published(f"from rule_results where rule = '{action}'").iloc[0]
    for name in ("matches", "frauds", "beyond_model", "frauds_beyond_model"):
        assert outcome["counts"][name] == built[name] > 0, name
    assert outcome["money"][0]["beyond_model"] == pytest.approx(built.money_beyond_model)
