"""Who gets in, what another site can do, and where a typed card number goes."""

import time

import pytest
from pyarrow import parquet

from fraudhouse.review.sessions import SESSION_HOURS, Sessions
from fraudhouse.review.trial import try_rule
from fraudhouse.stores import ReviewStore
from fraudhouse.web.tokens import Tokens
from tests.review.desks import LISTS, Analyst, open_alerts, published_copy
from tests.servers import Server

PAGES = [
    "/",
    "/case?id=a",
    "/entity/card?id=a",
    "/ring?id=a",
    "/rings",
    "/lists",
    "/rules",
    "/search",
]
FORMS = ["/next", "/take", "/release", "/verdict", "/lists", "/search", "/rules", "/sign-out"]


@pytest.fixture(scope="module")
def project(live_project, tmp_path_factory):
    return published_copy(live_project, tmp_path_factory.mktemp("safe"), lists=LISTS)


@pytest.fixture(scope="module")
def server(project):
    options = ("--name", "Review.Example.test")
    with Server("review", project.directory, *options) as server:
        yield server


@pytest.fixture
def analyst(server, project, request):
    return Analyst(server.client(), project, request.node.name[:60])


def test_nothing_is_shown_or_done_without_an_analysts_token(server, project):
    client, tokens = server.client(), Tokens(project.directory)
    for token in ("", "fh_" + "a" * 43, tokens.create("till", "checkout")):
        refused = client.post("/sign-in", data={"token": token})
        assert refused.status_code == 401 and not client.cookies
    for page in PAGES:
        assert client.get(page).headers["location"].startswith("/sign-in"), page
    assert {client.post(form).status_code for form in FORMS} == {401}
    assert client.get("/healthz").status_code == 200


def test_revoking_or_signing_out_ends_a_session_at_once(server, project):
    gone, left = (Analyst(server.client(), project, name) for name in ("gone", "left"))
    cookies = dict(left.client.cookies)
    assert gone.get("/").url.path == left.get("/").url.path == "/"
    Tokens(project.directory).revoke("gone")
    left.post("/sign-out")
    assert gone.get("/").url.path == "/sign-in"
    assert server.client(cookies=cookies).get("/").status_code == 303
    assert gone.token not in server.log and left.token not in cookies.values()


def test_a_session_ends_by_itself(project, monkeypatch):
    sessions = Sessions(Tokens(project.directory))
    session = sessions.start(sessions.tokens.create("late", "analyst"))
    assert sessions.find(session.id) is session
    later = time.time() + SESSION_HOURS * 3600 + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert sessions.find(session.id) is None


def test_signing_in_leads_only_to_our_own_pages(server, analyst):
    def leads_to(then):
        answer = server.client().post("/sign-in", data={"token": analyst.token, "then": then})
        assert "httponly" in answer.headers["set-cookie"].lower()
        return answer.headers["location"]

    assert leads_to("/entity/merchant?id=A+%26+B") == "/entity/merchant?id=A+%26+B"
    others = ("//example.test", "/\\example.test", "https://example.test", "/\n/example.test")
    assert set(map(leads_to, others)) == {"/"}


