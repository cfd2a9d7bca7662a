"""`fraudhouse serve` on real builds."""

import json
import re
import sqlite3
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from types import SimpleNamespace
from typing import get_args

import duckdb
import httpx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import schemathesis
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from prometheus_client.parser import text_string_to_metric_families
from pyarrow import parquet
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from fraudhouse.cli import main
from fraudhouse.detectors import detector_class
from fraudhouse.learning.calibrate import Calibration
from fraudhouse.learning.model import Model, last_stage
from fraudhouse.learning.profile import profile_of, write_profile
from fraudhouse.learning.window import Window
from fraudhouse.online.hand_over import HAND_OVER_FILE
from fraudhouse.serve.checkout import Checkout
from fraudhouse.settings.learning import DetectorSettings, ServedMethod
from fraudhouse.stores import Decision, ListEntry, ReviewStore, ServeStore, Verdict
from fraudhouse.warehouse import Warehouse
from fraudhouse.web.app import MAX_BODY_BYTES
from fraudhouse.web.tokens import Tokens
from tests.projects import Project
from tests.serve.shop import (
    HISTORY,
    LATER,
    NOW,
    SETTINGS,
    as_file,
    ask,
    bodies_of,
    card,
    copy_of,
    payment,
)
from tests.servers import Server

PAYMENTS = bodies_of(LATER)
IDS = LATER["transaction_id"].to_pylist()
MIDDLE = len(PAYMENTS) // 2
NEW_RULE = {"name": "since the build", "when": "amount > 100"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("built"), **SETTINGS)
    project.add("history", HISTORY)
    project.token = Tokens(project.directory).create("till", "checkout")
    return project.build()


@pytest.fixture
def project(built, tmp_path):
    return copy_of(built, tmp_path / "shop")


@pytest.fixture(scope="module")
def server(built, tmp_path_factory):
    project = copy_of(built, tmp_path_factory.mktemp("served") / "shop")
    with Server("serve", project.directory, "--max-waiting", "4") as server:
        server.project, server.store = project, ServeStore(project.directory / "warehouse")
        yield server


@pytest.fixture
def till(server, built):
    return server.client(built.token)


