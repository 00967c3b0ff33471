"""The labelling page in Chromium."""

import random
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.site import tickets

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = '<img src=x onerror="document.title=1"></div><script>document.title=1</script>'

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def sign_in(web, browser):
    """Opens the page by a link. The test fails if the page reports an error, or loads anything from elsewhere."""
    troubles, pages = [], []

    def open_page(**device):
        web.token("labeller", "analyst")
        page = browser.new_page(**device)
        page.on("pageerror", troubles.append)
        page.on("console", lambda message: "Content Security" in message.text and troubles.append(message.text))
        page.on("request", lambda request: request.url.startswith(web.address) or troubles.append(request.url))
        page.goto(web.link("analyst"), timeout=60_000)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert troubles == []


def shown(page):
    return page.inner_text("#ticket-id bdi")


def until_the_next_ticket(page, action, *arguments):
    before, form = shown(page), page.query_selector(".task")
    action(*arguments)
    form.wait_for_element_state("hidden")
    return before


def press(page, key):
    return until_the_next_ticket(page, page.keyboard.press, key)


def labels(site):
    return dict(site.sql("select case_id, value from backscore.current_label join backscore.ticket on key = case_key"))


def test_labelling_by_keyboard_brings_the_first_map(site, sign_in):
    rows = tickets(600)
    truths = {row["id"]: row["refund"] for row in rows}
    site.load([row | {"refund": ""} for row in rows])
    site.score()
    page = sign_in()

    wrong = press(page, "y")
    press(page, "u")
    assert (shown(page), labels(site)) == (wrong, {})
    press(page, "s")
    given = {}
    while not site.progress().map_id:
        assert len(given) < 400
        truth = truths[shown(page)]
        given[press(page, "y" if truth else "n")] = "yes" if truth else "no"

    assert labels(site) == given
    expect(page.locator("#map")).to_contain_text(re.compile(r"refund-v\d"))
    expect(page.locator(".total")).to_contain_text("likely between")
    assert site.value("select count(*) from backscore.scores where p_recalibrated is not null") == 600


def test_many_options_are_searched_and_markup_stays_text_on_a_phone(site, sign_in):
    options = {f"team {number}": "" for number in range(60)} | {MARKUP: "odd", "billing": "Invoices and payments"}
    site.apply(refund={"type": "choice", "options": options, "instructions": MARKUP})
    for number in range(5):
        site.submit(f"{MARKUP}{number}", f"{MARKUP} {random.Random(number).randbytes(200).hex()}")
    site.score()
    page = sign_in(viewport={"width": 360, "height": 740}, is_mobile=True, has_touch=True)

    assert page.inner_text(".text").startswith(MARKUP)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    given = {}
    for typed, meant in [("invoices", "billing"), ("team 1", "team 1"), ("<img", MARKUP)]:
        page.keyboard.type(typed)
        given[press(page, "Enter")] = meant
    given[until_the_next_ticket(page, page.tap, "button[value='team 0']")] = "team 0"
    assert labels(site) == given


def test_an_answer_that_cannot_be_sent_says_so_and_can_be_given_again(site, sign_in):
    site.load(tickets(5, labelled=False))
    site.score()
    page = sign_in()
    page.context.set_offline(True)
    page.keyboard.press("y")
    expect(page.locator("#trouble")).to_contain_text("Not saved")
    page.context.set_offline(False)
    answered = press(page, "y")
    assert labels(site) == {answered: "yes"}
    expect(page.locator("#trouble")).to_be_hidden()
