"""The page in Chromium, served by the real command, over real builds."""

import re
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from fraudhouse.quoting import quoted_text
from fraudhouse.review.wording import address_of, case_address
from fraudhouse.stores import ReviewStore, Verdict
from fraudhouse.web.tokens import Tokens
from tests.pages import DESK, PHONE
from tests.review.desks import LISTS, MARKUP, open_alerts, published_copy, serve
from tests.servers import Server

#: The parts of a page that reach beyond the screen's edge.
CUT_OFF = """[...document.querySelectorAll("main td, main a, main button, main .panel")]
    .filter(each => each.getBoundingClientRect().right > innerWidth + 1).length"""


@contextmanager
def signed_in(browser, server, project, name, **options):
    """A page that must log no error, break no policy and ask no other server for anything."""
    page, faults = browser.new_page(base_url=server.url, **{"viewport": DESK, **options}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent.url))
    page.goto("/")
    page.get_by_label("Your token").fill(Tokens(project.directory).create(name, "analyst"))
    press(page, "Enter")
    yield page
    page.close()
    assert not faults


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def shown_id(page):
    return parse_qs(urlsplit(page.url).query)["id"][0]


def queued_ids(page):
    links = page.eval_on_selector_all("#cases [data-row]", "all => all.map(a => a.search)")
    return [parse_qs(link[1:])["id"][0] for link in links]


def verdicts(project):
    found = ReviewStore(project.directory / "warehouse").read(Verdict)
    return [(each.transaction_id, each.verdict, each.reviewer, each.note) for each in found]


def assert_finished(page):
    assert not re.search(r"\b(None(?! known)|nan)\b", page.inner_text("body")), page.url
    for size in (PHONE, DESK):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], page.url
        assert not page.evaluate(CUT_OFF), page.url


@pytest.fixture
def project(live_project, tmp_path):
    return published_copy(live_project, tmp_path, lists=LISTS)


def test_an_analyst_works_the_queue_by_keyboard_alone(browser, project):
    alerts = open_alerts(project)
    first, second, third = alerts.transaction_id[:3]
    assert set(alerts.score_kind) == {"live"}
    serve(project, "near", alerts.iloc[0], "approve")
    with (
        Server("review", project.directory) as server,
        signed_in(browser, server, project, "one") as page,
    ):
        assert queued_ids(page) == list(alerts.transaction_id[:50])
        assert f"{alerts.expected_loss.sum():,.2f}" in page.inner_text("#summary")
        for key in "jjjk":
            page.keyboard.press(key)
        press(page, "Enter")
        assert shown_id(page) == second
        press(page, "q")
        press(page, "n")
        assert shown_id(page) == first
        reasons = project.published(f"from alert_reasons where transaction_id = '{first}'")
        for reason in reasons.reason:
            assert reason.partition(";")[0] in page.inner_text("#reasons")
        assert page.locator("#reasons .meter").count() == (reasons.contribution > 0).sum() > 0

        page.keyboard.press("b")
        burst = page.eval_on_selector_all("[name=covers]:checked", "all => all.map(x => x.value)")
        assert "near" in burst
        assert page.inner_text("#covers") == f"It covers {len(burst) + 1} payments."
        page.locator("[name=covers]").first.press("Enter")  # This must give no verdict.
        page.keyboard.press("m")
        page.keyboard.type("fug\nrang")
        page.keyboard.press("Escape")
        press(page, "f")
        assert set(verdicts(project)) == {
            (x, "fraud", "one", "fug\r\nrang") for x in [first, *burst]
        }
        waiting = [each for each in alerts.transaction_id[1:] if each not in burst]
        assert shown_id(page) == waiting[0]

        press(page, "z")
        press(page, "g")
        assert shown_id(page) == first
        versions = page.locator("#verdicts li").all_inner_texts()
        assert [text.split()[:2] for text in versions] == [["Genuine", "one"], ["Fraud", "one"]]
        assert versions[1].endswith("fug\nrang")
        standing = {each[0]: each[1] for each in verdicts(project)}
        assert standing == dict.fromkeys([first, *burst], "genuine")

        press(page, "n")
        press(page, "n")
        assert shown_id(page) == waiting[1]
        page.keyboard.press("/")
        page.keyboard.type(f"A-{third}")
        press(page, "Enter")
        assert shown_id(page) == third

        page.keyboard.press("?")
        page.get_by_label("Use single keys").uncheck()
        count = len(verdicts(project))
        page.reload()
        page.keyboard.press("u")
        page.reload()
        assert len(verdicts(project)) == count


