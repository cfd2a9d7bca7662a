"""Projects, decisions and analysts for the tests of the page."""

import re
import shutil
import time

import duckdb

from fraudhouse.init.scaffold import write_settings
from fraudhouse.load.keys import KEY_FILE
from fraudhouse.stores import Decision, ServeStore
from fraudhouse.web.tokens import Tokens
from tests.projects import Project

LISTS = {"bad_card": {"entity": "card"}, "bad_device": {"entity": "device"}}
MARKUP = '</textarea></td><script>document.title=1</script><b onclick="x()">{{ 7*7 }} ../?a=#&'


def published_copy(built, directory, sql=None, **settings):
    """A project with nothing but its key and its published file, which `sql` changes."""
    (directory / "warehouse").mkdir(parents=True, exist_ok=True)
    for name in ("dbt_project.yml", KEY_FILE):
        shutil.copy(built.directory / name, directory)
    project = Project(directory, built.settings | settings)
    write_settings(directory, project.settings)
    publish(built, project, sql)
    return project


def publish(built, project, sql=None):
    """Swaps a new file in, as a build does."""
    draft = project.directory / "warehouse/draft.duckdb"
    shutil.copy(built.directory / "warehouse/fraud.duckdb", draft)
    if sql:
        with duckdb.connect(draft) as published:
            published.execute(sql)
    draft.replace(draft.with_name("fraud.duckdb"))


def open_alerts(project):
    return project.published(
        "from alerts where is_fraud is null order by expected_loss desc, anomaly_score desc"
    )


def serve(project, transaction_id, like, decision="review", **payment):
    """Records a decision on a payment with the card and the merchant of an alert."""
    given = {name: like[name] for name in ("card_id", "card_last4", "merchant_id")}
    given |= {"occurred_second": int(like.occurred_at.timestamp()) + 60, "amount": 90_000.0}
    answer = {"decision": decision, "fraud_probability": 0.9, "reasons": ["It is very dear"]}
    entry = Decision(transaction_id=transaction_id, payment=given | payment, **answer)
    ServeStore(project.directory / "warehouse").record([entry])


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Analyst:
    """Signs in with an HTTP client, and sends forms as a browser does."""

    def __init__(self, client, project, name, token=None):
        self.client = client
        self.token = token or Tokens(project.directory).create(name, "analyst")
        page = client.post("/sign-in", data={"token": self.token}, follow_redirects=True)
        self.form_key = re.search(r'name="form_key" value="([^"]+)', page.text)[1]

    def get(self, path, **query):
        return self.client.get(path, params=query or None, follow_redirects=True)

    def post(self, path, headers=None, **form):
        form = {"form_key": self.form_key, **form}
        return self.client.post(path, data=form, headers=headers, follow_redirects=True)

    def judge(self, case, verdict, **form):
        seen = re.search(r'name="seen" value="(\d+)', self.get("/case", id=case).text)[1]
        return self.post("/verdict", **{"case": case, "verdict": verdict, "seen": seen, **form})