def test_a_forged_form_changes_nothing(server, project, analyst):
    case = open_alerts(project).transaction_id.iloc[-1]
    for form in FORMS:
        assert analyst.post(form, form_key="é").status_code == 403, form
    for headers in (
        {"Origin": "http://example.test"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert analyst.judge(case, "fraud", headers=headers).status_code == 403
        assert analyst.post("/sign-in", headers, token=analyst.token).status_code == 403
    store = ReviewStore(project.directory / "warehouse")
    assert not store.verdicts_for([case])
    assert analyst.judge(case, "fraud", headers={"Origin": server.url}).status_code == 200
    assert store.verdicts_for([case])


def test_it_answers_to_its_own_names_alone_and_always_with_its_policy(server):
    for host, status in {
        "localhost:1": 200,
        "[::1]:8081": 200,
        "review.example.test": 200,
        "example.test": 421,
        "localhost.example.test": 421,
        "localhost:1@example.test": 421,
    }.items():
        answer = server.client().get("/sign-in", headers={"Host": host})
        assert answer.status_code == status, host
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert answer.headers["cache-control"] == "no-store"


def test_bad_input_gets_a_page_that_says_so(project, analyst):
    case = open_alerts(project).transaction_id[0]
    for path, status in {
        "/case": 422,
        "/case?id=%00'": 404,
        "/entity/load?id=1": 404,
        "/entity/card%22?id=1": 404,
        "/?page=0": 422,
        "/?page=99&day=%00'&rule='&merchant=$state&state=x": 200,
        "/static/layout.html": 404,
    }.items():
        answer = analyst.get(path)
        assert (answer.status_code, "<h1" in answer.text) == (status, True), path
    assert analyst.judge(case, "maybe").status_code == 422
    assert "no longer published" in analyst.judge(case, "fraud", covers=["nothing"]).text
    assert analyst.post("/lists", name="bad_card", value="x", is_listed=True).status_code == 409
    assert analyst.post("/lists", name="other", value="x", is_listed=True).status_code == 409
    assert not ReviewStore(project.directory / "warehouse").verdicts_for([case])


def test_a_card_number_finds_its_card_and_is_kept_nowhere(live_project, project, server, analyst):
    alert = open_alerts(project).iloc[1]
    rows = parquet.read_table(live_project.directory / "data").to_pandas()
    number = rows.set_index("transaction_id").card_number[alert.transaction_id]
    groups = [number[at : at + 4] for at in range(0, len(number), 4)]
    forms = [number, " ".join(groups), "-".join(groups), "\u00a0".join(groups)]
    answers = [analyst.post("/search", text=f" {form}\n") for form in forms]
    assert {answer.url.params["id"] for answer in answers} == {alert.card_id}
    for ending in (number[-4:], f"Card {number[-4:]}", f"{number[:6]}******{number[-4:]}"):
        assert alert.card_id in analyst.post("/search", text=ending).text
    answers += [
        analyst.post("/search", text=f"is {number} known?"),
        analyst.judge(alert.transaction_id, "fraud", note=f"{forms[1]}, cvv 123"),
        analyst.judge(alert.transaction_id, "fraud", note=number, covers=["nothing"]),
        analyst.post("/lists", name="bad_card", value=alert.card_id, is_listed=True, note=number),
        analyst.post("/lists", name="bad_card", value=number, is_listed=True),
        analyst.post("/rules", action="always", condition=f"card_id = '{number}'"),
    ]
    assert f"card_id = &#39;{alert.card_id}&#39;" in answers[-1].text
    assert "Examples: the largest" in answers[-1].text
    [verdict] = ReviewStore(project.directory / "warehouse").verdicts_for([alert.transaction_id])
    assert verdict.note == f"{'*' * (len(number) - 4)}{number[-4:]}, cvv [removed]"
    written = [path.read_bytes() for path in project.directory.glob("warehouse/*.sqlite*")]
    written += [server.log.encode(), *(str(x.url).encode() + x.content for x in answers)]
    assert not [form for form in forms for each in written if form.encode() in each]


def test_a_trial_reads_the_files_behind_the_views_that_spark_publishes(live_project, tmp_path):
    (edition := tmp_path / "storage/run_1").mkdir(parents=True)
    sql = (
        f"copy rule_inputs to '{edition}/part.parquet'; drop table rule_inputs;"
        f" create view rule_inputs as from read_parquet('{edition}/*.parquet')"
    )
    project = published_copy(live_project, tmp_path / "project", sql)
    (project.directory / "warehouse/parquet").symlink_to(edition)
    trial = try_rule(project.directory, "amount > 100", "decline", 60)
    dear = live_project.published("from scored_transactions where amount > 100")
    assert trial.problem is None and trial.outcome["counts"]["matches"] == len(dear)


@pytest.mark.parametrize(
    ("condition", "seconds", "problem"),
    [
        ("(select count(*) from read_text('dbt_project.yml')) > 0", 60, "cannot hold a subquery"),
        ("len(repeat(transaction_id, 2000000000)) > 0", 60, "memory"),
        ("levenshtein(repeat(transaction_id, 20000), repeat('b', 200000)) > 0", 1, "stopped after"),
    ],
    ids=["other data", "memory", "time"],
)
def test_a_rule_on_trial_is_held_to_its_limits(project, condition, seconds, problem):
    trial = try_rule(project.directory, condition, "always", seconds)
    assert trial.outcome is None and problem in trial.problem