def test_two_analysts_keep_off_each_others_cases(browser, project):
    alerts = open_alerts(project)
    first, second, third, fourth = alerts.transaction_id[:4]
    on_a_phone = {"viewport": PHONE, "java_script_enabled": False}
    with (
        Server("review", project.directory) as server,
        signed_in(browser, server, project, "one") as one,
        signed_in(browser, server, project, "two", **on_a_phone) as two,
    ):
        click(two, "Review the next case")
        assert shown_id(two) == first
        serve(project, "at-checkout", alerts.iloc[5])
        # With no reload.
        expect(one.locator("#cases tbody tr").first).to_contain_text("Checkout", timeout=20_000)
        assert queued_ids(one)[:2] == ["at-checkout", first]
        assert "two has it" in one.locator("#cases tbody tr").nth(1).inner_text()
        press(one, "n")
        assert "It is very dear" in one.inner_text("#reasons")
        press(one, "u")
        assert shown_id(one) == second

        one.goto(case_address(first))
        assert one.get_by_role("button", name="Fraud").is_disabled()
        click(one, "Take over")
        two.get_by_label("Note").fill("typed in vain?")
        click(two, "Fraud")
        assert "one has taken" in two.inner_text("#notice")
        assert two.input_value("[name=note]") == "typed in vain?"

        for page in (one, two):
            page.goto(case_address(third))
        assert two.get_by_role("button", name="Genuine").bounding_box()["y"] < PHONE["height"]
        click(two, "Genuine")
        assert shown_id(two) == fourth
        press(one, "f")
        assert f"two judged {third} as genuine" in one.inner_text("#notice")
        press(one, "f")
    assert [each[:3] for each in verdicts(project)] == [
        ("at-checkout", "unsure", "one"),
        (third, "genuine", "two"),
        (third, "fraud", "one"),
    ]


def test_every_screen_fits_a_desk_and_a_phone_and_shows_markup_as_text(
    browser, live_project, tmp_path
):
    alert = live_project.published(
        "from alerts join ring_members using (ring_id, card_id) where device_id = identifier"
        " order by occurred_at desc limit 1"
    ).iloc[0]
    text = quoted_text(MARKUP)
    changes = [f"update alert_reasons set reason = {text} || chr(8238)"]
    for table, columns in {
        "scored_transactions": ("transaction_id", "merchant_id", "device_id"),
        "alerts": ("transaction_id", "merchant_id", "device_id"),
        "alert_reasons": ("transaction_id",),
        "rule_inputs": ("transaction_id", "merchant_id"),
        "alert_links": ("linked_transaction_id",),
        "ring_members": ("identifier",),
    }.items():
        for name in columns:
            own = alert[name.removeprefix("linked_")]
            changes.append(f"update {table} set {name} = {text} where {name} = '{own}'")
    project = published_copy(live_project, tmp_path, ";".join(changes), lists=LISTS)
    with (
        Server("review", project.directory) as server,
        signed_in(browser, server, project, "one") as page,
    ):

        def look():
            assert_finished(page)
            assert MARKUP in page.inner_text("main"), page.url
            assert page.locator("main script, [onclick], [style]").count() == 0
            assert "\u202e" not in page.content()

        page.goto("/?state=all")
        page.get_by_label("Merchant", exact=True).select_option(MARKUP)
        click(page, "Filter")
        look()
        page.goto(case_address(MARKUP))
        page.get_by_label("Note").fill(MARKUP)
        click(page, "Unsure")
        page.goto(case_address(MARKUP))
        assert MARKUP in page.inner_text("#verdicts")
        assert page.locator("#timeline circle.ink.hollow, #ring circle.ink.hollow").count() == 2
        look()
        page.goto(address_of("device", MARKUP))
        page.get_by_label("Why it goes on bad_device").fill(MARKUP)
        click(page, "Add to bad_device")
        assert "On bad_device" in page.inner_text(".heading")
        look()
        for kind, value in (("merchant", MARKUP), ("card", alert.card_id), ("ring", alert.ring_id)):
            page.goto(address_of(kind, value))
            look()
        click(page, "Lists", "link")
        look()
        page.get_by_role("searchbox").fill(MARKUP)
        press(page, "Enter")
        assert page.locator("[data-row]").count() == 3
        look()
        click(page, "Rules", "link")
        page.get_by_label("SQL condition").fill(f"merchant_id = {text}")
        click(page, "Try it on history")
        assert page.locator("#outcome").is_visible()
        look()
        click(page, "Rings", "link")
        assert alert.ring_id in page.inner_text("main")
        assert_finished(page)

        def brightness():
            colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
            return int(colour.removeprefix("rgb(").split(",")[0])

        light = brightness()
        page.emulate_media(color_scheme="dark")
        assert brightness() < 50 < 200 < light


def test_without_labels_the_anomaly_score_ranks(browser, unlabelled_project, tmp_path):
    project = published_copy(unlabelled_project, tmp_path)
    alerts = open_alerts(project)
    with (
        Server("review", project.directory) as server,
        signed_in(browser, server, project, "one") as page,
    ):
        assert queued_ids(page) == list(alerts.transaction_id[:50])
        assert "Anomaly" in page.inner_text("#cases") and "stake" not in page.inner_text("main")
        assert_finished(page)
        press(page, "n")
        assert f"{alerts.anomaly_score[0]:,.1f}" in page.inner_text(".figures")
        assert_finished(page)
        press(page, "g")
        page.goto("/?state=genuine")
        assert queued_ids(page) == [alerts.transaction_id[0]]
        page.goto("/?state=fraud")
        assert "No case was judged fraud" in page.inner_text("#cases")
        page.goto("/lists")
        assert "There is no list yet" in page.inner_text("main")