def post(client, body, kind="decisions"):
    response = client.post(f"/v1/{kind}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def replay(built, tmp_path_factory):
    """The later payments, through two servers, with kills, repeats, reports and a build."""
    random = np.random.default_rng(17)
    project = copy_of(built, tmp_path_factory.mktemp("replay") / "shop")
    answers, statuses, labels = [], [], []
    kills = {int(random.integers(50, MIDDLE)), int(random.integers(MIDDLE + 50, len(PAYMENTS)))}
    with (
        Server("serve", project.directory) as first,
        Server("serve", project.directory) as second,
        ThreadPoolExecutor(1) as aside,
    ):
        tills = [first.client(built.token), second.client(built.token)]

        def send(body, kind="decisions"):
            return post(tills[random.integers(2)], body, kind)

        for at, body in enumerate(PAYMENTS):
            if at in kills:
                in_flight = aside.submit(post, tills[0], body)
                time.sleep(random.uniform(0, 0.01))
                first.process.kill()
                answered = None
                with suppress(httpx.TransportError):
                    answered = in_flight.result()
                first.kill()
                tills[0] = first.start().client(built.token)
                assert answered in (None, send(body))
            if at == MIDDLE:
                # Some of the payments come in a file too, and more are served during the build.
                project.add("overlap", as_file(LATER[:40], statuses[:40]))
                project.change(rules=[*SETTINGS["rules"], NEW_RULE])
                building = aside.submit(project.build)
            if at == MIDDLE + 30:
                building.result()
                until(lambda: all(metric(each, "fraudhouse_build") == 2 for each in tills))

            answers.append(send(body))
            statuses.append("declined" if answers[-1]["decision"] == "decline" else "approved")
            if random.random() < 0.1:
                statuses[-1] = str(random.choice(["approved", "declined"], p=[0.2, 0.8]))
                send({"transaction_id": IDS[at], "status": statuses[-1]}, "outcomes")
            if random.random() < 0.15:
                earlier = random.integers(at + 1)
                assert send(PAYMENTS[earlier] | {"amount": 1}) == answers[earlier]
            if random.random() < 0.2:
                # Mostly the truth, so that some reports correct others.
                earlier = max(0, at - random.integers(30))
                is_fraud = LATER["is_fraud"][earlier].as_py() != (random.random() < 0.3)
                label = {"transaction_id": IDS[earlier], "is_fraud": bool(is_fraud)}
                send(label, "labels")
                labels.append(label | {"reported_at": body["occurred_at"]})
        assert (first.stop(), second.stop()) == (0, 0)
    answers = pd.DataFrame(answers).set_index("transaction_id")
    return SimpleNamespace(project=project, answers=answers, statuses=statuses, labels=labels)


@pytest.fixture(scope="module")
def batch(built, replay, tmp_path_factory):
    """A twin that never served: it reads the same payments, outcomes and labels from files."""
    twin = copy_of(built, tmp_path_factory.mktemp("batch") / "shop")
    twin.add("later", as_file(LATER, replay.statuses))
    parquet.write_table(pa.Table.from_pylist(replay.labels), twin.directory / "reports.parquet")
    feed = {"path": "reports.parquet", "reported_at": ["reported_at"], "label": "is_fraud"}
    twin.change(labels=[feed | {"unreported_is_genuine": False}], pinned_version=1)
    return twin.build()


def test_served_scores_equal_the_batch(replay, batch):
    scored = batch.published("from scored_transactions").set_index("transaction_id").loc[IDS]
    served = ServeStore(replay.project.directory / "warehouse").read(Decision)
    assert [decision.transaction_id for decision in served] == IDS
    assert scored.fraud_probability.max() > 0.5 > scored.fraud_probability.median()
    np.testing.assert_allclose(
        replay.answers.fraud_probability, scored.fraud_probability, atol=1e-4
    )
    for name in ("anomaly_score", "graph_score"):
        found = [getattr(decision, name) for decision in served]
        np.testing.assert_allclose(found, scored[name], atol=1e-4, rtol=1e-4)

    def met(rule):
        return replay.answers.rules.map(lambda rules: rule in rules)

    assert met("steep").any() and met("steep").equals(scored.jump > 8)
    assert met("after a decline").any() and met("after a decline").equals(scored.declined_1d > 0)
    assert met("third today").any() and met("third today").equals(scored.attempts_1d == 2)
    assert met("steep").equals(replay.answers.decision == "decline")
    is_flagged = scored.is_alert | replay.answers.rules.map(bool)
    assert is_flagged.equals(replay.answers.decision != "approve")
    assert is_flagged.equals(replay.answers.reasons.map(bool))
    is_large, new = scored.amount > 100, met(NEW_RULE["name"])
    assert (
        not new[:MIDDLE].any() and new.any() and new[MIDDLE + 30 :].equals(is_large[MIDDLE + 30 :])
    )


def test_a_build_loads_each_served_payment_once_with_its_served_score(replay):
    scored = replay.project.published("from scored_transactions").set_index("transaction_id")
    decided = replay.project.published("from decisions").set_index("transaction_id")
    assert MIDDLE <= len(decided) == len(scored) - len(HISTORY)
    answers = replay.answers[: len(decided)]
    assert decided.decision[answers.index].tolist() == answers.decision.tolist()
    assert scored.status[IDS[:MIDDLE]].tolist() == replay.statuses[:MIDDLE]
    assert set(decided.comparison) == {"equal"}
    np.testing.assert_allclose(scored.fraud_probability[answers.index], answers.fraud_probability)
    status = CliRunner().invoke(main, ["status", "--project-dir", str(replay.project.directory)])
    assert status.exit_code == 0, status.output


def put_into_service(project, model, **changed_facts):
    """As a build does, less the half minute of training."""
    path, draft = project.directory / "warehouse" / HAND_OVER_FILE, project.directory / "draft"
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(draft, "w") as new:
        facts = json.loads(old.read("facts.json")) | changed_facts
        changed = {"model.zip": model, "facts.json": json.dumps(facts)}
        for name in old.namelist():
            new.writestr(name, changed.get(name) or old.read(name))
    draft.replace(path)


@pytest.mark.parametrize("method", get_args(ServedMethod))
def test_every_method_takes_over_and_gives_the_batch_s_scores(method, project, replay, batch):
    detector = detector_class(method)(DetectorSettings(effort=0.05))
    with duckdb.connect(batch.directory / "warehouse" / "work.duckdb", read_only=True) as work:
        models = {"run": "settings", "window_rows": "window"}
        models |= {name: name for name in ("clock", "features", "nodes", "node_edges")}
        inputs = {name: work.sql(f"from fh_{model}") for name, model in models.items()}
        window = Window(Warehouse(work, **inputs))
        new = work.sql("select node, transaction_id from fh_window where is_new order by node").df()
        rows = window.rows(new.node.to_numpy(), detector.reach)
    label = (rows.select(["row__amount"]).features[:, 0] > 50).astype(np.int8)
    place, weight = np.arange(len(rows), dtype=float), np.ones(len(rows), np.float32)
    detector.fit(*replace(rows, position=place, label=label, weight=weight).split(0.2))
    model = Model(method, detector, Calibration(1.0, 0.0), threshold=0)
    expected = pd.Series(model.probability(detector.score(rows).risk), new.transaction_id)
    profile = write_profile(profile_of(last_stage(detector, rows)[1], expected.to_numpy()))

    # All that the replay left in the store, up to a stretch with no report in it.
    store = ServeStore(replay.project.directory / "warehouse")
    entries = sorted(
        (e for kind in store.kinds for e in store.read(kind)), key=lambda e: e.position
    )
    kinds = "".join("d" if isinstance(entry, Decision) else "r" for entry in entries)
    start, end = max(
        (found.span() for found in re.finditer("d+", kinds)), key=lambda s: s[1] - s[0]
    )
    checkout = Checkout(project.directory)
    ServeStore(project.directory / "warehouse").record(entries[:start])
    put_into_service(project, model.to_bytes(), model_version=2, profile=profile)
    until(lambda: checkout.tend() or checkout._present.build.model_version == 2)

    ids = [entry.transaction_id for entry in entries[start:end]]
    answers = pd.DataFrame(ask(checkout, [PAYMENTS[IDS.index(each)] for each in ids]))
    assert len(ids) > 8 and expected[ids].nunique() > 1 and set(answers.model_version) == {2}
    np.testing.assert_allclose(answers.fraud_probability, expected[ids], atol=1e-4)
    assert all(len(answer.reasons) > len(answer.rules) for answer in answers.itertuples())


def test_a_build_that_cannot_be_opened_changes_nothing(project, caplog):
    checkout = Checkout(project.directory)
    put_into_service(project, b"no model", model_version=2)
    until(lambda: checkout.tend() or "stays in service" in caplog.text)
    assert ask(checkout, [payment("p", 1)])[0]["model_version"] == 1


def test_a_batch_is_answered_as_its_payments_would_be_one_by_one(built, project, tmp_path):
    bodies = [
        payment("small", 1),
        payment("steep", 1, minute=2, amount=500),
        payment("small", 1, amount=999),
        payment("bad", 1, amount="much"),
        payment("after", 1, minute=3),
    ]
    together = ask(Checkout(project.directory), bodies)
    alone = Checkout(copy_of(built, tmp_path / "alone").directory)
    for body, answer in zip(bodies, together, strict=True):
        probability = pytest.approx(answer.get("fraud_probability"), abs=1e-4)
        [found] = ask(alone, [body])
        assert found.pop("fraud_probability", None) == probability
        assert found.items() <= answer.items()
    assert together[1]["decision"] == "decline" and together[2] == together[0]
    assert together[4]["rules"] == ["after a decline", "third today"]


def test_shadow_mode_approves_all_and_records_what_it_would_have_done(project):
    bodies = [payment("a", 1), payment("b", 1, minute=2, amount=500), payment("c", 1, minute=3)]
    answers = ask(Checkout(project.directory, is_shadow=True), bodies)
    assert [answer["decision"] for answer in answers] == ["approve"] * 3
    assert answers[1]["shadow_decision"] == "decline"
    assert "after a decline" not in answers[2]["rules"]
    stored = ServeStore(project.directory / "warehouse").decisions_for(["b"])["b"]
    assert (stored.decision, stored.is_shadow) == ("decline", True) and stored.reasons
    assert ask(Checkout(project.directory), bodies) == answers


def test_a_payment_that_could_not_be_written_is_refused_and_does_not_count(project):
    checkout = Checkout(project.directory)
    ask(checkout, [payment("a", 1)])
    with closing(sqlite3.connect(project.directory / "warehouse" / "serve.sqlite")) as store:
        # A write then fails inside SQLite, as it does on a full disk.
        store.execute("create trigger full before insert on decisions begin delete from gone; end")
        assert "again later" in ask(checkout, [payment("lost", 1, minute=2)])[0]["detail"]
        assert checkout.problem()
        store.execute("drop trigger full")
    until(lambda: checkout.tend() or not checkout._present.is_spoilt)
    second, third = ask(checkout, [payment("b", 1, minute=3), payment("c", 1, minute=4)])
    assert (second["rules"], third["rules"]) == ([], ["third today"])


def test_a_posted_label_and_its_correction_count_at_once_despite_a_wild_time(till):
    post(till, payment("reported", 10))
    post(till, payment("wild", 11, occurred_at=str(NOW + timedelta(days=300))))
    post(till, payment("ancient", 11, occurred_at="1971-01-01 00:00:00"))
    post(till, {"transaction_id": "reported", "is_fraud": True}, "labels")
    same_shop = {"merchant": "Test shop 10"}
    assert post(till, payment("next", 12, minute=20, **same_shop))["rules"] == ["known fraud here"]

    post(till, payment("mistaken", 13, minute=21))
    for is_fraud in (True, False):
        post(till, {"transaction_id": "mistaken", "is_fraud": is_fraud}, "labels")
    assert post(till, payment("cleared", 14, minute=22, merchant="Test shop 13"))["rules"] == []
    unknown = {"transaction_id": "long ago", "is_fraud": True}
    assert till.post("/v1/labels", json=unknown).status_code == 202


def test_verdicts_and_list_entries_of_analysts_count_at_once(server, till):
    page = ReviewStore(server.project.directory / "warehouse")
    assert post(till, payment("judged", 20, minute=30, device="dev-x"))["decision"] == "approve"
    page.record([Verdict(transaction_id="judged", verdict="fraud", reviewer="analyst")])
    answer = post(till, payment("same card", 20, minute=3000))
    assert answer["decision"] == "review" and "confirmed" in answer["reasons"][0]

    page.record([ListEntry(list_name="bad_device", entity="device", value="dev-x", reviewer="a")])
    answer = post(till, payment("same device", 21, minute=3001, device="dev-x"))
    assert (answer["decision"], answer["rules"]) == ("decline", ["blocked"])
    assert answer["reasons"][0] == "It meets the rule blocked"

    page.record([Verdict(transaction_id="judged", verdict="unsure", reviewer="analyst")])
    assert "confirmed" not in str(post(till, payment("taken back", 20, minute=5000))["reasons"])


def test_an_answer_is_not_repeated_for_another_card(server, till):
    first = post(till, payment("order", 25))
    repeats = metric(till, "fraudhouse_repeats_total")
    response = till.post("/v1/decisions", json=payment("order", 25, card_number=card(26)))
    assert (response.status_code, response.json()["field"]) == (409, "transaction_id")
    assert "another card" in response.text and card(26) not in response.text
    assert post(till, payment("order", 25, card_number=None)) == first
    assert metric(till, "fraudhouse_repeats_total") == repeats + 1


def test_an_outcome_may_be_written_as_in_the_files_and_its_rule_is_counted(till):
    post(till, payment("refused by the issuer", 27))
    outcome = {"transaction_id": "refused by the issuer"}
    assert till.post("/v1/outcomes", json=outcome | {"status": "refund"}).status_code == 422
    post(till, outcome | {"status": "Failed"}, "outcomes")
    before = metric(till, "fraudhouse_rule_matches_total", rule="after a decline")
    assert post(till, payment("again", 27, minute=2))["rules"] == ["after a decline"]
    assert metric(till, "fraudhouse_rule_matches_total", rule="after a decline") == before + 1


def test_a_misspelt_card_shows_in_the_metrics(till):
    before = metric(till, "fraudhouse_missing_entities_total", entity="card")
    misspelt = payment("misspelt", 28)
    misspelt["cardnumber"] = misspelt.pop("card_number")
    post(till, misspelt)
    post(till, payment("well spelt", 28))
    assert metric(till, "fraudhouse_missing_entities_total", entity="card") == before + 1


def test_only_a_standing_checkout_token_is_served(server):
    tokens, body = Tokens(server.project.directory), payment("refused", 30)
    analyst, leaving = tokens.create("analyst", "analyst"), tokens.create("leaving", "checkout")
    post(server.client(leaving), payment("allowed", 30))
    tokens.revoke("leaving")
    for token, status in [(None, 401), ("guess", 401), (leaving, 401), (analyst, 403)]:
        for kind in ("decisions", "outcomes", "labels"):
            assert server.client(token).post(f"/v1/{kind}", json=body).status_code == status
    assert server.client().get("/metrics").status_code == 401
    assert server.store.decisions_for(["allowed", "refused"]).keys() == {"allowed"}


def test_a_bad_request_names_its_field_and_no_secret_is_kept(server, till, built):
    number, tomorrow = card(40), str(datetime.now() + timedelta(days=2))
    label = {"transaction_id": "x", "is_fraud": True}
    for kind, body, status, field in [
        ("decisions", payment("x", 40, amount=f"{number} CVV 737"), 422, "amount"),
        ("decisions", payment("x", 40, occurred_at=f"{number}!"), 422, "occurred_at"),
        ("decisions", payment("x", 40, occurred_at=tomorrow), 422, "occurred_at"),
        ("decisions", payment(None, 40), 422, "transaction_id"),
        ("decisions", [number], 422, None),
        ("outcomes", {"transaction_id": "x", "status": number}, 422, "status"),
        ("outcomes", {"transaction_id": number, "status": "declined"}, 404, "transaction_id"),
        ("labels", label | {"is_fraud": None}, 422, "is_fraud"),
        ("labels", label | {"reported": "today"}, 422, "reported"),
        ("labels", label | {number: 1}, 422, None),
        ("labels", label | {"reported_at": tomorrow}, 422, "reported_at"),
    ]:
        response = till.post(f"/v1/{kind}", json=body)
        assert (response.status_code, response.json()["field"]) == (status, field), response.text
        assert number not in response.text and "737" not in response.text
    assert till.post("/v1/decisions", content=b" " * (MAX_BODY_BYTES + 1)).status_code == 413
    assert not server.store.decisions_for(["x"])

    answers = [
        till.post("/v1/decisions", json=payment(number, 40, merchant=number, cvv="987654")),
        till.post("/v1/labels", json=label | {"transaction_id": number}),
        till.get(f"/{number}?token={built.token}"),
        till.get("/metrics"),
    ]
    assert [answer.status_code for answer in answers] == [200, 200, 404, 200]
    written = [path.read_bytes() for path in server.project.directory.glob("warehouse/serve.*")]
    everything = b"".join([*written, server.log.encode(), *(each.content for each in answers)])
    assert not any(s.encode() in everything for s in (number, '"987654"', built.token))


def test_a_stalled_disk_makes_it_shed_and_what_it_accepts_is_answered(server, built):
    tills = [server.client(built.token) for _ in range(16)]
    post(tills[0], payment("before", 50))
    with closing(sqlite3.connect(server.store.path)) as store, ThreadPoolExecutor(16) as pool:
        store.execute("begin immediate")
        sent = [
            pool.submit(till.post, "/v1/decisions", json=payment(f"crowd {at}", 51 + at))
            for at, till in enumerate(tills)
        ]
        shed = next(as_completed(sent, timeout=20)).result()
        assert (shed.status_code, shed.headers["retry-after"]) == (503, "1")
        assert server.client().get("/healthz").status_code == 200
        store.rollback()
    statuses = {f"crowd {at}": each.result().status_code for at, each in enumerate(sent)}
    assert set(statuses.values()) == {200, 503}
    accepted = {name for name, status in statuses.items() if status == 200}
    assert server.store.decisions_for(list(statuses)).keys() == accepted
    assert metric(tills[0], "fraudhouse_requests_total", status="503") == 16 - len(accepted)


def test_the_docs_page_needs_no_other_host_and_its_example_works(server, till):
    visitor = server.client()
    addresses = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", visitor.get("/docs").text)
    assert len(addresses) >= 3 and all(address.startswith("/") for address in addresses)
    assert all(visitor.get(address).status_code == 200 for address in addresses)
    operation = visitor.get("/openapi.json").json()["paths"]["/v1/decisions"]["post"]
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    assert schema["required"] == ["transaction_id", "occurred_at", "amount"]
    assert schema["properties"].keys() == {*PAYMENTS[0], "status"}
    post(till, {name: field["examples"][0] for name, field in schema["properties"].items()})


@pytest.mark.parametrize("kind", ["decisions", "outcomes", "labels"])
def test_schemathesis_finds_no_server_error(server, built, kind):
    operation = schemathesis.openapi.from_url(f"{server.url}/openapi.json")[f"/v1/{kind}"]["POST"]
    cases = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
    # Random text is never a time, so half of the payments get one, and reach the model.
    readable = {"decisions": {"occurred_at": str(NOW), "amount": 5}}.get(kind, {})

    @settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=HealthCheck)
    @given(case=cases[0] | cases[1])
    def check(case):
        headers = {"Authorization": f"Bearer {built.token}"}
        case.call_and_validate(headers=headers, checks=checks)
        if readable and isinstance(case.body, dict):
            case.body = case.body | readable
            case.call_and_validate(headers=headers, checks=checks)

    check()
    assert "Traceback" not in server.log and "ERROR" not in server.log


def test_without_a_build_it_says_what_to_do(tmp_path):
    with pytest.raises(AssertionError, match="Run `fraudhouse build`"):
        Server("serve", Project.create(tmp_path).directory).start()
